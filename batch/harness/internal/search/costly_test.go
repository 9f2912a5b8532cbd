package search

import (
	"context"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// A slowCaller's function takes 50,000 steps for each of n, and shows its mutants only from n = 6.
type slowCaller struct{}

func (slowCaller) Call(_ context.Context, jobs []driver.Job) ([]driver.Outcome, error) {
	outcomes := make([]driver.Outcome, len(jobs))
	for i, job := range jobs {
		outcomes[i].Unaffordable = 1
		for at, args := range job.Cases {
			n := int64(args[0].Float())
			report := driver.Report{Case: at, Ending: driver.Returned, Steps: 50_000 * n}
			if n >= 6 {
				report.Kills = job.Mutants
			}
			if n < 1000 && report.Steps <= job.Budget.CallSteps {
				outcomes[i].Reports = append(outcomes[i].Reports, report)
			}
		}
	}
	return outcomes, nil
}

func TestALongAlgorithmFacesItsMutantsOnALongCall(t *testing.T) {
	for mutants, want := range map[int]int{leastLiving: leastLiving, leastLiving - 1: 0} {
		options := Options{Seed: seedtest.Seed(t), Cases: 4000, Functions: map[int]string{}}
		for id := 1; id <= mutants; id++ {
			options.Mutants, options.Functions[id] = append(options.Mutants, id), "schedule"
		}
		function := Function{Symbol: "schedule", Params: []*value.Type{{Kind: value.Uint, Bits: 4}}}
		results, err := Run(t.Context(), slowCaller{}, []Function{function}, options)
		if err != nil || len(results[0].Kills) != want {
			t.Errorf("of %d mutants it killed %d, want %d: %v", mutants, len(results[0].Kills), want, err)
		}
	}
}
