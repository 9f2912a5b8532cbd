package generate

import (
	"cmp"
	"context"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func (g *generation) generate(ctx context.Context, s *searched) error {
	ctx, sandboxes := stage.Tallied(ctx)
	targets := s.Targets()
	s.Generated = unit.Generated{Cuts: map[string]runs.Cut{}, Kept: map[string][][]value.Value{}}
	var results []search.Result
	inTime, err := g.turns.Take(ctx, g.pkg, "generating tests for "+s.Name(), func(ctx context.Context) (err error) {
		if service, serves := s.Unit.(adapter.Service); serves {
			return g.explore(ctx, s, service)
		}
		g.env.Progress(s.Name() + ", " + report.Count(len(targets), "function"))
		results, err = g.search(ctx, s)
		return err
	})
	if s.Generated.Sandbox = sandboxes.Take(); err == nil && inTime {
		for i, result := range results {
			s.note(targets[i], result)
			if g.env.Focus != nil {
				s.kills[result.Symbol] = g.work.Sites.IDs(result.Kills)
			}
		}
		g.keepNews(s)
		return nil
	}
	reason, fatal := adapter.Fault(err)
	obstacle := runs.Obstacle{Reason: runs.ReasonDidNotBuild, Detail: reason}
	if !inTime {
		obstacle = stage.OutOfTime
	}
	s.Generated = unit.Generated{Sandbox: s.Generated.Sandbox, Kept: s.Generated.Kept, Starting: s.Generated.Starting}
	for _, symbol := range stage.SymbolsOf(s.Unit) {
		s.Generated.Discarded = append(s.Generated.Discarded, runs.Discard{Symbol: symbol, Obstacle: obstacle})
	}
	s.Generated.Faulty, s.Comparison = true, nil
	return fatal
}

func (g *generation) search(ctx context.Context, s *searched) ([]search.Result, error) {
	mutants, err := s.Mutants()
	if err == nil {
		err = g.carve(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	caller, err := s.Caller(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if reader, reads := caller.(interface{ Reads() []string }); reads {
			s.Reads = reader.Reads()
		}
		adapter.CloseCaller(caller)
	}()
	options := g.options(s)
	options.Functions = map[int]string{}
	for _, site := range g.aimed(s) {
		options.Mutants, options.Functions[site.Switch] = append(options.Mutants, site.Switch), site.Function
	}
	options.Aimed = len(options.Mutants) < g.switchable(s) || g.env.Focus != nil && len(options.Mutants) == 0
	options.Branches, options.Boundaries = branchesOf(mutants)
	var functions []search.Function
	for _, target := range s.Targets() {
		target.Starting, target.Kept = g.startingCases(s, target), g.keptCases(s, target)
		target.Real = s.Generated.Real[target.Symbol]
		functions = append(functions, target.Function)
	}
	results, err := search.Run(ctx, caller, functions, options)
	if err != nil {
		return nil, err
	}
	return results, g.compare(ctx, s, caller, results)
}

func (g *generation) switchable(s *searched) (n int) {
	for _, site := range g.work.Sites.ByUnit[s.Name()] {
		if site.Switch != 0 {
			n++
		}
	}
	return n
}

func (g *generation) options(s *searched) search.Options {
	return search.Options{Seed: g.env.SeedOf(g.pkg, s.Name()), Package: g.pkg.Package, Cases: g.pkg.Facts.Risk.Budget.Cases}
}

// note records what the search showed of one function.
func (s *searched) note(target adapter.Target, result search.Result) {
	found := &s.Generated
	if found.Tried += result.Tried; result.Stalled {
		found.Inexact = append(found.Inexact, "a call of "+target.Symbol+" was stopped by the clock")
	}
	s.noteCrashes(target, result.Crashes)
	if len(result.Cases) == 0 {
		s.discard(target, cmp.Or(target.Obstacle, result.Obstacle))
		return
	}
	found.Kills = append(found.Kills, result.Kills...)
	if found.Tests = append(found.Tests, testOf(s.Name(), target, result.Cases)); result.Unstable > 0 {
		reason := report.Count(result.Unstable, "case") + " whose results did not repeat"
		found.Cuts[target.Test] = runs.Cut{Test: target.Test, Reason: reason}
	}
}

// discard passes over a property, which was only a guess from two names.
func (s *searched) discard(target adapter.Target, obstacle runs.Obstacle) {
	if !target.Property && !target.Private {
		s.Generated.Discarded = append(s.Generated.Discarded, runs.Discard{Symbol: target.Symbol, Obstacle: obstacle})
	}
}

func testOf(unit string, target adapter.Target, cases []search.Case) adapter.Test {
	test := adapter.Test{Name: target.Test, Unit: unit, Symbol: target.Symbol, Category: runs.CategoryUnit, Cases: cases}
	for _, c := range cases {
		if target.Rejects != nil && target.Rejects(c.Results) {
			test.Negative++
		}
	}
	if target.Property {
		test.Category = runs.CategoryProperty
	} else if test.Negative == len(cases) {
		test.Category = runs.CategoryNegative
	}
	return test
}
