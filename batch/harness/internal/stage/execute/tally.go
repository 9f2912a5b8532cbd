package execute

import (
	"cmp"
	"maps"
	"strings"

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

// merge adds the scoring of one unit.
func merge(m, unit *runs.Mutation) {
	m.Mutants, m.Gaps = append(m.Mutants, unit.Mutants...), append(m.Gaps, unit.Gaps...)
	maps.Copy(m.PerTest, unit.PerTest)
	all, one := &m.Baseline, unit.Baseline
	all.Status, all.Seconds = cmp.Or(all.Status, one.Status), all.Seconds+one.Seconds
	all.Reason = strings.Trim(all.Reason+"; "+one.Reason, "; ")
	if all.Exercised == nil {
		all.Exercised = one.Exercised
	}
	maps.Copy(all.Exercised, one.Exercised)
}
