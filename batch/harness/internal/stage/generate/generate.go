// Package generate is stage 3: candidate tests from the built-in generator.
package generate

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/shape"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Shares of the time that is left. Execution takes longer than generation, and a dependency's tests must not cost own code any.
const (
	ownShare        = 0.4
	dependencyShare = 0.15
)

// Run searches every unit of every package that gets tests, and prints what it keeps.
func Run(ctx context.Context, env *stage.Env) error {
	own, others := &stage.Turns{Env: env, Clock: env.Clock, Share: ownShare}, &stage.Turns{Env: env, Share: 1}
	turns := map[bool]*stage.Turns{true: own, false: others}
	err := env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		for _, unit := range component.Units {
			turns[p.FirstParty()].Waiting += min(len(unit.Targets()), 1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	startOthers := sync.OnceFunc(func() { others.Clock = env.Clock.Share(dependencyShare) })
	return env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		if !p.FirstParty() {
			startOthers()
		}
		g := &generation{env: env, pkg: p, turns: turns[p.FirstParty()], tests: []adapter.Test{}, manifest: runs.Manifest{
			Package: p.Package, Files: []runs.TestFile{}, Discarded: []runs.Discard{},
			Generator: runs.Generator{Version: search.Version, Derivation: seed.Derivation, Shapes: shape.Versions()},
		}}
		return g.perform(ctx, component)
	})
}

func (g *generation) perform(ctx context.Context, component adapter.Component) (err error) {
	env, p := g.env, g.pkg
	if g.base, err = env.BaseOf(ctx, p); err != nil {
		return err
	}
	if err := g.readKept(); err != nil {
		return err
	}
	taken, err := g.takeOver(component)
	if env.Base != nil && !taken {
		g.manifest.Comparison = &runs.Comparison{Inputs: map[string]int{}, Differences: []runs.Difference{}}
	}
	for i := 0; i < len(component.Units) && !taken && err == nil; i++ {
		err = g.generate(ctx, component.Units[i])
	}
	if err != nil {
		return err
	}
	g.manifest.Generated = stage.Now()
	_, err = env.WriteSandboxRecord(path.Dir(p.Path(runs.ManifestFile)))
	return errors.Join(err, env.JSON(p.Path(runs.CasesFile), g.tests), env.JSON(p.Path(runs.ManifestFile), g.manifest))
}

type generation struct {
	env      *stage.Env
	pkg      *runs.Package
	turns    *stage.Turns
	base     adapter.Component
	manifest runs.Manifest
	tests    []adapter.Test
	kept     map[string][][]value.Value // by symbol
}

func (g *generation) generate(ctx context.Context, unit adapter.Unit) error {
	targets := unit.Targets()
	if len(targets) == 0 {
		return nil
	}
	var results []search.Result
	inTime, err := g.turns.Take(ctx, g.pkg, "generating tests for "+unit.Name(), func(ctx context.Context) (err error) {
		g.env.Progress(unit.Name() + ", " + report.Count(len(targets), "function"))
		results, err = g.search(ctx, unit)
		return err
	})
	if err != nil || !inTime {
		reason, fatal := adapter.Fault(err)
		obstacle := runs.Obstacle{Reason: runs.ReasonDidNotBuild, Detail: reason}
		if !inTime {
			obstacle = stage.OutOfTime
		}
		for _, target := range targets {
			g.discard(target, obstacle)
		}
		return fatal
	}
	cuts := map[string]runs.Cut{}
	for i, result := range results {
		target := targets[i]
		g.note(unit, target, result)
		if len(result.Cases) == 0 {
			g.discard(target, result.Obstacle)
			continue
		}
		g.tests = append(g.tests, testOf(unit, target, result.Cases))
		if result.Unstable > 0 {
			cuts[target.Test] = runs.Cut{Test: target.Test, Reason: report.Count(result.Unstable, "case") + " whose results did not repeat"}
		}
	}
	return g.print(unit, cuts)
}

func (g *generation) search(ctx context.Context, unit adapter.Unit) ([]search.Result, error) {
	mutants, err := unit.Mutants()
	if err != nil {
		return nil, err
	}
	caller, err := unit.Caller(ctx)
	if err != nil {
		return nil, err
	}
	options := g.options()
	for _, mutant := range mutants.Switchable {
		options.Mutants = append(options.Mutants, mutant.Switch)
	}
	var functions []search.Function
	for _, target := range unit.Targets() {
		target.Starting, target.Kept = g.startingCases(target), g.keptCases(target)
		functions = append(functions, target.Function)
	}
	results, err := search.Run(ctx, caller, functions, options)
	if err != nil {
		return nil, err
	}
	return results, g.compare(ctx, unit, caller, results)
}

func (g *generation) options() search.Options {
	return search.Options{Seed: g.env.Seed, Package: g.pkg.Package, Cases: g.pkg.Facts.Risk.Budget.Cases}
}

func testOf(unit adapter.Unit, target adapter.Target, cases []search.Case) adapter.Test {
	test := adapter.Test{Name: target.Test, Unit: unit.Name(), Symbol: target.Symbol, Category: runs.CategoryUnit, Cases: cases}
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

// discard passes over a property, which was only a guess from two names.
func (g *generation) discard(target adapter.Target, obstacle runs.Obstacle) {
	if !target.Property {
		g.manifest.Discarded = append(g.manifest.Discarded, runs.Discard{Symbol: target.Symbol, Obstacle: obstacle})
	}
}

// note records what a search showed apart from its cases.
func (g *generation) note(unit adapter.Unit, target adapter.Target, result search.Result) {
	g.manifest.Tried += result.Tried
	if result.Stalled {
		g.manifest.Inexact = append(g.manifest.Inexact, "a call of "+target.Symbol+" was stopped by the clock")
	}
	for _, crash := range result.Crashes {
		args, _ := json.Marshal(crash.Args) // values are plain
		g.manifest.Crashes = append(g.manifest.Crashes, runs.Crash{
			Symbol: target.Symbol, Kind: crash.Kind, Message: crash.Message, Reproducer: unit.Call(target.Symbol, crash.Args),
			Args: args, Shape: crash.Shape, Extreme: crash.Extreme, Documented: target.MayCrash(crash.Args) && crash.Kind != runs.CrashHang,
		})
	}
}

func (g *generation) print(unit adapter.Unit, cuts map[string]runs.Cut) error {
	files, err := stage.Print(unit, g.tests)
	if err != nil {
		return err
	}
	for _, file := range files {
		entry := runs.TestFile{File: file.Path, Category: runs.CategoryUnit, Digest: runs.Digest(file.Content), Tests: slices.Clone(file.Tests), Cut: []runs.Cut{}}
		for _, test := range file.Tests {
			if cut, wasCut := cuts[test]; wasCut {
				entry.Cut = append(entry.Cut, cut)
			}
		}
		g.manifest.Files = append(g.manifest.Files, entry)
		if err := g.env.File(path.Join(g.pkg.Path(runs.TestsFolder), file.Path), file.Content); err != nil {
			return err
		}
	}
	return nil
}
