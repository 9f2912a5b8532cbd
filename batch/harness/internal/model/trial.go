package model

import (
	"context"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A model's tests that need longer than this are not wanted in a team's CI.
const testTime = time.Minute

// A trial is one answer on the code as it is.
type trial struct {
	draft        runs.Draft
	screened     adapter.Screened
	passing      []string
	cut          []runs.Cut
	flaw, output string
}

func (t *trial) try(ctx context.Context, unit adapter.ScreeningUnit) (err error) {
	// A crash keeps the later tests from running, so those get another go without it.
	for keep := []string(nil); keep == nil || len(keep) > 0; {
		if t.screened, err = unit.Screen(ctx, t.draft, keep); err != nil || t.screened.Refusal != "" {
			t.flaw = t.screened.Refusal
			return err
		}
		if keep == nil {
			t.cut = t.screened.Cut
		}
		run, err := Run(ctx, unit, t.screened.File)
		if reason, fatal := adapter.Fault(err); err != nil {
			t.flaw, t.output = "it does not compile", reason
			return fatal
		}
		tests := t.screened.File.Tests
		keep = slices.DeleteFunc(slices.Clone(tests), func(test string) bool {
			if outcome := run.Outcomes[test]; outcome == runs.Pass || outcome == "" {
				return false
			}
			t.cut = append(t.cut, runs.Cut{Test: test, Reason: "it does not pass on the code as it is"})
			return true
		})
		finished := !slices.ContainsFunc(keep, func(test string) bool { return run.Outcomes[test] == "" })
		if (len(keep) < len(tests) || !finished) && t.flaw == "" {
			t.flaw, t.output = "not all of its tests pass", string(run.Output)
		}
		if finished {
			t.passing = keep
		}
		if finished || len(keep) == len(tests) {
			break
		}
	}
	return nil
}

// Run builds and runs a model's file by itself. One that takes too long has no outcomes.
func Run(ctx context.Context, unit adapter.Unit, file adapter.File) (adapter.SuiteRun, error) {
	suite, err := unit.Build(ctx, []adapter.File{file})
	if err != nil {
		return adapter.SuiteRun{}, err
	}
	defer suite.Close()
	limited, cancel := context.WithTimeout(ctx, testTime)
	defer cancel()
	run, err := suite.Run(limited, adapter.RunOptions{})
	if limited.Err() != nil {
		return adapter.SuiteRun{Output: []byte("The tests were stopped after a minute."), TimedOut: true}, ctx.Err()
	}
	return run, err
}
