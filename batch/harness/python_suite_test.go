package harness_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestAPythonSuiteRunsAsItsTeamRunsIt(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	useFramework(t, "django", "djangorestframework")
	h := newHarness(t)
	for name, want := range map[string]struct {
		sites, own, gain, unknown int
		functions                 []string
		failure                   string
	}{
		"settings": {sites: 12, own: 12},
		"hidden":   {sites: 15, own: 14, unknown: 1, functions: []string{"tolls.length[list]", "tolls.length[float]"}},
		"unittest": {sites: 4, own: 3, gain: 1},
		"rows":     {sites: 4, own: 1, unknown: 3},
		"django":   {sites: 3, own: 3},
		"unable":   {sites: 3, unknown: 3, failure: "only_in_our_ci"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := runOn(t, h, repositoryFrom(t, "testdata/python_suite/"+name+".txtar"), seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
			if run.Status() != runs.Finished {
				t.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
			}
			m := run.Packages[0].Mutation
			if s := m.Strength; s.Sites != want.sites || s.Own != want.own || s.WithPatch != want.own+want.gain ||
				s.Unknown != want.unknown || !strings.Contains(m.Baseline.Reason, want.failure) {
				t.Errorf("the strength is %+v and the baseline %+v", s, m.Baseline)
			}
			all := slices.Concat(m.Mutants, m.Others)
			for _, function := range want.functions {
				if !slices.ContainsFunc(all, func(m runs.Mutant) bool { return m.Function == function }) {
					t.Errorf("no mutant is credited to %s", function)
				}
			}
		})
	}
}
