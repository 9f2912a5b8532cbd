package mutation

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
	idleFactor = 2
	idleFloor  = 2 * time.Second
)

// traceTime is how long one test may take with no mutant on.
const traceTime = 2 * time.Minute

// A test is one test, and what it executes in a process of its own.
type test struct {
	name string
	adapter.Trace
	kills    int
	unsteady bool // one of its kills did not repeat
}

// A mutantBuild is instrumented tests, with what each of them executes.
type mutantBuild struct {
	adapter.Mutated
	tests     []*test         // those that pass alone, in their usual order
	covering  map[int][]*test // by switch
	atStartUp map[int]bool
	startUp   time.Duration // the shortest that any test's process took
	alone     bool          // its trials disturb each other
	reorders  bool          // one process can run all rounds of a mutant
}

func traceEach(ctx context.Context, build adapter.Mutated, names []string, limit time.Duration) ([]*test, error) {
	if len(names) == 0 {
		return nil, nil
	}
	traces, err := build.Trace(ctx, slices.Collect(slices.Chunk(names, 1)), limit)
	var tests []*test
	for i, trace := range traces {
		tests = append(tests, &test{name: names[i], Trace: trace})
	}
	return tests, err
}

// newMutantBuild keeps those of some traced tests that pass.
func newMutantBuild(build adapter.Mutated, traced []*test) *mutantBuild {
	b := &mutantBuild{Mutated: build, covering: map[int][]*test{}, atStartUp: map[int]bool{}}
	if reorderer, can := build.(adapter.Reorderer); can {
		b.reorders = reorderer.Reorders()
	}
	for _, t := range traced {
		if t.Outcome != runs.Pass {
			continue
		}
		if len(b.tests) == 0 || t.Duration < b.startUp {
			b.startUp = t.Duration
		}
		b.tests = append(b.tests, t)
		for _, number := range sortedSet(t.Switches) {
			b.covering[number] = append(b.covering[number], t)
		}
		for _, number := range t.AtStartUp {
			b.atStartUp[number] = true
		}
	}
	return b
}

// duration is that of some tests in one process, which starts only once.
func (b *mutantBuild) duration(tests ...*test) time.Duration {
	total := b.startUp
	for _, t := range tests {
		total += max(t.Duration-b.startUp, 0)
	}
	return total
}

func (b *mutantBuild) trial(number int, tests ...*test) adapter.Trial {
	took := b.duration(tests...)
	trial := adapter.Trial{
		Switch: number, AtStartUp: b.atStartUp[number], Alone: b.alone,
		Steps: stepFloor, Time: timeFloor + timeFactor*took, Idle: idleFloor + idleFactor*took,
	}
	for _, t := range tests {
		trial.Tests, trial.Steps = append(trial.Tests, t.name), trial.Steps+stepFactor*t.Steps
	}
	return trial
}

func (b *mutantBuild) try(ctx context.Context, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	if len(trials) == 0 {
		return nil, nil
	}
	return b.Try(ctx, trials)
}

// tryChecked is try, with a forced failure beside the trials to show that the switch works.
func (b *mutantBuild) tryChecked(ctx context.Context, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	reaching := slices.DeleteFunc(slices.Clone(b.tests), func(t *test) bool { return len(t.Switches) == 0 })
	if len(trials) == 0 || len(reaching) == 0 {
		return b.try(ctx, trials)
	}
	results, err := b.Try(ctx, append(slices.Clip(trials), b.trial(adapter.ForcedFailure, reaching...)))
	if err != nil {
		return nil, err
	}
	return results[:len(trials)], CheckSwitch(results[len(trials)])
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
