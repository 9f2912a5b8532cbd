package harness_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestInputsThatMustBeBuilt(t *testing.T) {
	archive, err := os.ReadFile("testdata/objects.txtar")
	must(t, err)
	dir := gittest.New(t, string(archive))
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Keep: runs.KeepAll, Target: runs.TargetCode, Budget: runs.BudgetReduced})
	if warnings := report.Warnings(run); run.Status() != runs.Finished || len(warnings) > 0 {
		t.Fatalf("the run is %s: %s %q", run.Status(), run.Record.Error, warnings)
	}
	own := run.Packages[0]
	for _, unit := range own.Accounting.Units {
		// Third never returns.
		if unit.State != runs.Validated && unit.Symbol != "Third" {
			t.Errorf("%s is not validated: %s: %s", unit.Symbol, unit.Reason, unit.Evidence)
		}
	}
	reproducer := regexp.MustCompile(`^s, err := objects.NewStack\[string\]\(\d+\); if err != nil { panic\(err\) }; objects.Third\(s\)$`)
	if crashes := own.Manifest.Crashes; len(crashes) != 1 || !reproducer.MatchString(crashes[0].Reproducer) {
		t.Errorf("the crashes are %+v", crashes)
	}
	gittest.Git(t, dir, "apply", filepath.Join(run.Dir, own.Path(runs.PatchFile)))
	for _, args := range [][]string{{"vet", "."}, {"test", "-count=5", "-shuffle=on", "."}} {
		if out, err := goIn(t, dir, args...); err != nil {
			t.Errorf("go %v: %v\n%s\n%s", args, err, out, own.Patch)
		}
	}
}
