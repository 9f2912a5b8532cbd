// Package analyze is stage 2: what each package in scope offers or exposes, and how much work it gets.
package analyze

import (
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/pipeline"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Of the time that is left, dependencies may take this much before own code is tested.
const dependencyShare = 0.33

// Run writes the facts of the repository's CI, and of every package in scope.
func Run(ctx context.Context, env *stage.Env) error {
	if err := env.JSON(runs.PipelineFile, pipeline.Read(env.Source)); err != nil {
		return err
	}
	packages := env.OwnFirst()
	dependencyClock := sync.OnceValue(func() stage.Clock { return env.Clock.Share(dependencyShare) })
	for i, p := range packages {
		clock, describe := env.Clock, publicAPI
		if !p.FirstParty() {
			clock, describe = dependencyClock(), dependency
		}
		if next := i + 1; next < len(packages) && packages[next].FirstParty() == p.FirstParty() {
			clock = clock.BeforeOthers()
		}
		inTime, err := env.InTime(ctx, clock, p, "the analysis of "+p.Package, func(ctx context.Context) error {
			env.Progress(p.Package)
			return describe(ctx, env, p)
		})
		if !inTime && err == nil && !p.FirstParty() {
			err = unexamined(env, p)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.Package, err)
		}
		if _, err := env.WriteSandboxRecord(path.Dir(p.Path(runs.FactsFile))); err != nil {
			return err
		}
		ids := []string{}
		for _, exposure := range stage.Advisories(env.Run.Lookup, p.Item) {
			ids = append(ids, exposure.ID)
		}
		err = env.JSON(p.Path(runs.FactsFile), runs.Facts{
			Package: p.Package, PURL: p.PURL, Version: p.Version, FirstParty: p.FirstParty(), Depth: p.Depth,
			Risk: riskOf(p, env.Run.Record.Args.Budget), Vulns: runs.VulnsSummary{IDs: ids}, Generated: stage.Now(),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func publicAPI(ctx context.Context, env *stage.Env, p *runs.Package) error {
	var component, base adapter.Component
	err := env.Both(ctx, func(ctx context.Context) (err error) {
		component, err = env.Project.Component(ctx, p.Item)
		return err
	}, func(ctx context.Context) (err error) {
		base, err = env.BaseOf(ctx, p)
		return err
	})
	if err != nil {
		return err
	}
	api := component.API
	api.Gaps = env.RedactGaps(api.Gaps)
	if env.Base != nil {
		api.Changes = apiChanges(base.API, api)
		api.Changes.BaseGaps = env.RedactGaps(base.API.Gaps)
	}
	if err := ctx.Err(); err != nil { // a compiler that was stopped has not shown that the code does not build
		return err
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
