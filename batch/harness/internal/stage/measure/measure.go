// Package measure tries the repository's own tests against every mutant. Generation then aims at those that they miss.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

const (
	// share is of the time that is left. Generating and scoring tests need the rest.
	share = 0.4
	// Past this time for a package's trials, or its share of the deadline, the mutants are a sample.
	budget = 30 * time.Minute
	// reducedSites is about how many mutants are judged under a reduced budget.
	reducedSites = 2000
)

// Run measures the suites of each first-party package.
func Run(ctx context.Context, env *stage.Env) error {
	clock := env.Clock.Share(share)
	packages := slices.DeleteFunc(env.OwnFirst(), func(p *runs.Package) bool { return !p.FirstParty() || p.API == nil })
	for i, p := range packages {
		m := &measurement{env: env, pkg: p, clock: clock}
		if i+1 < len(packages) {
			m.clock = clock.BeforeOthers()
		}
		if err := m.perform(ctx); err != nil {
			return fmt.Errorf("%s: %w", p.Package, err)
		}
	}
	return nil
}

type measurement struct {
	env     *stage.Env
	pkg     *runs.Package
	clock   stage.Clock
	work    *stage.Work
	turns   []*turn
	trials  stage.Clock // when the budget for trials ends
	origin  runs.Origin // of the draw
	started time.Time
	mu      sync.Mutex // for the draw
}

func (m *measurement) perform(ctx context.Context) error {
	m.started = time.Now()
	component, err := m.env.Project.Component(ctx, m.pkg.Item)
	if err != nil {
		return err
	}
	if m.work, err = m.env.WorkOn(ctx, m.pkg, component); err != nil {
		return err
	}
	m.work.Verdicts = mutation.NewVerdicts(m.work.Sites, m.draw())
	suites, err := m.affected(ctx, component.Suites)
	if err != nil {
		return err
	}
	m.plan(suites)
	// More than the workers, since a suite that is built may wait for its trials' turn.
	if err := stage.Each(ctx, 2*m.env.Workers-1, m.turns, m.measure); err != nil {
		return err
	}
	for _, t := range m.turns {
		m.add(t)
	}
	m.work.Verdicts.Add(&mutation.SuiteResult{Doubt: mutation.DoubtElsewhere}, component.TestedElsewhere)
	m.work.Own.Unmeasured = slices.Clone(component.TestedElsewhere)
	m.work.Verdicts.Conclude()
	if chance := m.work.Verdicts.Draw.Chance; chance < 1 {
		m.work.Now.Sample = &unit.Sample{Key: m.env.Key(adapter.Inputs{}, nil), Chance: chance}
		m.work.Now.Sample.Origin = m.origin
	}
	m.noteBaseline(component.LeftOut)
	return errors.Join(m.judgeFailures(ctx), m.writeRuns())
}

// affected leaves out, in a check, the suites for which the two commits are alike.
func (m *measurement) affected(ctx context.Context, suites []adapter.OwnSuite) ([]adapter.OwnSuite, error) {
	focus := m.env.Focus
	if focus == nil {
		return suites, nil
	}
	base, err := m.env.BaseOf(ctx, m.pkg)
	return slices.DeleteFunc(slices.Clone(suites), func(suite adapter.OwnSuite) bool {
		older, night := base.Suite(suite.Name()), m.work.Earlier.Suites[suite.Name()]
		// Only a night knows which files a suite opens as it runs.
		if older == nil || night == nil && (focus.TestData || len(focus.Others) > 0) {
			return false
		}
		reads := cmp.Or(night, &unit.Suite{}).Key.Reads
		return m.env.Reuse.Head.Digest(suite.Inputs(), reads) == m.env.Base.Tree.Digest(older.Inputs(), reads)
	}), err
}

// draw repeats that of a replayed run, or that of the reused verdicts, so that those are the ones which are needed.
func (m *measurement) draw() *mutation.Draw {
	sites, chance := m.work.Sites.All, 1.0
	if m.origin = m.env.Reuse.Origin; m.pkg.Facts.Risk.Budget.Level != runs.BudgetFull {
		chance = min(1, reducedSites/float64(len(sites)))
	}
	if earlier := m.work.Earlier.Sample; earlier != nil && m.env.Focus == nil && earlier.Holds(m.env.Reuse.Head, adapter.Inputs{}) {
		m.origin, chance = earlier.Origin, min(chance, earlier.Chance)
	}
	if was := m.env.ReplayedPackage(m.pkg); was == nil || was.Mutation == nil || was.Mutation.Strength == nil {
		m.trials = m.clock.AtMost(budget)
	} else if sample := was.Mutation.Strength.Sample; sample != nil {
		m.origin.Seed, chance = sample.Seed, sample.Chance
	}
	s, err := seed.Parse(m.origin.Seed)
	if err != nil {
		s, m.origin = m.env.Seed, m.env.Reuse.Origin
	}
	return mutation.NewDraw(s, chance, sites)
}

// plan puts the suites that reach least first. They are nearest to the code, and leave the fewest mutants to the others.
func (m *measurement) plan(suites []adapter.OwnSuite) {
	for _, suite := range suites {
		m.turns = append(m.turns, newTurn(suite))
	}
	slices.SortFunc(m.turns, func(a, b *turn) int {
		return cmp.Or(len(a.reaches)-len(b.reaches), strings.Compare(a.Name(), b.Name()))
	})
	for i, t := range m.turns {
		for _, earlier := range m.turns[:i] {
			if overlap(earlier.reaches, t.reaches) {
				t.after = append(t.after, earlier)
			}
		}
		t.othersWait = i+1 < len(m.turns)
	}
}

func (m *measurement) add(t *turn) {
	if t.result == nil {
		m.work.Verdicts.Add(&mutation.SuiteResult{Doubt: mutation.DoubtLate}, t.reaches)
		return
	}
	m.work.Now.Suites[t.Name()] = t.result
	m.work.Verdicts.Add(&t.result.SuiteResult, t.reaches)
}
