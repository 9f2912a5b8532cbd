// Package generate is stage 3: candidate tests from the built-in generator.
package generate

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/focus"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/shape"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Shares of the time that is left. Execution takes longer than generation,
// and a dependency's tests must not cost own code any.
const (
	ownShare        = 0.4
	dependencyShare = 0.15
)

// Run searches every unit of every package that gets tests, unless its tests can be reused, and prints what it keeps.
func Run(ctx context.Context, env *stage.Env) error {
	own, others := &stage.Turns{Env: env, Clock: env.Clock, Share: ownShare}, &stage.Turns{Env: env, Share: 1}
	var all []*generation
	err := env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		g := &generation{env: env, pkg: p, turns: others, tests: []adapter.Test{}, manifest: runs.Manifest{
			Package: p.Package, Files: []runs.TestFile{}, Discarded: []runs.Discard{},
			Generator: runs.Generator{Version: search.Version, Derivation: seed.Derivation, Shapes: shape.Versions()},
		}}
		if all = append(all, g); p.FirstParty() {
			g.turns = own
		}
		return g.plan(ctx, component)
	})
	startOthers := sync.OnceFunc(func() { others.Clock = env.Clock.Share(dependencyShare) })
	for i := 0; i < len(all) && err == nil; i++ {
		if !all[i].pkg.FirstParty() {
			startOthers()
		}
		err = all[i].perform(ctx)
	}
	return err
}

type generation struct {
	env      *stage.Env
	pkg      *runs.Package
	work     *stage.Work
	turns    *stage.Turns
	units    []*searched    // those with something to call
	waiting  []*searched    // those of them that have no result yet
	leading  sync.WaitGroup // for those of them that follow no other
	manifest runs.Manifest
	tests    []adapter.Test
	kept     map[string][][]value.Value // by symbol
	replayed carve.Calls                // the real calls of the run that this one repeats
}

type searched struct {
	adapter.Unit
	*unit.Result
	targets []adapter.Target // all of the unit's, except in a check
	// The rest is for a check. whole means that the change lies beneath all of the unit.
	whole      bool
	evidence   focus.Evidence
	kills      map[string][]string // the ids of the mutants that each function's cases were chosen for
	newCrashes map[string]bool     // by their reproducers
}

func (s *searched) Targets() []adapter.Target { return s.targets }

func (g *generation) plan(ctx context.Context, component adapter.Component) (err error) {
	if g.work, err = g.env.WorkOn(ctx, g.pkg, component); err != nil {
		return err
	}
	if g.work.Base, err = g.env.BaseOf(ctx, g.pkg); err != nil {
		return err
	}
	g.readKept()
	for _, u := range component.Units {
		if !adapter.Serves(u) && len(u.Targets()) == 0 {
			continue
		}
		s := &searched{Unit: u, targets: u.Targets()}
		if g.env.Focus == nil {
			s.Result = g.reusable(u)
		} else if s = g.focused(u); s == nil {
			continue
		}
		if s.Result == nil {
			s.Result, g.waiting = &unit.Result{}, append(g.waiting, s)
		}
		g.units, g.work.Now.Units[u.Name()] = append(g.units, s), s.Result
	}
	err = g.takeOver()
	if g.env.Base != nil && g.manifest.TakenFrom == "" {
		g.manifest.Comparison = &runs.Comparison{Inputs: map[string]int{}, Differences: []runs.Difference{}}
	}
	g.turns.Waiting += len(g.waiting)
	return err
}

func (g *generation) perform(ctx context.Context) error {
	env, p := g.env, g.pkg
	functions := slices.DeleteFunc(slices.Clone(g.waiting), followsFunctions)
	followers := slices.DeleteFunc(slices.Clone(g.waiting), func(s *searched) bool { return !followsFunctions(s) })
	g.leading.Add(len(functions))
	err := stage.Each(ctx, env.Workers, append(functions, followers...), func(ctx context.Context, s *searched) error {
		if !followsFunctions(s) {
			defer g.leading.Done()
		}
		return g.generate(ctx, s)
	})
	kept, carved := map[string][][]value.Value{}, carve.Calls{}
	for i := 0; i < len(g.units) && err == nil; i++ {
		maps.Copy(kept, g.units[i].Generated.Kept)
		maps.Copy(carved, g.units[i].Generated.Real)
		err = g.record(g.units[i])
	}
	if err == nil && len(kept) > 0 {
		err = env.JSON(p.Path(runs.KeptFile), kept) // for a replay
	}
	if err == nil && len(carved) > 0 {
		err = env.JSON(p.Path(runs.RealCallsFile), carved)
	}
	if err != nil {
		return err
	}
	g.manifest.Generated = stage.Now()
	_, err = env.WriteSandboxRecord(path.Dir(p.Path(runs.ManifestFile)))
	return errors.Join(err, env.JSON(p.Path(runs.CasesFile), g.tests), env.JSON(p.Path(runs.ManifestFile), g.manifest))
}

// record adds a unit's result to the package's, and prints its tests.
func (g *generation) record(s *searched) error {
	m, found := &g.manifest, s.Generated
	g.env.Sandbox.Add(found.Sandbox)
	g.tests, m.Tried = append(g.tests, found.Tests...), m.Tried+found.Tried
	m.Discarded, m.Crashes = append(m.Discarded, found.Discarded...), append(m.Crashes, found.Crashes...)
	m.Inexact, m.Starting = append(m.Inexact, found.Inexact...), append(m.Starting, found.Starting...)
	m.Routes = append(m.Routes, found.Routes...)
	if all, one := m.Comparison, s.Comparison; all != nil && one != nil {
		maps.Copy(all.Inputs, one.Inputs)
		all.Differences, all.Gaps = append(all.Differences, one.Differences...), append(all.Gaps, one.Gaps...)
		all.Unchanged = append(all.Unchanged, one.Unchanged...)
	}
	files, err := s.Print(found.Tests)
	for _, file := range files {
		entry := runs.TestFile{
			File: file.Path, Category: runs.CategoryUnit, Digest: runs.Digest(file.Content),
			Tests: append([]string{}, file.Tests...), Cut: []runs.Cut{},
		}
		if adapter.Serves(s.Unit) {
			entry.Category = runs.CategoryScenario
		}
		for _, test := range file.Tests {
			if cut, wasCut := found.Cuts[test]; wasCut {
				entry.Cut = append(entry.Cut, cut)
			}
		}
		m.Files = append(m.Files, entry)
		err = errors.Join(err, g.env.File(path.Join(g.pkg.Path(runs.TestsFolder), file.Path), file.Content))
	}
	return err
}
