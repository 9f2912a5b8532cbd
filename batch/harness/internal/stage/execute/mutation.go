package execute

import (
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/triage"
	"github.com/fleetproof/fleetproof/runs"
)

// score gathers how the candidate tests did against the mutants.
func (e *execution) score() *runs.Mutation {
	sites := e.work.Sites
	m := &runs.Mutation{
		PerTest: map[string]runs.Kills{}, Mutants: []runs.Mutant{}, Baseline: e.work.Own.Baseline,
		SitesTotal: len(sites.All), Invalid: sites.Invalid, Uncounted: len(sites.Uncounted), Gaps: slices.Clone(sites.Uncounted),
		Seconds: e.work.Own.Baseline.Seconds,
	}
	for _, site := range sites.All {
		if site.Switch == 0 {
			m.SetAside++
		}
	}
	placeOf := map[string]int{}
	for _, u := range e.tested() {
		if fault := u.Executed.ScoreFault; fault != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: "the mutants of " + u.Name(), Reason: fault})
		}
		if record := u.Executed.ScoreSandbox; record != nil && !e.env.Reused(u.Key) {
			m.Seconds += record.Seconds
		}
		m.Sites += u.Executed.Score.Executed
		for _, scored := range e.credit(u, m) {
			// A service's tests face mutants that a function's have faced too.
			if i, faced := placeOf[scored.ID]; faced {
				m.Sites--
				m.Mutants[i].Status = mutation.Stronger(m.Mutants[i].Status, scored.Status)
				m.Mutants[i].KilledBy = slices.Concat(m.Mutants[i].KilledBy, scored.KilledBy)
			} else {
				placeOf[scored.ID], m.Mutants = len(m.Mutants), append(m.Mutants, e.mutantOf(scored))
			}
		}
	}
	e.listOthers(m)
	return m
}

// credit notes what a unit's candidate tests run, and returns its mutants without the kills of any other test.
func (e *execution) credit(u *testedUnit, m *runs.Mutation) []mutation.Scored {
	score := u.Executed.Score
	candidates := map[string]bool{}
	for _, result := range e.results.Tests {
		if functions, ran := score.Entered[result.Name]; ran && result.State() == runs.TestCandidate {
			candidates[result.Name] = true
			m.PerTest[result.Name] = runs.Kills{Exercised: stage.BehavioursAmong(e.pkg, functions)}
		}
	}
	mutants := slices.Clone(score.Mutants)
	for i := range mutants {
		mutant := &mutants[i]
		mutant.KilledBy = slices.DeleteFunc(slices.Clone(mutant.KilledBy), func(test string) bool { return !candidates[test] })
		if mutant.Status == runs.Killed && len(mutant.KilledBy) == 0 {
			mutant.Status = runs.Survived
		}
	}
	return mutants
}

func (e *execution) mutantOf(scored mutation.Scored) runs.Mutant {
	mutant := e.work.Sites.ByID[scored.ID].Mutant
	mutant.Status, mutant.KilledBy = scored.Status, scored.KilledBy
	return mutant
}

// listOthers adds the mutants of own code that no generated test faced.
func (e *execution) listOthers(m *runs.Mutation) {
	if m.Others = nil; !e.pkg.FirstParty() {
		return
	}
	faced := map[string]bool{}
	for _, mutant := range m.Mutants {
		faced[mutant.ID] = true
	}
	for _, site := range e.work.Sites.All {
		if !faced[site.ID] {
			m.Others = append(m.Others, e.mutantOf(mutation.Scored{ID: site.ID, Status: runs.NotTried}))
		}
	}
}

// addOwnTests completes the records with what the repository's suites showed, and what the patch adds to them.
func (e *execution) addOwnTests(m *runs.Mutation) {
	if !e.pkg.FirstParty() {
		return
	}
	own, r := e.work.Own, &e.results
	r.Failing, r.Gaps = own.Failing, append(r.Gaps, own.Gaps...)
	if maps.Copy(r.Runs, own.Runs); e.env.Base != nil {
		r.Unreached = e.changedAndUnreached()
	}
	byPatch := map[string]bool{}
	for _, decision := range triage.Decisions(e.pkg, r, m, e.env.Run.Record.Args) {
		if decision.Fate() == runs.TestAccepted {
			for _, id := range m.PerTest[decision.Name].Killed {
				byPatch[id] = true
			}
		}
	}
	m.Strength = e.work.Verdicts.Strength(byPatch)
}
