package execute

import (
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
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

func TestASampleIsBoundedOrderedAndRepeatable(t *testing.T) {
	var all []*target
	for i := range 100 {
		all = append(all, new(target))
		all[i].Switch = i
	}
	s := seedtest.Seed(t)
	first, second := sample(s.Stream("a"), slices.Clone(all), 10), sample(s.Stream("a"), slices.Clone(all), 10)
	ordered := slices.IsSortedFunc(first, func(a, b *target) int { return a.Switch - b.Switch })
	if len(first) != 10 || !slices.Equal(first, second) || !ordered || slices.Equal(first, all[:10]) {
		t.Errorf("samples of %d and %d, ordered %v", len(first), len(second), ordered)
	}
}
