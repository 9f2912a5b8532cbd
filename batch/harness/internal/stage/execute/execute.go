// Package execute is stage 4: sealed runs of the generated tests, and their score by mutation.
package execute

import (
	"context"
	"errors"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Shares of the time that a package has left. The rest is for scoring, without which no test is offered.
const (
	suitesShare = 0.5
	reachShare  = 0.4
)

// Run runs each package's tests twice, beside the repository's own, and against mutants. Own code comes first.
func Run(ctx context.Context, env *stage.Env) error {
	return env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		component, hangs := guard(component)
		e := newExecution(env, p, component)
		packages := env.OwnFirst()
		if slices.ContainsFunc(packages[slices.Index(packages, p)+1:], func(next *runs.Package) bool {
			return next.FirstParty() == p.FirstParty() && next.Manifest != nil && len(next.Manifest.Files) > 0
		}) {
			e.clock = e.clock.BeforeOthers()
		}
		return e.perform(ctx, component, hangs)
	})
}

func (e *execution) perform(ctx context.Context, component adapter.Component, hangs func() []runs.Gap) error {
	tests, err := e.env.Tests(e.pkg)
	if err != nil {
		return err
	}
	for _, u := range e.units {
		if u.files, err = stage.Print(u, tests); err != nil {
			return err
		}
	}
	if len(tests) > 0 {
		if err := e.runSuites(ctx, e.sharedWithBase(tests)); err != nil {
			return err
		}
		e.judge(tests)
	}
	m, err := e.mutate(ctx)
	if err != nil {
		return err
	}
	// The tests are settled, and what follows can only add to them.
	if err := e.judgeOwnSuites(ctx); err != nil {
		return err
	}
	if err := e.findUnreached(ctx); err != nil {
		return err
	}
	if err := e.judgeRelevance(ctx, m); err != nil {
		return err
	}
	if err := e.consultModel(ctx, component, m); err != nil {
		return err
	}
	tally(m)
	e.judgeGenerated(m)
	e.results.Gaps, e.results.Generated = append(e.results.Gaps, hangs()...), stage.Now()
	if slices.ContainsFunc(e.units, func(u *testedUnit) bool { return u.late }) {
		err = e.env.JSON(e.pkg.Path(runs.ManifestFile), e.pkg.Manifest)
	}
	return errors.Join(err, e.env.JSON(e.pkg.Path(runs.ResultsFile), e.results), e.env.JSON(e.pkg.Path(runs.MutationFile), m), e.env.JSON(e.pkg.Path(runs.RelevanceFile), e.relevance))
}

// inTurn does one step for some units. A unit that is late loses its tests, since a part of the steps proves nothing of them.
func (e *execution) inTurn(ctx context.Context, units []*testedUnit, share float64, subject string, step func(context.Context, *testedUnit) error) error {
	turns := stage.Turns{Env: e.env, Clock: e.clock, Waiting: len(units), Share: share}
	for _, u := range units {
		gaps := e.results.Gaps
		inTime, err := turns.Take(ctx, e.pkg, subject+" "+u.Name(), func(ctx context.Context) error { return step(ctx, u) })
		if err != nil {
			return err
		}
		if !inTime {
			e.results.Gaps = gaps
			e.drop(u)
		}
	}
	return nil
}

// drop takes a unit's tests out of the results, and gives the accounting the reason.
func (e *execution) drop(u *testedUnit) {
	for _, target := range u.Targets() {
		known := slices.ContainsFunc(e.pkg.Manifest.Discarded, func(d runs.Discard) bool { return d.Symbol == target.Symbol })
		if !known && !target.Property && u.beside == nil {
			e.pkg.Manifest.Discarded = append(e.pkg.Manifest.Discarded, runs.Discard{Symbol: target.Symbol, Obstacle: stage.OutOfTime})
		}
	}
	kept := slices.DeleteFunc(e.results.Tests, u.has)
	e.results.Tests, e.results.Counts = []runs.TestResult{}, runs.Counts{Roles: e.results.Counts.Roles}
	for _, result := range kept {
		e.add(result)
	}
	// Coverage is not kept apart for each unit.
	e.results.Coverage.Baseline, e.results.Coverage.Merged = nil, nil
	if head := e.passes[runs.RunHead]; head != nil {
		head.incomplete = true
	}
	*u = testedUnit{Unit: u.Unit, late: true}
}

func (e *execution) unitsWith(has func(*testedUnit) bool) []*testedUnit {
	return slices.DeleteFunc(slices.Clone(e.units), func(u *testedUnit) bool { return !has(u) })
}

func newExecution(env *stage.Env, p *runs.Package, component adapter.Component) *execution {
	e := &execution{env: env, pkg: p, clock: env.Clock, passes: map[string]*pass{}, relevance: runs.Relevance{Proposals: []runs.Retirement{}}, results: runs.Results{
		Runs: map[string]runs.RunSummary{}, Tests: []runs.TestResult{}, Counts: runs.Counts{Roles: runs.CVERoles{Direction: "none"}},
	}}
	for _, unit := range component.Units {
		e.units = append(e.units, &testedUnit{Unit: unit})
	}
	return e
}

type execution struct {
	env       *stage.Env
	pkg       *runs.Package
	clock     stage.Clock
	units     []*testedUnit
	passes    map[string]*pass
	results   runs.Results
	relevance runs.Relevance
	numbered  int         // how many mutants have an id
	mutating  stage.Tally // the sandboxes that ran mutants

	// For a model's tests: where their passes are recorded, and how the merged run went without them.
	folder string
	before map[string]runs.Outcome
}

type testedUnit struct {
	adapter.Unit
	files []adapter.File
	suite adapter.Suite // the generated tests alone; nil if they did not compile
	late  bool          // the deadline has cost it its tests
	// ownBroken means that the repository's own tests do not compile, and cannot serve as a baseline.
	ownBroken bool
	ownRun    *ownRun         // their first run
	own       *bench          // its own tests with the mutants, once the baseline has run
	reached   map[int]*target // by switch
	beside    *testedUnit     // for a model's tests, the same unit with the built-in ones
}

func (u *testedUnit) has(result runs.TestResult) bool {
	return slices.ContainsFunc(u.files, func(file adapter.File) bool { return file.Path == result.File })
}
