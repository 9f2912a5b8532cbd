package execute

import (
	"context"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A mutant may take this many times what the tests took without it. The floors
// keep a fast suite from timing out by chance; steps decide first wherever they can.
const (
	stepFactor = 50
	stepFloor  = 1_000_000
	timeFactor = 10
	timeFloor  = 10 * time.Second
)

// A bench is one instrumented build, and what each of its tests executes.
type bench struct {
	build    adapter.Mutated
	traces   []adapter.Trace // of the tests that pass
	failing  []string
	covering map[int][]*adapter.Trace // by switch
	startUp  time.Duration            // the shortest that any test's process took
}

// newBench traces the named tests, or all for nil, and shows that the switch works.
func newBench(ctx context.Context, unit adapter.Unit, selection adapter.Selection, tests []string) (*bench, error) {
	build, err := unit.Instrument(ctx, selection)
	if err != nil {
		return nil, err
	}
	inOrder, err := build.Tests(ctx)
	if err != nil {
		return nil, err
	}
	traces, err := build.Trace(ctx, slices.DeleteFunc(inOrder, func(test string) bool { return tests != nil && !slices.Contains(tests, test) }))
	if err != nil {
		return nil, err
	}
	b := &bench{build: build, covering: map[int][]*adapter.Trace{}}
	for i, trace := range traces {
		if i == 0 || trace.Duration < b.startUp {
			b.startUp = trace.Duration
		}
		if trace.Outcome == runs.Fail {
			b.failing = append(b.failing, trace.Test)
		}
		if trace.Outcome != runs.Pass {
			continue
		}
		b.traces = append(b.traces, trace)
		for _, id := range trace.Switches {
			b.covering[id] = append(b.covering[id], &traces[i])
		}
	}
	var reaching []*adapter.Trace
	for i := range b.traces {
		if len(b.traces[i].Switches) > 0 {
			reaching = append(reaching, &b.traces[i])
		}
	}
	if len(reaching) == 0 {
		return b, nil
	}
	forced, err := build.Try(ctx, []adapter.Trial{trial(adapter.ForcedFailure, reaching...)})
	if err != nil {
		return nil, err
	}
	return b, CheckSwitch(forced[0])
}

// CheckSwitch refuses a build whose tests survive a forced failure, since every mutant would survive in it too.
func CheckSwitch(forced adapter.TrialResult) error {
	if Status(forced) != runs.Killed {
		return &adapter.BuildError{Output: "a forced failure in the instrumented build did not fail its tests"}
	}
	return nil
}

// Status says what a trial shows. Only a test that started and then failed has killed a mutant.
func Status(result adapter.TrialResult) string {
	switch {
	case !result.Started && (result.Failed || result.TimedOut):
		return runs.BreaksStartup
	case result.TimedOut:
		return runs.TimedOut
	case result.Failed:
		return runs.Killed
	}
	return runs.Survived
}

func trial(id int, traces ...*adapter.Trace) adapter.Trial {
	t := adapter.Trial{Switch: id, Steps: stepFloor, Time: timeFloor}
	for _, trace := range traces {
		t.Tests = append(t.Tests, trace.Test)
		t.Steps += stepFactor * trace.Steps
		t.Time += timeFactor * trace.Duration
	}
	return t
}
