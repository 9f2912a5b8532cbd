package mutation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	// A test that takes longer faces only the mutants that the quicker ones leave.
	slowTest = 300 * time.Millisecond
	// Each repeat trusts some test less, or has the trials run one at a time.
	mostRepeats = 8
	// The fewest mutants that are tried before the budget is looked at again.
	smallestBatch = 10
)

// Judge gives verdicts on sites, in their order, until the budget ends. It returns how many got one.
// A zero time sets no end.
func (s *Suite) Judge(ctx context.Context, sites []*Site, end time.Time) (judged int, err error) {
	for s.build != nil && judged < len(sites) {
		batch := sites[judged:]
		if !end.IsZero() {
			if judged > 0 && time.Now().After(end) {
				return judged, nil
			}
			batch = s.fitting(batch, time.Until(end))
		}
		if err := s.giveUp(s.judge(ctx, batch)); err != nil {
			return judged, err
		}
		judged += len(batch)
	}
	return len(sites), nil
}

// fitting returns the first sites whose trials would fit in some time, even if no test killed any of them.
func (s *Suite) fitting(sites []*Site, left time.Duration) []*Site {
	for i, site := range sites {
		for _, tests := range s.rounds(site) {
			left -= s.build.duration(tests...)
		}
		if left < 0 && i >= smallestBatch {
			return sites[:i]
		}
	}
	return sites
}

func (s *Suite) judge(ctx context.Context, sites []*Site) error {
	for repeat := 0; len(sites) > 0; repeat++ {
		if repeat == mostRepeats {
			for _, site := range sites {
				s.Result.Verdicts[site.ID] = Verdict{}
			}
			break
		}
		noticedBy, err := s.tryRounds(ctx, sites)
		if err != nil {
			return err
		}
		if sites, err = s.control(ctx, noticedBy); err != nil {
			return err
		}
	}
	return nil
}

// rounds orders the tests that a mutant faces, until a round notices it: the one that does least, since that
// kills most mutants at the lowest cost; then the quick ones; then the rest.
func (s *Suite) rounds(site *Site) (rounds [][]*test) {
	steady := func(tests []*test) []*test {
		return slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return slices.Contains(s.unrepeated[site], t) })
	}
	covering := steady(s.build.covering[site.Switch])
	isSlow := func(t *test) bool { return t.Duration-s.build.startUp > slowTest }
	quick := slices.DeleteFunc(slices.Clone(covering), isSlow)
	if len(quick) > 0 {
		first := slices.MinFunc(quick, func(a, b *test) int { return cmp.Compare(a.Steps, b.Steps) })
		if rounds = append(rounds, []*test{first}); len(quick) > 1 {
			rounds = append(rounds, slices.DeleteFunc(slices.Clone(quick), func(t *test) bool { return t == first }))
		}
	}
	last := slices.DeleteFunc(slices.Clone(covering), func(t *test) bool { return !isSlow(t) })
	if s.needsAll[site.Switch] && len(s.every) > len(quick) {
		last = steady(s.every)
	} else if s.build.reorders {
		rounds, last = nil, slices.Concat(append(rounds, last)...)
	}
	if len(last) > 0 {
		rounds = append(rounds, last)
	}
	return rounds
}

// A notice is a trial that did not pass.
type notice struct {
	site  *Site
	tests []*test
	by    *test // nil if that is not known
}

func (s *Suite) tryRounds(ctx context.Context, sites []*Site) (notices []notice, err error) {
	rounds := map[*Site][][]*test{}
	for _, site := range sites {
		rounds[site], s.Result.Verdicts[site.ID] = s.rounds(site), Verdict{Status: runs.Survived}
	}
	for try := s.build.tryChecked; ; try = s.build.try {
		sites = slices.DeleteFunc(slices.Clone(sites), func(site *Site) bool { return len(rounds[site]) == 0 })
		if len(sites) == 0 {
			return notices, nil
		}
		var trials []adapter.Trial
		for _, site := range sites {
			trials = append(trials, s.build.trial(site.Switch, rounds[site][0]...))
		}
		results, err := try(ctx, trials)
		if err != nil {
			return nil, err
		}
		for i, site := range sites {
			tests := rounds[site][0]
			if rounds[site] = rounds[site][1:]; Status(results[i]) != runs.Survived {
				rounds[site], notices = nil, append(notices, notice{site, tests, culprit(results[i], tests)})
				s.Result.Verdicts[site.ID] = s.verdict(results[i], tests)
			}
		}
	}
}

func (s *Suite) verdict(result adapter.TrialResult, tests []*test) Verdict {
	verdict := Verdict{Status: Status(result)}
	if killer := culprit(result, tests); killer != nil && verdict.Status == runs.Killed {
		if verdict.By = killer.name; s.Result.Killers[killer.name] == nil {
			s.Result.Killers[killer.name] = sortedSet(killer.Functions)
		}
	}
	return verdict
}

// culprit is the test in which a trial failed, or nil if that is not known.
func culprit(result adapter.TrialResult, tests []*test) *test {
	if len(tests) == 1 {
		return tests[0]
	}
	if i := slices.IndexFunc(tests, func(t *test) bool { return t.name == result.FailedIn }); i >= 0 {
		return tests[i]
	}
	return nil
}
