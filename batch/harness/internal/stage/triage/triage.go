// Package triage is stage 5: a decision on each test, the findings, and the accounting.
package triage

import (
	"errors"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Below this confidence a person decides.
const threshold = 0.7

// Run triages every package in scope.
func Run(env *stage.Env) error {
	var accountings []*runs.Accounting
	for _, p := range env.Run.Packages {
		p.Triage = &runs.Triage{Threshold: threshold, Tests: []runs.TestDecision{}, Findings: findings(p)}
		if p.Results != nil {
			p.Triage.Tests = Decisions(p, p.Results, p.Mutation, env.Run.Record.Args)
			accounting := account(p)
			accountings = append(accountings, accounting)
			if err := env.JSON(p.Path(runs.AccountingFile), accounting); err != nil {
				return err
			}
		}
		if err := env.JSON(p.Path(runs.TriageFile), p.Triage); err != nil {
			return err
		}
	}
	return errors.Join(
		env.JSON(runs.PipelineTriageFile, runs.Triage{Threshold: threshold, Tests: []runs.TestDecision{}, Findings: pipelineFindings(env.Run.Pipeline)}),
		env.JSON(runs.AccountingSummaryFile, runs.AccountingSummary{Counts: runs.CountUnits(accountings...)}),
	)
}

// Decisions says of each test whether it goes into the patch.
func Decisions(p *runs.Package, results *runs.Results, mutation *runs.Mutation, args runs.Args) []runs.TestDecision {
	decisions := []runs.TestDecision{}
	for _, result := range results.Tests {
		decision := Decide(result, mutation, args.Keep)
		if result.Category == runs.CategoryScenario && validatesAlone(p, mutation, result) {
			decision = Decide(result, mutation, runs.KeepAll)
		}
		if decision.Action == runs.ActionAccept && slices.Contains(args.Rejected, p.Rejection(result)) {
			decision.Action = runs.ActionWithhold + ": a person rejected it in an earlier request"
		}
		decisions = append(decisions, decision)
	}
	return decisions
}

// Decide accepts a test only if it passes and has been seen to notice a change.
func Decide(result runs.TestResult, mutation *runs.Mutation, keep string) runs.TestDecision {
	decision := func(class string, confidence float64, action string) runs.TestDecision {
		return runs.TestDecision{Name: result.Name, Verdict: result.Verdict, Class: class, Confidence: confidence, Action: action}
	}
	// A kill is new unless the repository's own suite is known to notice the mutant too.
	killsNew := slices.ContainsFunc(mutation.Mutants, func(m runs.Mutant) bool {
		return slices.Contains(m.KilledBy, result.Name) && (m.BaselineStatus == "" || m.BaselineStatus == runs.Survived)
	})
	switch {
	case result.Category == runs.CategoryModel && len(mutation.PerTest[result.Name].Killed) == 0:
		return decision(runs.ClassRedundant, 0.8, runs.ActionDiscard+": it killed no mutant that the built-in tests left")
	case result.State() != runs.TestCandidate:
		return decision(runs.ClassTestBug, 0.9, runs.ActionDiscard)
	case len(mutation.PerTest[result.Name].Killed) == 0 && !result.NeedsRoute:
		return decision(runs.ClassTestBug, 0.7, runs.ActionDiscard+": it killed no mutant")
	case !killsNew && keep != runs.KeepAll:
		return decision(runs.ClassRedundant, 0.8, runs.ActionWithhold+": adds nothing to the existing suite")
	}
	return decision(runs.ClassBehaviour, 0.9, runs.ActionAccept)
}
