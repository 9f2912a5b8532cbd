package measure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/report"
)

func (m *measurement) measure(ctx context.Context, t *turn) (err error) {
	defer t.reached.set(nil)
	defer t.verdicts.set(nil)
	stored := m.work.Earlier.Suites[t.Name()]
	if stored != nil && m.env.Focus == nil && stored.Holds(m.env.Reuse.Head, t.Inputs()) && m.work.Sites.Fit(&stored.SuiteResult) {
		// An earlier suite may have stopped killing what this one was never asked about.
		if open, err := m.open(ctx, t, &stored.SuiteResult); err != nil || len(open) == 0 {
			t.result = stored
			t.verdicts.set(stored.Verdicts)
			return err
		}
	}
	t.result, err = m.compute(ctx, t)
	return err
}

// open waits for a suite's turn, and returns the mutants that it must judge.
func (m *measurement) open(ctx context.Context, t *turn, r *mutation.SuiteResult) ([]*mutation.Site, error) {
	earlier, err := t.wait(ctx, r.Reached)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.work.Verdicts.Open(r, earlier), err
}

// Of what a failing test said, this much is stored to tell its cause from.
const failureBytes = 16 << 10

// compute returns nil if the deadline left no time.
func (m *measurement) compute(ctx context.Context, t *turn) (_ *unit.Suite, err error) {
	ctx, sandboxes := stage.Tallied(ctx)
	defer func() { m.env.Sandbox.Add(sandboxes.Take()) }()
	var suite *mutation.Suite
	inTime, err := m.step(ctx, t, func(ctx context.Context) (err error) {
		m.env.Progress(t.Name() + ", its own tests")
		suite, err = mutation.Open(ctx, t.OwnSuite, m.work.Sites)
		return err
	})
	var open []*mutation.Site
	if err == nil && inTime {
		open, err = m.open(ctx, t, &suite.Result)
	}
	if err == nil && inTime {
		inTime, err = m.step(ctx, t, func(ctx context.Context) error { return m.judge(ctx, t, suite, open) })
	}
	if suite != nil {
		err = errors.Join(err, suite.Close())
	}
	if err != nil || !inTime {
		return nil, err
	}
	r := suite.Result
	result := &unit.Suite{SuiteResult: r, Sandbox: sandboxes.Take()}
	for _, failures := range []map[string]string{r.First.Failures, r.Again.Failures} {
		for name, said := range failures {
			failures[name] = unit.Shorten(said, failureBytes)
		}
	}
	result.Log = stage.Log(slices.Concat(r.First.Output, r.Again.Output), len(r.First.Failures)+len(r.First.Hung) > 0)
	// What did not build may do so another night, and costs little to try.
	if r.First.Unbuilt == "" && r.Fault == "" {
		result.Key = m.env.Key(t.Inputs(), r.Reads)
	}
	return result, nil
}

func (m *measurement) step(ctx context.Context, t *turn, work func(context.Context) error) (bool, error) {
	clock := m.clock
	if t.othersWait {
		clock = clock.BeforeOthers()
	}
	return m.env.InTime(ctx, clock, m.pkg, "measuring "+ownTestsOf(t), work)
}

// Of the budget that is left, a suite's trials may take this much.
const (
	trialsBeforeOthers = 0.5
	lastTrials         = 0.8
)

func (m *measurement) judge(ctx context.Context, t *turn, suite *mutation.Suite, open []*mutation.Site) error {
	end := m.trials.Share(lastTrials).End()
	if t.othersWait {
		end = m.trials.Share(trialsBeforeOthers).End()
	}
	m.env.Progress(t.Name() + ", " + report.Count(len(open), "mutant"))
	judged, err := suite.Judge(ctx, open, end)
	if err != nil {
		return err
	}
	if judged < len(open) {
		m.mu.Lock()
		m.work.Verdicts.Draw.StopAt(open[judged])
		m.mu.Unlock()
	}
	if t.verdicts.set(suite.Result.Verdicts); m.env.Focus != nil { // a few mutants cannot show that a test is needless
		return nil
	}
	started := time.Now()
	defer func() { t.relevance = time.Since(started) }()
	return suite.JudgeRelevance(ctx, end)
}

func ownTestsOf(t *turn) string { return "the repository's own tests of " + t.Name() }
