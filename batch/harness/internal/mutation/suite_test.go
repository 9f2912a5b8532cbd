package mutation

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// A scriptedTest behaves as no real test can be made to on demand, such as failing on its third run.
type scriptedTest struct {
	name            string
	executes, kills []int
	failsOnRun      int    // counted from 1 over its trials
	failsOnce       bool   // in its first trial
	needs           string // a test that must have run before it in the process
	needsQuiet      bool   // it fails beside another trial
	takes           time.Duration
	trials          int
}

type scriptedSuite struct {
	adapter.OwnSuite
	tests []*scriptedTest
}

func (s scriptedSuite) Name() string                                        { return "suite" }
func (s scriptedSuite) Reads() []string                                     { return nil }
func (s scriptedSuite) Close() error                                        { return nil }
func (s scriptedSuite) Instrument(context.Context) (adapter.Mutated, error) { return s, nil }

func (s scriptedSuite) Run(context.Context, adapter.RunOptions) (adapter.SuiteRun, error) {
	run := adapter.SuiteRun{Outcomes: map[string]runs.Outcome{}, Ended: true}
	for _, t := range s.tests {
		run.Listed, run.Outcomes[t.name] = append(run.Listed, t.name), runs.Pass
	}
	return run, nil
}

func (s scriptedSuite) named(names []string) []*scriptedTest {
	return slices.DeleteFunc(slices.Clone(s.tests), func(t *scriptedTest) bool { return !slices.Contains(names, t.name) })
}

func (s scriptedSuite) Trace(_ context.Context, groups [][]string, _ time.Duration) (traces []adapter.Trace, _ error) {
	for _, group := range groups {
		trace := adapter.Trace{Outcome: runs.Pass}
		for _, t := range s.named(group) {
			if t.needs != "" && !slices.Contains(group, t.needs) {
				trace.Outcome = runs.Fail
				break
			}
			trace.Switches, trace.Duration = append(trace.Switches, t.executes...), trace.Duration+t.takes
		}
		traces = append(traces, trace)
	}
	return traces, nil
}

func (s scriptedSuite) Try(_ context.Context, trials []adapter.Trial) (results []adapter.TrialResult, _ error) {
	for _, trial := range trials {
		result := adapter.TrialResult{Started: true}
		for _, t := range s.named(trial.Tests) {
			t.trials++
			if trial.Switch == adapter.ForcedFailure || slices.Contains(t.kills, trial.Switch) || t.needsQuiet && !trial.Alone ||
				t.failsOnce && t.trials == 1 ||
				t.failsOnRun > 0 && t.trials%t.failsOnRun == 0 || t.needs != "" && !slices.Contains(trial.Tests, t.needs) {
				result.Failed, result.FailedIn = true, t.name
				break
			}
		}
		results = append(results, result)
	}
	return results, nil
}

func numberedSites(n int) *Sites {
	sites, _ := List(nil)
	var mutants adapter.Mutants
	for i := range n {
		mutants.Switchable = append(mutants.Switchable, adapter.Mutant{Switch: i + 1, Mutant: runs.Mutant{Line: i}})
	}
	sites.add("unit", mutants)
	return sites
}

func measure(t *testing.T, n int, end time.Time, tests ...*scriptedTest) (*Verdicts, SuiteResult) {
	t.Helper()
	sites := numberedSites(n)
	verdicts := NewVerdicts(sites, NewDraw(seedtest.Seed(t), 1, sites.All))
	suite, err := Open(t.Context(), scriptedSuite{tests: tests}, sites)
	if err != nil {
		t.Fatal(err)
	}
	open := verdicts.Open(&suite.Result, nil)
	judged, err := suite.Judge(t.Context(), open, end)
	if err != nil || suite.Close() != nil {
		t.Fatal(err)
	}
	if judged < len(open) {
		verdicts.Draw.StopAt(open[judged])
	}
	verdicts.Add(&suite.Result, []string{"unit"})
	verdicts.Conclude()
	return verdicts, suite.Result
}

