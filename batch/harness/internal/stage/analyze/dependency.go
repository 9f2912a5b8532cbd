package analyze

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

const mostComparedPackages = 3

// How many of a dependency's functions get the same calls in both versions.
var comparedFunctions = map[string]int{runs.BudgetFull: 12, runs.BudgetReduced: 4}

// dependency writes a dependency's exposures and call sites, and what has become of it since the base.
func dependency(ctx context.Context, env *stage.Env, p *runs.Package) error {
	usage, err := adapter.UsageOf(ctx, env.Project, p.Item)
	if err != nil {
		return err
	}
	traces := newTracer(env, p, usage)
	if usage.TraceInputs != nil {
		usage.Trace = traces.trace
	}
	record := exposures(env, p, usage)
	p.Usage = &runs.Usage{CallSites: []runs.CallSite{}}
	// The standard library's would be most of the code.
	for _, importPath := range slices.Sorted(maps.Keys(usage.CallSites)) {
		for _, site := range usage.CallSites[importPath] {
			if site.Package = importPath; p.Package != runs.StandardLibrary {
				p.Usage.CallSites = append(p.Usage.CallSites, site)
			}
		}
	}
	failure := compareReleases(ctx, env, p, usage)
	reason, err := adapter.Fault(failure)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if reason != "" {
		p.Usage.Gaps = append(p.Usage.Gaps, runs.Gap{Subject: "the changes in " + p.Package, Reason: reason, Passing: fault.IsPassing(failure)})
	}
	p.Usage.Gaps = env.RedactGaps(p.Usage.Gaps)
	return errors.Join(err, traces.store(),
		env.JSON(p.Path(runs.ExposuresFile), record), env.JSON(p.Path(runs.UsageFile), p.Usage))
}

func exposures(env *stage.Env, p *runs.Package, usage adapter.Usage) runs.Exposures {
	record := runs.Exposures{Advisories: stage.Advisories(env.Run.Lookup, p.Item)}
	for i, exposure := range record.Advisories {
		if record.Advisories[i] = leftBehind(exposure, p.Item); !exposure.Left {
			record.Advisories[i] = Judge(exposure.Advisory, usage)
			record.Advisories[i].Basis = env.Redact(record.Advisories[i].Basis) // it may quote a tool
		}
	}
	return record
}

// unexamined drafts the advisories of a dependency that there was no time to analyse.
func unexamined(env *stage.Env, p *runs.Package) error {
	return env.JSON(p.Path(runs.ExposuresFile), exposures(env, p, adapter.Usage{Unread: true}))
}

func leftBehind(exposure runs.Exposure, item runs.Item) runs.Exposure {
	exposure.Status = runs.VEXUnderInvestigation
	exposure.Basis = fmt.Sprintf("It applied to %s, and by its ranges it does not to %s. No test proves that.", exposure.Version, item.Version)
	return exposure
}

func compareReleases(ctx context.Context, env *stage.Env, p *runs.Package, usage adapter.Usage) error {
	library, err := env.Library(p)
	if library == nil || p.OldVersion == "" || env.Run.Record.Args.Check {
		return err
	}
	diff, err := release.Compare(ctx, library, p.OldVersion, p.Version)
	if err != nil {
		return err
	}
	p.Usage.Diff = diff.API()
	for i, change := range p.Usage.Diff.Breaking {
		p.Usage.Diff.Breaking[i].Called = slices.ContainsFunc(p.Usage.CallSites, func(site runs.CallSite) bool { return site.Package+"."+site.Symbol == change.Symbol })
	}
	edited, most := diff.Edited(), comparedFunctions[riskOf(p, env.Run.Record.Args.Budget).Budget.Level]
	if len(edited) == 0 || most == 0 {
		return nil
	}
	if p.Usage.Compared = packagesToCompare(usage, edited); len(p.Usage.Compared) == 0 {
		return nil
	}
	newer, err := env.Release(ctx, p, p.Version)
	if err != nil {
		return err
	}
	older, err := env.Release(ctx, p, p.OldVersion)
	api := runs.API{Built: newer.API.Built, Behaviours: choose(library, newer.API.Behaviours, p.Usage.CallSites, edited, most)}
	if p.Usage.Gaps = append(p.Usage.Gaps, newer.API.Gaps...); err != nil || len(api.Behaviours) == 0 {
		return err
	}
	api.Changes = &runs.APIChanges{Changed: apiChanges(older.API, api).Changed, BaseGaps: env.RedactGaps(older.API.Gaps)}
	return env.JSON(p.Path(runs.APIFile), api)
}

// packagesToCompare puts first those that the application calls, and then those that it only imports and that have changed.
func packagesToCompare(usage adapter.Usage, edited []*release.Piece) []string {
	paths := slices.Sorted(maps.Keys(usage.CallSites))
	slices.SortStableFunc(paths, func(a, b string) int { return len(usage.CallSites[b]) - len(usage.CallSites[a]) })
	for _, p := range edited {
		if usage.Imported[p.Package] && !slices.Contains(paths, p.Package) && !strings.Contains(p.Package+"/", "/internal/") {
			paths = append(paths, p.Package)
		}
	}
	return paths[:min(len(paths), mostComparedPackages)]
}

// choose ranks behaviours: called and changed, called, changed.
func choose(library adapter.Library, behaviours []runs.Behaviour, sites []runs.CallSite, edited []*release.Piece, most int) []runs.Behaviour {
	rank := map[string]int{}
	for _, b := range behaviours {
		if slices.ContainsFunc(sites, func(site runs.CallSite) bool { return library.Means(b.Symbol, site.Package, site.Symbol) }) {
			rank[b.Symbol] += 2
		}
		if slices.ContainsFunc(edited, func(p *release.Piece) bool {
			return slices.ContainsFunc(append([]string{b.Symbol}, b.Helpers...), func(symbol string) bool { return library.Means(symbol, p.Package, p.Name) })
		}) {
			rank[b.Symbol]++
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(behaviours), func(b runs.Behaviour) bool {
		return rank[b.Symbol] == 0 || rank[b.Symbol] == 1 && b.Obstacle.Reason != ""
	})
	slices.SortStableFunc(chosen, func(a, b runs.Behaviour) int { return rank[b.Symbol] - rank[a.Symbol] })
	return chosen[:min(len(chosen), most)]
}
