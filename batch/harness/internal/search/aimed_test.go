package search

import (
	"context"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// A dullCaller's functions crash for zero, return for all else, and kill nothing.
type dullCaller struct {
	rounds   map[string]int
	released bool
}

func (c *dullCaller) Release() { c.released = true }

func (c *dullCaller) Call(_ context.Context, jobs []driver.Job) ([]driver.Outcome, error) {
	outcomes := make([]driver.Outcome, len(jobs))
	for i, job := range jobs {
		if job.Mode == driver.Explore {
			c.rounds[job.Symbol]++
		}
		for at, args := range job.Cases {
			report := driver.Report{Case: at, Ending: driver.Returned, Features: []int{0}}
			if args[0].Text == "0" {
				report = driver.Report{Case: at, Ending: driver.Faulted, Features: []int{1}}
			}
			if job.Mode != driver.Explore || !slices.Contains(job.Seen, report.Features[0]) {
				job.Seen = append(job.Seen, report.Features[0])
				outcomes[i].Reports = append(outcomes[i].Reports, report)
			}
		}
	}
	return outcomes, nil
}

func TestAnAimedSearchIsBriefWhereNoMutantIsInReachAndStillFindsCrashes(t *testing.T) {
	params := []*value.Type{{Kind: value.Int, Bits: 64}}
	caller := &dullCaller{rounds: map[string]int{}}
	results, err := Run(t.Context(), caller, []Function{
		{Symbol: "far", Params: params, Reaches: []string{"far"}},
		{Symbol: "near", Params: params, Reaches: []string{"near", "helper"}},
		{Symbol: "unknown", Params: params},
	}, Options{
		Seed: seedtest.Seed(t), Cases: 4000, Aimed: true, Mutants: []int{7}, Functions: map[int]string{7: "helper"},
	})
	if err != nil || !caller.released {
		t.Fatalf("error %v, released %t", err, caller.released)
	}
	for i, want := range []int{2, 1 + barrenRounds, 1 + barrenRounds} {
		r := results[i]
		if caller.rounds[r.Symbol] != want || len(r.Crashes) != 1 || len(r.Inputs) != 2 || len(r.Cases) != 0 {
			t.Errorf("%d rounds, want %d, gave %+v", caller.rounds[r.Symbol], want, r)
		}
	}
}
