package mutation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Patience is how long the repository's own tests may go on without one beginning or ending. Only tests change it.
var Patience = 40 * time.Second

// Tests that hang or crash one after another mostly lack the same thing, so the rest would too.
const (
	mostStalls  = 3
	mostCrashes = 20
)

// A WholeRun is a suite's tests with no mutant on, started again as often as one of them ended the process.
type WholeRun struct {
	Unbuilt  string `json:",omitempty"` // the compiler's words
	Outcomes map[string]runs.Outcome
	// Failures holds what each failing test said, and each file that could not be loaded.
	// Tests that do not get as far as failing by name fail as the suite.
	Failures   map[string]string `json:",omitempty"`
	Hung       []string          `json:",omitempty"`
	GivenUp    string            `json:",omitempty"` // why they were not started again
	Ended      bool
	FailsWhole bool `json:",omitempty"` // no test fails, but the suite does

	Output  []byte `json:"-"`
	listed  []string
	covered []int
}

// RunWhole runs built tests, apart from some that are known to hang or to fail.
func RunWhole(ctx context.Context, name string, tests adapter.Tests, without []string) (WholeRun, error) {
	whole := WholeRun{Outcomes: map[string]runs.Outcome{}, Failures: map[string]string{}}
	for stalls, crashes := 0, 0; ; {
		run, err := tests.Run(ctx, adapter.RunOptions{Patience: Patience, Without: without})
		if err != nil {
			return whole, err
		}
		maps.Copy(whole.Outcomes, run.Outcomes)
		maps.Copy(whole.Failures, run.Failures)
		whole.Output, whole.covered = append(whole.Output, run.Output...), append(whole.covered, run.Covered...)
		if whole.Ended = run.Ended; len(run.Listed) > 0 {
			whole.listed = run.Listed
		}
		if whole.FailsWhole = run.FailsWhole; run.FailsWhole {
			whole.Failures[name] = string(run.Output)
		}
		culprits := run.Hung
		if run.Stalled {
			stalls++
			whole.noteStall(run.Hung, stalls)
		} else if !run.Ended && !run.TimedOut {
			crashes++
			if culprits = failed(run.Outcomes); len(whole.Failures) == 0 {
				whole.Failures[name] = string(run.Output)
			}
		}
		if run.Ended || len(culprits) == 0 || whole.GivenUp != "" || crashes > mostCrashes {
			return whole, nil
		}
		without = slices.Concat(without, culprits)
	}
}

func (w *WholeRun) noteStall(hung []string, stalls int) {
	w.Hung = append(w.Hung, hung...)
	for _, name := range hung {
		w.Outcomes[name] = runs.Fail
		delete(w.Failures, name)
	}
	if len(hung) == 0 {
		w.GivenUp = fmt.Sprintf("they hang outside any test, as at start-up, and were stopped after %s", Patience)
	} else if stalls == mostStalls {
		w.GivenUp = fmt.Sprintf("they hung %d times, and were not tried again", mostStalls)
	}
}

// Failed names the tests that failed or hung.
func (w WholeRun) Failed() []string { return failed(w.Outcomes) }

func failed(outcomes map[string]runs.Outcome) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(outcomes)), func(name string) bool {
		return outcomes[name] != runs.Fail
	})
}

// A Builder is a suite of the repository, or a unit.
type Builder interface {
	Name() string
	Build(ctx context.Context, generated []adapter.File) (adapter.Tests, error)
}

// RunPlain builds a suite from the unchanged code, with any generated tests, and runs it whole.
// It also returns what the tests read.
func RunPlain(
	ctx context.Context, suite Builder, generated []adapter.File, without []string,
) (run WholeRun, reads []string, err error) {
	tests, err := suite.Build(ctx, generated)
	if err == nil {
		defer tests.Close()
		run, err = RunWhole(ctx, suite.Name(), tests, without)
		reads = tests.Reads()
	}
	if reason, _ := adapter.Fault(err); reason != "" {
		run = WholeRun{Unbuilt: reason, Failures: map[string]string{suite.Name(): reason}, Output: []byte(reason + "\n")}
		return run, reads, nil
	}
	return run, reads, err
}
