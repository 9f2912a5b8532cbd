package python

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	// A further sandbox must collect the tests again, which costs about as much as this many forks.
	forksPerStart = 40
	// A start-up with a mutant on may take this many times the steps and the time that were traced.
	startUpMargin = 10
)

// traced mirrors testing/trace.py.
type traced struct {
	Outcome   runs.Outcome
	Blocks    []int
	Steps     int64
	Seconds   float64
	Documents bool
	Rows      map[int]string // by block, the rows that run it; none unless the rows can be run apart
}

// trial mirrors testing/trials.py.
type trial struct {
	Switch    int               `json:"switch"`
	Tests     []string          `json:"tests"`
	Rows      map[string]string `json:"rows"`
	AtStartUp bool              `json:"at_start_up"`
	Steps     int64             `json:"steps"`
	Seconds   float64           `json:"seconds"`
	Idle      float64           `json:"idle"`
	Without   []string          `json:"without"` // the framework, method and path of a route to take out
}

// A batch is tasks for one of those commands. Each may take up to seconds.
type batch[Task any] struct {
	Start   start   `json:"start"`
	Tasks   []Task  `json:"tasks"`
	Seconds float64 `json:"seconds"`
}

// spread has some sandboxes share tasks. Each runs one at a time, so no two at once share a file or a port.
func spread[Result, Task any](
	ctx context.Context, b *build, name string, all batch[Task], sandboxes int,
) ([]Result, error) {
	claims, err := b.workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	defer folder.Remove(claims) //nolint:errcheck // what stays goes with the workspace
	type response struct {
		answer
		Results map[int]Result
		StartUp *traced
	}
	responses := make([]response, min(sandboxes, pytool.Workers(), len(all.Tasks)))
	all.Start = b.start
	group, ctx := errgroup.WithContext(ctx)
	for i := range responses {
		group.Go(func() error {
			command := b.command(name, b.source, suiteTime+duration(float64(len(all.Tasks))*(all.Seconds+1)), all)
			command.Mounts = append(command.Mounts, sandbox.Mount{Host: claims, Inside: "/claims", Writable: true})
			_, err := b.perform(ctx, command, &responses[i], &responses[i].answer)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var results []Result
	for task := range all.Tasks {
		i := slices.IndexFunc(responses, func(r response) bool { _, did := r.Results[task]; return did })
		if i < 0 {
			return nil, &adapter.BuildError{Output: "its test runner stopped before every test had its turn"}
		}
		results = append(results, responses[i].Results[task])
	}
	if len(responses) > 0 && responses[0].StartUp != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.startUp = *responses[0].StartUp
	}
	return results, nil
}

func duration(seconds float64) time.Duration {
	const year = 365 * 24 * 3600
	return time.Duration(min(max(seconds, 0), year) * float64(time.Second))
}

func (b *build) lastStartUp() traced {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.startUp
}

func (b *build) Trace(ctx context.Context, groups [][]string, limit time.Duration) ([]adapter.Trace, error) {
	all := batch[[]string]{Seconds: cmp.Or(limit, traceTime).Seconds()}
	for _, group := range groups {
		all.Tasks = append(all.Tasks, append([]string{}, group...))
	}
	results, err := spread[traced](ctx, b, "testing.trace", all, 1+len(groups)/forksPerStart)
	if err != nil {
		return nil, err
	}
	atStartUp, entered := b.executed(b.lastStartUp().Blocks)
	traces := make([]adapter.Trace, len(results))
	for i, r := range results {
		if len(groups[i]) == 1 && r.Outcome == runs.Pass {
			b.mu.Lock()
			b.alone[groups[i][0]] = r
			b.mu.Unlock()
		}
		switches, functions := b.executed(r.Blocks)
		traces[i] = adapter.Trace{
			Outcome: r.Outcome, Switches: switches, AtStartUp: atStartUp,
			Functions: slices.Compact(slices.Sorted(slices.Values(append(functions, entered...)))),
			Steps:     r.Steps, Duration: duration(r.Seconds), Documents: r.Documents,
		}
	}
	return traces, nil
}

func (b *build) executed(numbers []int) (switches []int, functions []string) {
	for _, block := range b.blocks(numbers) {
		if functions = append(functions, block.Enters...); b.reports(block) {
			switches = append(switches, block.Mutants...)
		}
	}
	slices.Sort(switches)
	return switches, functions
}

// rowsReaching narrows a trial's tables to the rows that run its mutant. A trial that has
// a test which does not run the mutant is about what tests leave for each other, and stays whole.
func (b *build) rowsReaching(t adapter.Trial) map[string]string {
	rows := map[string]string{}
	block, isMutant := b.described.blockOf[t.Switch]
	if !isMutant || t.AtStartUp {
		return rows
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, test := range t.Tests {
		if _, reaches := slices.BinarySearch(b.alone[test].Blocks, block); !reaches {
			return map[string]string{}
		} else if bits := b.alone[test].Rows[block]; bits != "" {
			rows[test] = bits
		}
	}
	return rows
}

// Reorders is false under unittest, where each change of class sets one up again.
func (b *build) Reorders() bool { return b.start.Runners.Pytest }

func (b *build) Try(ctx context.Context, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	return b.TryWithout(ctx, nil, trials)
}

func (b *build) TryWithout(ctx context.Context, symbols []string, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	var all batch[trial]
	startUp, forks := b.lastStartUp(), 0
	for i, t := range trials {
		task := trial{
			Switch: t.Switch, Tests: t.Tests, Rows: b.rowsReaching(t), AtStartUp: t.AtStartUp,
			Steps: t.Steps, Seconds: cmp.Or(t.Time, traceTime).Seconds(), Idle: t.Idle.Seconds(),
		}
		if symbols != nil {
			route := b.service.routes[slices.IndexFunc(b.service.routes, func(r runs.Route) bool { return r.Symbol == symbols[i] })]
			task.Without = []string{b.service.app.Framework, route.Method, route.Path}
		}
		if forks += max(len(t.Tests), 1); t.AtStartUp {
			forks += forksPerStart / 2
			task.Seconds += startUpMargin * cmp.Or(startUp.Seconds, 10)
			if t.Steps > 0 {
				task.Steps += startUpMargin * startUp.Steps
			}
		}
		all.Tasks, all.Seconds = append(all.Tasks, task), max(all.Seconds, task.Seconds)
	}
	if slices.ContainsFunc(trials, func(t adapter.Trial) bool { return t.Alone }) {
		forks = 0
	}
	return spread[adapter.TrialResult](ctx, b, "testing.trials", all, 1+forks/forksPerStart)
}
