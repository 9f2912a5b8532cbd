package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A repository's suite can take minutes, and each surviving mutant would pay that in full.
const (
	quickTests  = 2 * time.Second // what every mutant faces
	slowMutants = 40              // how many of a unit's survivors face the rest
)

// scoreBaseline runs the repository's own tests against the mutants, and says in what ways it did not do so whole.
func (e *execution) scoreBaseline(ctx context.Context, u *testedUnit, targets []*target, m *runs.Mutation) (notes []string, err error) {
	if !e.pkg.FirstParty() {
		return nil, nil
	}
	if u.ownBroken {
		return []string{"it does not compile"}, nil
	}
	started := time.Now()
	b := u.own
	if b == nil {
		if b, err = newBench(ctx, u, adapter.Selection{Own: true}, nil); err != nil {
			return nil, err
		}
	}
	unknown, err := b.trySuite(ctx, targets)
	if err != nil {
		return nil, err
	}
	m.Baseline.Status, u.own = runs.Ran, b
	m.Baseline.Seconds += stage.Seconds(time.Since(started))
	if m.Baseline.Exercised == nil {
		m.Baseline.Exercised = map[string][]string{}
	}
	for _, trace := range b.traces {
		if slices.ContainsFunc(targets, func(t *target) bool { return t.BaselineKilledBy == trace.Test }) {
			m.Baseline.Exercised[trace.Test] = e.behavioursIn(trace)
		}
	}
	if len(b.failing) > 0 {
		notes = append(notes, fmt.Sprintf("it counts without %s that did not pass alone in the sandbox, such as %s", report.Count(len(b.failing), "test"), b.failing[0]))
	}
	if unknown > 0 {
		notes = append(notes, fmt.Sprintf("its slow tests were not run against %s that its quick tests missed, so its score may be too high", report.Count(unknown, "mutant")))
	}
	return notes, nil
}

// trySuite asks only whether the covering tests notice each mutant. It returns how many it left unknown.
func (b *bench) trySuite(ctx context.Context, targets []*target) (int, error) {
	quick, slow := map[*target][]*adapter.Trace{}, map[*target][]*adapter.Trace{}
	for _, t := range targets {
		quick[t], slow[t] = b.splitBySpeed(b.covering[t.Switch])
	}
	if err := b.tryTogether(ctx, targets, quick); err != nil {
		return 0, err
	}
	var open []*target
	for _, t := range targets {
		if t.BaselineStatus == runs.Survived && len(slow[t]) > 0 {
			t.BaselineStatus, open = "", append(open, t)
		}
	}
	// Those that the generated tests killed go first, since they decide what is offered.
	slices.SortStableFunc(open, func(a, b *target) int { return min(len(b.KilledBy), 1) - min(len(a.KilledBy), 1) })
	tried := open[:min(len(open), slowMutants)]
	return len(open) - len(tried), b.tryTogether(ctx, tried, slow)
}

func (b *bench) splitBySpeed(covering []*adapter.Trace) (quick, slow []*adapter.Trace) {
	covering = slices.SortedStableFunc(slices.Values(covering), func(a, b *adapter.Trace) int { return cmp.Compare(a.Duration, b.Duration) })
	var total time.Duration
	for i, trace := range covering {
		// Each duration includes starting a process, which tests that run together pay once.
		if total += trace.Duration - b.startUp; total > quickTests {
			return covering[:i], covering[i:]
		}
	}
	return covering, nil
}

// tryTogether runs each target's tests in one process, up to the first that fails.
func (b *bench) tryTogether(ctx context.Context, targets []*target, tests map[*target][]*adapter.Trace) error {
	var trials []adapter.Trial
	for _, t := range targets {
		if len(tests[t]) > 0 {
			trials = append(trials, trial(t.Switch, tests[t]...))
		}
	}
	results, err := b.build.Try(ctx, trials)
	if err != nil {
		return err
	}
	for _, t := range targets {
		t.BaselineStatus = runs.Survived
		if len(tests[t]) > 0 {
			if t.BaselineStatus = Status(results[0]); t.BaselineStatus == runs.Killed {
				t.BaselineKilledBy = results[0].FailedIn
			}
			results = results[1:]
		}
	}
	return nil
}
