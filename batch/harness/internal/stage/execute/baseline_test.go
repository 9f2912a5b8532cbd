package execute

import (
	"context"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// slowSuite stands in for tests that take a minute each, and of which only the slow one notices anything.
type slowSuite struct{ adapter.Mutated }

func (slowSuite) Try(_ context.Context, trials []adapter.Trial) (results []adapter.TrialResult, _ error) {
	for _, trial := range trials {
		results = append(results, adapter.TrialResult{Started: true, Failed: trial.Tests[0] == "TestSlow"})
	}
	return results, nil
}

func TestAMutantThatSlowTestsDidNotFaceIsUnknownAndNotGain(t *testing.T) {
	b := &bench{build: slowSuite{}, covering: map[int][]*adapter.Trace{1: {{Test: "TestSlow", Duration: time.Minute}, {Test: "TestQuick"}}}}
	uncovered := new(target)
	targets := []*target{uncovered}
	for range slowMutants + 5 {
		targets = append(targets, &target{Mutant: adapter.Mutant{Switch: 1}})
	}
	last := targets[len(targets)-1]
	last.KilledBy = []string{"TestGenerated"}

	unknown, err := b.trySuite(t.Context(), targets)
	statuses := map[string]int{}
	for _, target := range targets {
		statuses[target.BaselineStatus]++
	}
	if err != nil || unknown != 5 || statuses[""] != 5 || statuses[runs.Killed] != slowMutants || uncovered.BaselineStatus != runs.Survived || last.BaselineStatus != runs.Killed {
		t.Errorf("%d unknown, statuses %v, %v", unknown, statuses, err)
	}
}
