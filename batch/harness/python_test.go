package harness_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestARunOnAPythonApplication(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	dir := repositoryFrom(t, "testdata/python.txtar")
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Keep: runs.KeepAll, Budget: runs.BudgetReduced})
	if run.Status() != runs.Finished || run.Lookup.Status != runs.Pass {
		t.Fatalf("the run is %s: %s %s", run.Status(), run.Record.Error, run.Lookup.Error)
	}
	own := run.Packages[0]
	reasons := map[string]string{
		"outside.year": runs.ReasonUnrepeatable, "outside.token": runs.ReasonUnrepeatable, "outside.region": runs.ReasonUnrepeatable,
		"outside.colours": runs.ReasonUnrepeatable, "outside.save": runs.ReasonSideEffects,
		"outside.reachable": runs.ReasonNeedsNetwork, "database.rows": runs.ReasonNeedsNetwork, "exits.f": runs.ReasonDidNotBuild,
	}
	for _, unit := range own.Accounting.Units {
		if want := reasons[strings.TrimPrefix(unit.Symbol, "shop.")]; unit.Reason != want {
			t.Errorf("%s is %s (%s: %s), want reason %q", unit.Symbol, unit.State, unit.Reason, unit.Evidence, want)
		}
	}
	if c := own.Accounting.Counts; c.Units != 30 || c.ForYourEnvironment != 2 {
		t.Errorf("counts %+v", c)
	}
	gaps := fmt.Sprint(own.API.Gaps)
	for _, cause := range []string{"shop/syntax.py:1: SyntaxError", "exits, with 'no licence'", "shop.prompts prompts for input", "shop.hangs was still running"} {
		if !strings.Contains(gaps, cause) {
			t.Errorf("no gap says %q: %s", cause, gaps)
		}
	}
	for _, want := range []string{"random.seed(0)", "asyncio.run(", "OverflowError", "decode_id(encode_id(n)) == n", "len(subject)", "Box(size=Size.", "Signup(name=", `monkeypatch.setattr("shop.kinds.UNITS"`} {
		if !strings.Contains(string(own.Patch), want) {
			t.Errorf("the patch lacks %s", want)
		}
	}
	gittest.Git(t, dir, "apply", "--whitespace=error", filepath.Join(run.Dir, own.Path(runs.PatchFile)))
	for seed := range 5 {
		t.Setenv("PYTHONHASHSEED", fmt.Sprint(100+seed))
		if out, err := pytestIn(t, dir); err != nil {
			t.Fatalf("pytest: %v\n%s", err, out)
		}
	}
	if t.Failed() {
		t.Log(string(own.Patch))
	}
}
