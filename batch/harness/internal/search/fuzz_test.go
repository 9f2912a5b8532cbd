package search

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A lyingCaller gives the same outcome for every job, as code that writes over the driver's files could.
type lyingCaller struct{ outcome []byte }

func (c lyingCaller) Call(_ context.Context, jobs []driver.Job) ([]driver.Outcome, error) {
	outcomes := make([]driver.Outcome, len(jobs))
	for i := range outcomes {
		if err := json.Unmarshal(c.outcome, &outcomes[i]); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func FuzzOutcomes(f *testing.F) {
	f.Add([]byte(`{"Reports": [{"case": 0, "ending": "returned", "results": [{"text": "1"}],
		"features": [1], "kills": [1], "in_set_up": [2]}]}`))
	f.Add([]byte(`{"Reports": [{"case": 1, "ending": "panicked", "place": 3}, {"case": -1}, {"case": 9999}],
		"Death": {"Case": 2, "Mutant": 1, "Ending": "died"}}`))
	f.Add([]byte(`{"Reports": [{"case": 0, "ending": "out-of-steps"}], "Death": {"Case": -5, "Ending": "stalled"}}`))
	f.Add([]byte(`{"Death": {"Case": 9999, "Mutant": 7, "Ending": "overflowed"}}`))
	function := Function{Symbol: "F", Params: []*value.Type{{Kind: value.Int, Bits: 64}}}
	f.Fuzz(func(t *testing.T, outcome []byte) {
		options := Options{Cases: 24, Mutants: []int{1, 2}}
		results, _ := Run(t.Context(), lyingCaller{outcome}, []Function{function}, options)
		for _, result := range results {
			if slices.ContainsFunc(result.Cases, func(c Case) bool { return !function.Admits(c.Args) }) {
				t.Errorf("a case has arguments that were never drawn: %v", result.Cases)
			}
		}
	})
}
