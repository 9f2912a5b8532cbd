package triage

import (
	"fmt"
	"iter"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// account puts each behaviour in exactly one state.
func account(p *runs.Package) *runs.Accounting {
	accounting := &runs.Accounting{Units: []runs.Unit{}, Excluded: append([]runs.Exclusion{}, p.API.Excluded...)}
	for _, gap := range p.API.Gaps {
		if !slices.ContainsFunc(p.API.Behaviours, func(b runs.Behaviour) bool { return b.Obstacle.Detail == gap.Reason }) {
			accounting.Excluded = append(accounting.Excluded, runs.Exclusion{Symbol: gap.Subject, Reason: "it does not build, so its behaviours could not be listed"})
		}
	}
	accepted, testOf := p.Accepted(), map[string]runs.TestResult{}
	for _, name := range accepted {
		testOf[p.Result(name).Symbol] = *p.Result(name)
	}
	for _, behaviour := range p.API.Behaviours {
		unit := runs.Unit{Symbol: behaviour.Symbol, State: runs.Validated}
		if route, is := routeOf(p, behaviour.Symbol); is {
			unit.Evidence = routeValidation(p, p.Mutation, testOf[route.Symbol], route)
		} else {
			unit.Evidence = Validation(p.Mutation, accepted, behaviour)
		}
		if unit.Evidence == "" {
			obstacle := whyNotValidated(p, behaviour)
			unit.State, unit.Reason, unit.Evidence = runs.StatedGap, obstacle.Reason, obstacle.Detail
			if obstacle.Reason == runs.ReasonNeedsNetwork {
				unit.State = runs.ForYourEnvironment
			}
		}
		accounting.Units = append(accounting.Units, unit)
	}
	accounting.Counts = runs.CountUnits(accounting)
	return accounting
}

// Validation names a test that runs the behaviour and killed a mutant in it or in its private helpers.
// Requiring the run keeps a shared helper from validating a function that nothing called.
func Validation(m *runs.Mutation, accepted []string, behaviour runs.Behaviour) string {
	byOwnSuite := ""
	for mutant := range mutantsOf(m, behaviour) {
		for _, test := range mutant.KilledBy {
			if slices.Contains(accepted, test) && slices.Contains(m.PerTest[test].Exercised, behaviour.Symbol) {
				return fmt.Sprintf("The generated %s killed mutant %s.", test, mutant.ID)
			}
		}
		if byOwnSuite == "" && slices.Contains(m.Baseline.Exercised[mutant.BaselineKilledBy], behaviour.Symbol) {
			byOwnSuite = fmt.Sprintf("The repository's own %s killed mutant %s.", mutant.BaselineKilledBy, mutant.ID)
		}
	}
	return byOwnSuite
}

func mutantsOf(m *runs.Mutation, behaviour runs.Behaviour) iter.Seq[*runs.Mutant] {
	return func(yield func(*runs.Mutant) bool) {
		for _, mutants := range [][]runs.Mutant{m.Mutants, m.Others} {
			for i := range mutants {
				function := mutants[i].Function
				if (function == behaviour.Symbol || slices.Contains(behaviour.Helpers, function)) && !yield(&mutants[i]) {
					return
				}
			}
		}
	}
}

func whyNotValidated(p *runs.Package, behaviour runs.Behaviour) runs.Obstacle {
	if behaviour.Obstacle.Reason != "" {
		return behaviour.Obstacle
	}
	for _, discard := range p.Manifest.Discarded {
		if discard.Symbol == behaviour.Symbol {
			return discard.Obstacle
		}
	}
	i := slices.IndexFunc(p.Triage.Tests, func(test runs.TestDecision) bool { return p.Result(test.Name).Symbol == behaviour.Symbol })
	if i < 0 {
		return runs.Obstacle{Reason: runs.ReasonNoTest, Detail: "No test was generated."}
	}
	test := p.Triage.Tests[i]
	verdict := fmt.Sprintf("%s: %s.", test.Name, test.Verdict)
	_, scored := p.Mutation.PerTest[test.Name]
	switch state := runs.StateOf(test.Verdict); {
	case state == runs.TestFlaky:
		return runs.Obstacle{Reason: runs.ReasonFlaky, Detail: verdict}
	case state == runs.TestDidNotCompile:
		return runs.Obstacle{Reason: runs.ReasonDidNotBuild, Detail: verdict}
	case state != runs.TestCandidate:
		return runs.Obstacle{Reason: runs.ReasonNoTest, Detail: verdict}
	case scored && behaviour.Kind == runs.KindRoute:
		return runs.Obstacle{Reason: runs.ReasonNotChecked, Detail: test.Name + " requests it, and no kept test of it killed a mutant in its handler."}
	case !scored && behaviour.Kind == runs.KindRoute:
		return runs.Obstacle{Reason: runs.ReasonNotSampled, Detail: test.Name + " passes, but could not be run against mutants."}
	case !scored || p.Mutation.Sampled < p.Mutation.Sites:
		return runs.Obstacle{Reason: runs.ReasonNotSampled, Detail: test.Name + " passes, and not all of the mutants that it executes were run."}
	}
	return runs.Obstacle{Reason: runs.ReasonNotChecked, Detail: test.Name + " runs it, and no kept test killed a mutant in it."}
}
