package harness_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestChangedCodeIsNarrowedDownToTheFix(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/go-narrowing.txtar")
	var records []string
	app := "-- go.mod --\nmodule example.com/app\ngo 1.22\n"
	for _, a := range [][]string{
		{"archive", "Path traversal", "Extract"}, {"mail", "Header injection", "Send"}, {"frame", "Unbounded allocation", "Read"},
		{"token", "Denial of service", "Parse"}, {"query", "Infinite loop", "Next", "First"},
	} {
		pkg, summary, symbols := a[0], a[1], a[2:]
		records = append(records, strings.NewReplacer(`"path": "`+lib, `"path": "`+lib+"/"+pkg, `"aliases"`, `"summary": "`+summary+`", "aliases"`).
			Replace(record("GO-"+pkg, "", "Go", lib, "1.1.0", symbols...)))
		app += fmt.Sprintf("-- %[1]s.go --\npackage app\nimport %[2]q\nvar %[3]s = %[1]s.%[3]s\n", pkg, lib+"/"+pkg, symbols[0])
	}
	h, _ := harnessWith(t, "Go", records...)
	dir := gittest.New(t, app)
	require(t, dir, lib, "v1.0.0")
	require(t, dir, lib, "v1.1.0")

	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Base: "HEAD~1", Target: runs.TargetDependencies, Budget: runs.BudgetReduced})
	p := packageOf(t, run, lib)
	checkStanding(t, run, p, map[string]string{
		"GO-archive": "fixed, TestPathTraversal " + runs.VerdictFixPinned,
		"GO-frame":   "fixed, TestOversizedFrame " + runs.TestFixPinned.Because("only with the fix taken out of the fixed version"),
		"GO-mail":    "under_investigation", "GO-token": "under_investigation", "GO-query": "under_investigation",
	})
	if reverted := p.Attempt("GO-archive").Reverted; !slices.Equal(reverted, []string{lib + "/archive.clean"}) {
		t.Errorf("the change was narrowed down to %q", reverted)
	}
	for _, draft := range p.Drafts() {
		if draft.ID == "GO-frame" && !strings.Contains(draft.Basis, "does not compile on v1.0.0, so it was not run there") {
			t.Errorf("the draft claims more than was run: %s", draft.Basis)
		}
	}
	for id, name := range map[string]string{"GO-token": "TestBonus", "GO-query": "TestFirst"} {
		if basis := p.Attempt(id).Basis; !strings.Contains(basis, name+" fails when") {
			t.Errorf("%s was not turned down after the revert check: %s", name, basis)
		}
	}
	if g3 := goalOf(run, "G3"); !strings.Contains(g3.Measurement, "with the fix taken out") {
		t.Errorf("G3 claims more than was run: %s", g3.Measurement)
	}
}
