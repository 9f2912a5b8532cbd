package execute

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Up to this many tests, a process for each costs less than finding out which need one.
const fewTests = 3

// tryEachTest credits a test only with what it kills in a process of its own, where no other's panic or state can interfere.
func (b *bench) tryEachTest(ctx context.Context, targets []*target) error {
	suspects, err := b.sift(ctx, targets)
	if err != nil {
		return err
	}
	var trials []adapter.Trial
	var owners []*target
	for _, t := range targets {
		t.Status = runs.Survived
		for _, trace := range suspects[t] {
			trials, owners = append(trials, trial(t.Switch, trace)), append(owners, t)
		}
	}
	results, err := b.build.Try(ctx, trials)
	precedence := []string{runs.Survived, runs.TimedOut, runs.BreaksStartup, runs.Killed}
	for i, result := range results {
		t, status := owners[i], Status(result)
		if status == runs.Killed {
			t.KilledBy = append(t.KilledBy, trials[i].Tests...)
		}
		if slices.Index(precedence, status) > slices.Index(precedence, t.Status) {
			t.Status = status
		}
	}
	return err
}

// sift runs a mutant's covering tests together, and rules out those that pass.
func (b *bench) sift(ctx context.Context, targets []*target) (map[*target][]*adapter.Trace, error) {
	suspects, untried := map[*target][]*adapter.Trace{}, map[*target][]*adapter.Trace{}
	for _, t := range targets {
		untried[t] = b.covering[t.Switch]
	}
	// What two tests notice, most of the rest do too.
	for range 2 {
		crowded := slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return len(untried[t]) <= fewTests })
		var trials []adapter.Trial
		for _, t := range crowded {
			trials = append(trials, trial(t.Switch, untried[t]...))
		}
		results, err := b.build.Try(ctx, trials)
		if err != nil {
			return nil, err
		}
		for i, t := range crowded {
			failed := slices.IndexFunc(untried[t], func(trace *adapter.Trace) bool { return trace.Test == results[i].FailedIn })
			switch {
			case Status(results[i]) == runs.Survived:
				untried[t] = nil
			case failed >= 0:
				suspects[t], untried[t] = append(suspects[t], untried[t][failed]), untried[t][failed+1:]
			default:
				suspects[t], untried[t] = append(suspects[t], untried[t]...), nil
			}
		}
	}
	for _, t := range targets {
		suspects[t] = append(suspects[t], untried[t]...)
	}
	return suspects, nil
}
