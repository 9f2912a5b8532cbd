// Package analyze is stage 2: what each package in scope offers or exposes, and how much work it gets.
package analyze

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/pipeline"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Run writes the facts of the repository's CI, and of every package in scope.
func Run(ctx context.Context, env *stage.Env) error {
	if err := env.JSON(runs.PipelineFile, pipeline.Read(env.Source)); err != nil {
		return err
	}
	for _, p := range env.Run.Packages {
		env.Progress(p.Package)
		describe := exposures
		if p.FirstParty() {
			describe = publicAPI
		}
		if err := describe(ctx, env, p); err != nil {
			return fmt.Errorf("%s: %w", p.Package, err)
		}
		if _, err := env.WriteSandboxRecord(path.Dir(p.Path(runs.FactsFile))); err != nil {
			return err
		}
		err := env.JSON(p.Path(runs.FactsFile), runs.Facts{
			Package: p.Package, PURL: p.PURL, Version: p.Version, FirstParty: p.FirstParty(), Depth: p.Depth,
			Risk: riskOf(p.Item, env.Run.Record.Args.Budget), Vulns: runs.VulnsSummary{IDs: append([]string{}, p.Advisories...)}, Generated: stage.Now(),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func publicAPI(ctx context.Context, env *stage.Env, p *runs.Package) error {
	component, err := env.Project.Component(ctx, p.Item)
	if err != nil {
		return err
	}
	api := component.API
	api.Gaps = env.RedactGaps(api.Gaps)
	if env.Base != nil {
		base, err := env.BaseOf(ctx, p)
		if err != nil {
			return err
		}
		api.Changes = apiChanges(base.API, api)
		api.Changes.BaseGaps = env.RedactGaps(base.API.Gaps)
	}
	return env.JSON(p.Path(runs.APIFile), api)
}

// apiChanges says that a function is new or gone only where all of the other side was read.
func apiChanges(older, newer runs.API) *runs.APIChanges {
	changes, was := &runs.APIChanges{}, map[string]string{}
	for _, b := range older.Behaviours {
		was[b.Symbol] = b.Signature
		if len(newer.Gaps) == 0 && !slices.ContainsFunc(newer.Behaviours, func(is runs.Behaviour) bool { return is.Symbol == b.Symbol }) {
			changes.Removed = append(changes.Removed, b.Symbol)
		}
	}
	for _, b := range newer.Behaviours {
		if signature, existed := was[b.Symbol]; existed && signature != b.Signature {
			changes.Changed = append(changes.Changed, b.Symbol)
		} else if !existed && len(older.Gaps) == 0 {
			changes.Added = append(changes.Added, b.Symbol)
		}
	}
	return changes
}

func exposures(ctx context.Context, env *stage.Env, p *runs.Package) error {
	usage, err := env.Project.Usage(ctx, p.Item)
	if err != nil {
		return err
	}
	var record runs.Exposures
	for _, advisory := range env.Run.Lookup.Advisories {
		if advisory.Package == p.Package && advisory.Version == p.Version {
			record.Advisories = append(record.Advisories, Judge(advisory, usage))
		}
	}
	return env.JSON(p.Path(runs.ExposuresFile), record)
}

var budgets = map[string]runs.Budget{
	runs.BudgetFull:     {Level: runs.BudgetFull, Cases: 4000, Mutants: 5000},
	runs.BudgetReduced:  {Level: runs.BudgetReduced, Cases: 1000, Mutants: 500},
	runs.BudgetSnapshot: {Level: runs.BudgetSnapshot},
}

// riskOf weighs reachability most, then advisories.
func riskOf(item runs.Item, highest string) runs.Risk {
	risk := runs.Risk{Reasons: []string{}}
	add := func(points int, reason string) {
		if points > 0 {
			risk.Score += points
			risk.Reasons = append(risk.Reasons, fmt.Sprintf("%s (+%d)", reason, points))
		}
	}
	switch {
	case item.Change == runs.ChangeFirstParty:
		add(60, "the repository's own code")
	case item.Reachable == runs.Reachable:
		add(40, "imported by production code")
	case item.Reachable == runs.ReachUnknown:
		add(20, "possibly imported by production code")
	}
	add(min(10*len(item.Advisories), 30), "open advisories")
	if item.Depth == 1 {
		add(10, "a direct dependency")
	}
	switch {
	case risk.Score >= 60 && highest == runs.BudgetReduced:
		risk.Budget, risk.Reasons = budgets[highest], append(risk.Reasons, "the settings limit the budget")
	case risk.Score >= 60:
		risk.Budget = budgets[runs.BudgetFull]
	case risk.Score >= 30:
		risk.Budget = budgets[runs.BudgetReduced]
	default:
		risk.Budget = budgets[runs.BudgetSnapshot]
	}
	return risk
}
