package harness_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

// TestEveryAdapterKeepsTheContract asks the same of each language. A new adapter adds its twin to the fixture.
func TestEveryAdapterKeepsTheContract(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	archive, err := os.ReadFile("testdata/contract.txtar")
	must(t, err)
	dir := gittest.New(t, string(archive))
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	if warnings := report.Warnings(run); run.Status() != runs.Finished || len(warnings) > 0 || run.Record.Ecosystem != "go, python" || len(run.Packages) != 2 {
		t.Fatalf("the run of %s is %s: %s %q", run.Record.Ecosystem, run.Status(), run.Record.Error, warnings)
	}
	for _, goal := range report.Assess(run, evidence.Verify(run, nil)).Goals {
		if goal.Verdict == runs.NotMet {
			t.Errorf("%s is not met: %s", goal.ID, goal.Measurement)
		}
	}
	for _, own := range run.Packages {
		gittest.Git(t, dir, "apply", "--whitespace=error", filepath.Join(run.Dir, own.Path(runs.PatchFile)))
		t.Run(own.PURL, func(t *testing.T) { checkContract(t, dir, own) })
	}
	t.Run("a replay in a container", func(t *testing.T) {
		sandboxtest.StartEngine(t)
		replayed, err := newHarnessOn(t, "container").Replay(t.Context(), run, dir, t.TempDir(), nil)
		must(t, err)
		if len(replayed.Packages) != 2 || replayed.Status() != runs.Finished {
			t.Fatalf("the replay is %s: %s", replayed.Status(), replayed.Record.Error)
		}
		for i, own := range run.Packages {
			again := replayed.Packages[i]
			if again.Results.Target.Class != "container" || !bytes.Equal(own.Patch, again.Patch) ||
				fmt.Sprint(own.Mutation.Mutants, own.Manifest.Crashes) != fmt.Sprint(again.Mutation.Mutants, again.Manifest.Crashes) {
				t.Errorf("%s differs in a %s:\n%s\n%s", own.PURL, again.Results.Target.Class, own.Patch, again.Patch)
			}
		}
	})
}

func checkContract(t *testing.T, patched string, own *runs.Package) {
	named := func(symbol string) string { return strings.ToLower(strings.TrimPrefix(symbol, "m.")) }
	if c := own.Accounting.Counts; c.Units != 4 || c.Validated != 4 || *own.Mutation.MergedScore <= *own.Mutation.BaselineScore {
		t.Errorf("%+v, and no gain over a baseline of %v", own.Accounting.Units, *own.Mutation.BaselineScore)
	}
	for _, test := range own.Triage.Tests {
		result := own.Result(test.Name)
		if offered := test.Action == runs.ActionAccept; offered == (named(result.Symbol) == "twice") || (result.Negative > 0) != (named(result.Symbol) == "clamp") {
			t.Errorf("%+v, with %d negative cases", test, result.Negative)
		}
	}
	var crashes []string
	for _, crash := range own.Manifest.Crashes {
		crashes = append(crashes, crash.Kind+" "+strings.NewReplacer("nil", "", "[]", "").Replace(named(crash.Reproducer)))
	}
	if want := []string{"fault last()", "hang halvings(0)"}; !slices.Equal(crashes, want) {
		t.Errorf("crashes %q, want %q", crashes, want)
	}
	if coverage := own.Results.Coverage; *coverage.Baseline != 1 || *coverage.Merged != coverage.Statements {
		t.Errorf("%d and then %d of %d statements", *coverage.Baseline, *coverage.Merged, coverage.Statements)
	}
	tried := map[string]bool{}
	for _, mutant := range own.Mutation.Mutants {
		if kind := mutant.Operator + mutant.Status; !tried[kind] && named(mutant.Function) == "clamp" {
			tried[kind] = true
			checkByEditing(t, patched, own, mutant)
		}
	}
	if len(tried) < 5 {
		t.Errorf("only these kinds of mutant were edited in: %v", tried)
	}
}
