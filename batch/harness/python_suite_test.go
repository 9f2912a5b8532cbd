package harness_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func useDjango(t *testing.T) {
	wheels := testCache() + "/django"
	must(t, cache.Once(t.Context(), wheels, func(staged string) error {
		return exec.CommandContext(t.Context(), "python3", "-m", "pip", "download", "--dest", staged, "django").Run()
	}))
	must(t, os.CopyFS(usePackages(t), os.DirFS(wheels)))
}

func TestAPythonSuiteRunsAsItsTeamRunsIt(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	must(t, os.MkdirAll(testCache(), 0o700))
	useDjango(t)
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
