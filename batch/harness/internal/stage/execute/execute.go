// Package execute is stage 4: sealed runs of the generated tests, and their score by mutation.
package execute

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// unitsShare is of the time that a package has left. The rest is for running its tests beside the repository's.
const unitsShare = 0.75

// Run runs each package's tests twice, against mutants, and beside the repository's own. Own code comes first.
func Run(ctx context.Context, env *stage.Env) error {
	return env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		work, err := env.WorkOn(ctx, p, component)
		if err != nil {
			return err
		}
		e := &execution{env: env, pkg: p, component: component, work: work, clock: env.Clock, results: newResults()}
		packages := env.OwnFirst()
		if slices.ContainsFunc(packages[slices.Index(packages, p)+1:], func(next *runs.Package) bool {
			return next.FirstParty() == p.FirstParty() && next.Manifest != nil && len(next.Manifest.Files) > 0
		}) {
			e.clock = e.clock.BeforeOthers()
		}
		return e.perform(ctx)
	})
}

// An execution is the runs of one set of generated tests: the built-in generator's, or a model's.
type execution struct {
	env       *stage.Env
	pkg       *runs.Package
	component adapter.Component
	work      *stage.Work
	clock     stage.Clock
	units     []*testedUnit
	hosts     []*host
	results   runs.Results
	folder    string // where a model's passes are recorded
}

type testedUnit struct {
	adapter.Unit
	*unit.Result
	files  []adapter.File // once they have been built, those that compile
	sites  []*mutation.Site
	onBase func(base adapter.Component, older adapter.Unit) ([]adapter.File, error)
	beside []adapter.File // for a model's tests, the built-in ones
	late   bool           // the deadline has cost it its tests
}

func newResults() runs.Results {
	return runs.Results{
		Runs: map[string]runs.RunSummary{}, Tests: []runs.TestResult{},
		Counts: runs.Counts{Roles: runs.CVERoles{Direction: "none"}},
	}
}

func (e *execution) perform(ctx context.Context) error {
	fresh, err := e.takeUnits()
	if err == nil {
		err = e.runUnits(ctx, fresh)
	}
	if err == nil {
		err = e.runMerged(ctx, e.work.Earlier.Merged)
	}
	if err == nil {
		err = errors.Join(e.store(), e.writePasses())
	}
	if err != nil {
		return err
	}
	e.judge()
	m := e.score()
	// The tests are settled, and what follows can only add to them.
	if err := e.consultModel(ctx, m); err != nil {
		return err
	}
	tally(m)
	e.addOwnTests(m)
	if slices.ContainsFunc(e.units, func(u *testedUnit) bool { return u.late }) {
		err = e.env.JSON(e.pkg.Path(runs.ManifestFile), e.pkg.Manifest)
	}
	_, recordErr := e.env.WriteSandboxRecord(path.Dir(e.pkg.Path(runs.ResultsFile)))
	e.results.Generated = stage.Now()
	return errors.Join(err, recordErr,
		e.env.JSON(e.pkg.Path(runs.ResultsFile), e.results),
		e.env.JSON(e.pkg.Path(runs.MutationFile), m),
		e.env.JSON(e.pkg.Path(runs.RelevanceFile), e.relevance(m)),
	)
}

// takeUnits prints the tests that generation kept, and returns the units whose tests have yet to run.
func (e *execution) takeUnits() (fresh []*testedUnit, err error) {
	for _, u := range e.component.Units {
		result := e.work.Now.Units[u.Name()]
		if result == nil {
			continue
		}
		t := &testedUnit{Unit: u, Result: result, sites: e.work.SitesOf(u)}
		if t.files, err = u.Print(result.Generated.Tests); err != nil {
			return nil, err
		}
		if t.onBase = e.sharedWithBase(t); !e.env.Reused(result.Key) && len(t.files) > 0 {
			fresh = append(fresh, t)
		}
		e.units = append(e.units, t)
	}
	return fresh, nil
}

func (e *execution) runUnits(ctx context.Context, units []*testedUnit) error {
	turns := stage.Turns{Env: e.env, Clock: e.clock, Waiting: len(units), Share: unitsShare}
	return stage.Each(ctx, e.env.Workers, units, func(ctx context.Context, u *testedUnit) error {
		inTime, err := turns.Take(ctx, e.pkg, "running the tests of "+u.Name(), func(ctx context.Context) error {
			return e.runUnit(ctx, u)
		})
		u.late = !inTime
		return err
	})
}

// tested leaves out a unit that is late, since a part of the steps proves nothing of its tests.
func (e *execution) tested() []*testedUnit {
	return slices.DeleteFunc(slices.Clone(e.units), func(u *testedUnit) bool { return u.late })
}

// writePasses records each kind of run over all units.
func (e *execution) writePasses() (err error) {
	passes := map[string][]unit.Pass{}
	var scoring []*runs.SandboxRecord
	for _, u := range e.units {
		ran := u.Executed
		if u.late {
			e.env.Sandbox.Add(stage.JoinRecords(ran.Head.Sandbox, ran.Again.Sandbox, ran.Base.Sandbox, ran.ScoreSandbox))
			continue
		}
		for label, pass := range map[string]unit.Pass{runs.RunHead: ran.Head, runs.RunAgain: ran.Again, runs.RunBase: ran.Base} {
			passes[label] = append(passes[label], pass)
		}
		scoring, e.results.Gaps = append(scoring, ran.ScoreSandbox), slices.Concat(e.results.Gaps, u.Generated.Gaps, ran.Gaps)
	}
	for _, h := range e.hosts {
		passes[runs.RunMerged], e.results.Gaps = append(passes[runs.RunMerged], h.Pass), append(e.results.Gaps, h.Gaps...)
	}
	for _, label := range slices.Sorted(maps.Keys(passes)) {
		record, writeErr := e.env.WritePass(e.pkg, path.Join(e.folder, label), passes[label])
		if err = errors.Join(err, writeErr); record == nil {
			continue
		}
		e.results.Runs[path.Join(e.folder, label)] = runs.RunSummary{Seconds: record.Seconds, TimedOut: record.TimedOut}
		if label == runs.RunHead {
			e.results.Target = runs.Target{
				Class: record.Backend, Identity: record.Version, ImageDigest: record.ImageDigest, Isolation: record.Isolation,
			}
		}
	}
	if record := stage.JoinRecords(scoring...); record != nil {
		folder := path.Join(path.Dir(e.pkg.Path(runs.ResultsFile)), e.folder, path.Base(path.Dir(e.pkg.Path(runs.MutationFile))))
		err = errors.Join(err, e.env.JSON(path.Join(folder, runs.SandboxName), record))
	}
	return err
}