func TestVerdictsAreOnlyWhatTestsHaveShown(t *testing.T) {
	const killed, alive, unknown = runs.Killed, runs.Survived, ""
	all := []int{1, 2, 3}
	for name, c := range map[string]struct {
		tests []*scriptedTest
		want  []string
		aside []string
	}{
		"any test may kill, and what none reaches is alive": {
			[]*scriptedTest{{name: "a", executes: all, kills: []int{1}}, {name: "b", executes: all, kills: []int{2}, takes: time.Minute}},
			[]string{killed, killed, alive, alive}, nil,
		},
		"a flaky test's kills are void": {
			[]*scriptedTest{{name: "flaky", executes: all, failsOnRun: 2}, {name: "b", executes: all, kills: []int{2}}},
			[]string{unknown, killed, unknown, alive}, []string{"flaky"},
		},
		"a kill that does not repeat is void, though no control fails": {
			[]*scriptedTest{{name: "rare", executes: []int{1}, failsOnce: true}, {name: "b", executes: []int{2}, kills: []int{2}}},
			[]string{unknown, killed, alive, alive}, nil,
		},
		"a test that needs another runs after it": {
			[]*scriptedTest{{name: "a", executes: []int{1}}, {name: "b", executes: all, kills: []int{1, 2}, needs: "a"}},
			[]string{killed, killed, alive, alive}, nil,
		},
		"a test that holds a port runs alone": {
			[]*scriptedTest{{name: "a", executes: all, kills: []int{3}, needsQuiet: true}},
			[]string{alive, alive, killed, alive}, nil,
		},
	} {
		verdicts, result := measure(t, 4, time.Time{}, c.tests...)
		var got []string
		for _, site := range verdicts.sites.All {
			got = append(got, site.BaselineStatus)
		}
		if aside := slices.Sorted(maps.Keys(result.SetAside)); !slices.Equal(got, c.want) || !slices.Equal(aside, c.aside) {
			t.Errorf("%s: %q with %q set aside", name, got, aside)
		}
	}
}

func TestPastTheBudgetTheMutantsAreASampleWithAMargin(t *testing.T) {
	slow := &scriptedTest{name: "slow", takes: time.Minute}
	for i := range 500 {
		if slow.executes = append(slow.executes, i+1); i%2 == 0 {
			slow.kills = append(slow.kills, i+1)
		}
	}
	verdicts, result := measure(t, 1000, time.Now().Add(-time.Second), slow)
	s := verdicts.Strength(nil)
	if s.Sample == nil || s.Sample.Of != 1000 || len(result.Verdicts) != smallestBatch || s.Sites-s.Unreached != smallestBatch || s.Unknown > 0 {
		t.Fatalf("%d verdicts give %+v", len(result.Verdicts), s)
	}
	// Tables give 9.8% for 100 of very many, and less where the sample is a large part.
	if wide, narrow := margin(100, 1e9), margin(900, 1000); wide != 0.098 || narrow != 0.0104 || s.Sample.Margin != margin(s.Sites, 1000) {
		t.Errorf("margins of %v, %v and %v", wide, narrow, s.Sample.Margin)
	}
}

func TestAnIDSurvivesEditsOutsideItsFunction(t *testing.T) {
	idsOf := func(mutants ...runs.Mutant) (ids []string) {
		sites, _ := List(nil)
		sites.add("unit", adapter.Mutants{SetAside: mutants})
		for _, site := range sites.All {
			ids = append(ids, site.ID)
		}
		return ids
	}
	at := func(function string, line int) runs.Mutant {
		return runs.Mutant{Function: function, Line: line, Operator: "x"}
	}
	before, after := idsOf(at("F", 1), at("F", 2)), idsOf(at("New", 1), at("F", 8), at("F", 9))
	if !slices.Equal(before, after[1:]) || len(sortedSet(after)) != 3 {
		t.Errorf("%q became %q", before, after)
	}
}

func TestGeneratedTestsFaceTheLivingMutantsFirst(t *testing.T) {
	sites, s := numberedSites(100).All, seedtest.Seed(t)
	for _, site := range sites[:80] {
		site.BaselineStatus = runs.Killed
	}
	first, second := byTurns(s.Stream("a"), slices.Clone(sites), 10), byTurns(s.Stream("a"), slices.Clone(sites), 10)
	ordered := slices.IsSortedFunc(first, func(a, b *Site) int { return a.Switch - b.Switch })
	if len(first) != 10 || !slices.Equal(first, second) || !ordered || slices.ContainsFunc(first, (*Site).Noticed) {
		t.Errorf("samples of %d and %d, ordered %v", len(first), len(second), ordered)
	}
}
