package mutation

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Tests that noticed mutants run again with none on: twice, or more if one of their kills did not repeat.
const (
	leastControls = 2
	mostControls  = 12
	crowdControls = 4
)

// A check is tests that must pass with no mutant on, for some notices to stand.
type check struct {
	tests   []*test
	notices []notice
	blamed  bool // some notice blames these tests, and not only the last of them
}

// checks has each notice's culprit alone, where it passes alone. The tests that ran before it may have made it fail,
// which one run of them shows.
func (s *Suite) checks(notices []notice) map[string]*check {
	checks := map[string]*check{}
	add := func(n notice, tests []*test, blamed bool) {
		key := strings.Join(names(tests), "\n")
		if checks[key] == nil {
			checks[key] = &check{tests: tests}
		}
		c := checks[key]
		c.notices, c.blamed = append(c.notices, n), c.blamed || blamed
	}
	for _, n := range notices {
		if !slices.Contains(s.build.tests, n.by) {
			add(n, n.tests, true)
			continue
		}
		add(n, []*test{n.by}, true)
		if place := slices.Index(n.tests, n.by); place > 0 {
			add(n, n.tests[:place+1], false)
		}
	}
	return checks
}

func (c *check) repeats() int {
	if !c.blamed {
		return 1
	}
	if slices.ContainsFunc(c.tests, func(t *test) bool { return t.unsteady }) {
		return mostControls
	}
	return leastControls
}

// control returns the sites whose verdict it has shown not to be the mutant's doing.
func (s *Suite) control(ctx context.Context, notices []notice) (again []*Site, err error) {
	groups := s.checks(notices)
	var trials []adapter.Trial
	var owners []string
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		for range groups[key].repeats() {
			trials, owners = append(trials, s.build.trial(0, groups[key].tests...)), append(owners, key)
		}
	}
	repeated := s.toRepeat(notices)
	for _, n := range repeated {
		trials = append(trials, s.build.trial(n.site.Switch, n.tests...))
	}
	results, err := s.build.try(ctx, trials)
	if err != nil {
		return nil, err
	}
	for i, result := range results[:len(owners)] {
		group := groups[owners[i]]
		if Status(result) == runs.Survived || group == nil {
			continue
		}
		if s.build.reorders && len(group.tests) > 1 { // a test may leave state that only an earlier one minds
			s.build.reorders = false
			return s.sitesWith(func(v Verdict) bool { return v.Status != runs.Survived }), nil
		}
		if crowded, err := s.failsOnlyInACrowd(ctx, trials[i]); err != nil || crowded {
			s.build.alone = true
			return s.sitesWith(func(v Verdict) bool { return v.Status != runs.Survived }), err
		}
		if flaky := culprit(result, group.tests); flaky != nil {
			s.setAside(flaky)
		}
		for _, n := range group.notices {
			s.Result.Verdicts[n.site.ID] = Verdict{}
		}
		delete(groups, owners[i])
	}
	s.voidUnrepeated(repeated, results[len(owners):])
	return s.sitesWith(func(v Verdict) bool { return v.Status == "" || s.Result.SetAside[v.By] != "" }), nil
}

// failsOnlyInACrowd tells tests that hold something such as a fixed port from flaky ones.
func (s *Suite) failsOnlyInACrowd(ctx context.Context, trial adapter.Trial) (bool, error) {
	if trial.Alone {
		return false, nil
	}
	for _, trial.Alone = range []bool{true, false} {
		results, err := s.build.Try(ctx, slices.Repeat([]adapter.Trial{trial}, crowdControls))
		fails := slices.ContainsFunc(results, func(r adapter.TrialResult) bool { return Status(r) != runs.Survived })
		if err != nil || fails == trial.Alone {
			return false, err
		}
	}
	return true, nil
}

func (s *Suite) sitesWith(has func(Verdict) bool) (sites []*Site) {
	for _, id := range slices.Sorted(maps.Keys(s.Result.Verdicts)) {
		if has(s.Result.Verdicts[id]) {
			sites = append(sites, s.sites.ByID[id])
		}
	}
	return sites
}
