package execute

import (
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestOnlyKillsRaiseTheScore(t *testing.T) {
	m := &runs.Mutation{PerTest: map[string]runs.Kills{}, Mutants: []runs.Mutant{
		{ID: "1", Status: runs.Killed, KilledBy: []string{"A"}, BaselineStatus: runs.Survived},
		{ID: "2", Status: runs.Killed, KilledBy: []string{"A", "B"}, BaselineStatus: runs.TimedOut},
		{ID: "3", Status: runs.TimedOut, BaselineStatus: runs.Killed},
		{ID: "4", Status: runs.BreaksStartup, BaselineStatus: runs.BreaksStartup},
	}}
	tally(m)
	if *m.Score != 0.5 || *m.BaselineScore != 0.25 || *m.MergedScore != 0.75 {
		t.Errorf("scores %v, %v and %v", *m.Score, *m.BaselineScore, *m.MergedScore)
	}
	if a, b := m.PerTest["A"], m.PerTest["B"]; len(a.Killed) != 2 || !slices.Equal(a.Unique, []string{"1"}) || !slices.Equal(a.Gain, []string{"1"}) || len(b.Unique)+len(b.Gain) > 0 {
		t.Errorf("kills %+v", m.PerTest)
	}
}
