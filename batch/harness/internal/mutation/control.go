package mutation

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Tests that noticed mutants run again with none on: twice at once, and once more for every ten that they noticed.
// A flaky test earns more false kills the more mutants it faces.
const (
	leastControls     = 2
	mostControls      = 12
	noticesPerControl = 10
	crowdControls     = 4
)

// control returns the sites whose verdict it has shown not to be the mutant's doing.
func (s *Suite) control(ctx context.Context, notices []notice) (again []*Site, err error) {
	groups := map[string][]notice{}
	for _, n := range notices {
		key := strings.Join(names(n.tests), "\n")
		groups[key] = append(groups[key], n)
	}
	var trials []adapter.Trial
	var owners []string
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		for range min(leastControls+len(groups[key])/noticesPerControl, mostControls) {
			trials, owners = append(trials, s.build.trial(0, groups[key][0].tests...)), append(owners, key)
		}
	}
	results, err := s.build.try(ctx, trials)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		group := groups[owners[i]]
		if Status(result) == runs.Survived || group == nil {
			continue
		}
		if crowded, err := s.failsOnlyInACrowd(ctx, trials[i]); err != nil || crowded {
			s.build.alone = true
			return s.sitesWith(func(v Verdict) bool { return v.Status != runs.Survived }), err
		}
		if flaky := culprit(result, group[0].tests); flaky != nil {
			s.setAside(flaky)
		}
		for _, n := range group {
			s.Result.Verdicts[n.site.ID] = Verdict{}
		}
		delete(groups, owners[i])
	}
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
