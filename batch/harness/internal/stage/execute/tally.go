package execute

import (
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// tally computes every count and score from the list of mutants.
func tally(m *runs.Mutation) {
	var compared, baseline, merged int
	for test, kills := range m.PerTest {
		m.PerTest[test] = runs.Kills{Killed: []string{}, Unique: []string{}, Exercised: kills.Exercised}
	}
	for _, mutant := range m.Mutants {
		switch mutant.Status {
		case runs.Killed:
			m.Killed++
		case runs.Survived:
			m.Survived++
		case runs.TimedOut:
			m.TimedOut++
		case runs.BreaksStartup:
			m.BreaksStartup++
		}
		for _, test := range mutant.KilledBy {
			kills := m.PerTest[test]
			kills.Killed = append(kills.Killed, mutant.ID)
			if len(mutant.KilledBy) == 1 {
				kills.Unique = append(kills.Unique, mutant.ID)
			}
			if mutant.BaselineStatus == runs.Survived {
				kills.Gain = append(kills.Gain, mutant.ID)
			}
			m.PerTest[test] = kills
		}
		if mutant.BaselineStatus != "" {
			compared++
		}
		if mutant.BaselineStatus == runs.Killed {
			baseline++
		}
		if mutant.BaselineStatus == runs.Killed || mutant.Status == runs.Killed {
			merged++
		}
	}
	for _, kills := range m.PerTest {
		slices.Sort(kills.Killed)
	}
	m.Sampled, m.Valid = len(m.Mutants), len(m.Mutants)
	if m.Baseline.Status == "" {
		m.Baseline.Status = runs.DidNotRun
	}
	if m.Valid == 0 {
		m.Status, m.Reason = runs.DidNotRun, "no passing generated test executes a mutation site"
		return
	}
	share := func(killed int) *float64 { return new(float64(killed*10000/m.Valid) / 10000) }
	m.Status, m.Score = runs.Ran, share(m.Killed)
	if compared == m.Valid {
		m.BaselineScore, m.MergedScore = share(baseline), share(merged)
	}
}
