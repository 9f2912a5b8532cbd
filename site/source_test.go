package site_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

// measuredDraft has a mutant of each kind in pay/fee.go, and a caught one in pay/tax.go. The offered test calls Fee with an input.
func measuredDraft(input string) *draft {
	d := newDraft()
	d.Results.Tests[0].File = "m_test.go"
	d.files[d.Path(runs.PatchFile)] = "diff --git a/m_test.go b/m_test.go\nnew file mode 100644\n--- /dev/null\n+++ b/m_test.go\n@@ -0,0 +1,5 @@\n" +
		"+func TestFee(t *testing.T) {\n+\tFee(" + input + ")\n+}\n+\n+func unrelated() {}\n"
	d.files[d.Path(runs.MutationFile)] = runs.Mutation{
		Strength: &runs.Strength{Sites: 6, Own: 3, WithPatch: 4, Unknown: 1},
		Mutants: []runs.Mutant{
			{File: "pay/fee.go", Line: 4, Before: "if n < 10 {", After: "if n <= 10 {", Status: runs.Killed, KilledBy: []string{"TestFee"}, BaselineStatus: runs.Survived},
		},
		Others: []runs.Mutant{
			{File: "pay/fee.go", Line: 4, Before: "if n < 10 {", After: "if n >= 10 {", BaselineStatus: runs.Killed},
			{File: "pay/fee.go", Line: 2, Function: "Fee", Before: "n++", After: "n--", BaselineStatus: runs.Killed},
			{File: "pay/fee.go", Line: 7, Before: hostile, After: "return 0", BaselineStatus: runs.Survived, BaselineUnreached: true},
			{File: "pay/fee.go", Line: 9, Before: "wait()", After: "", BaselineStatus: runs.TimedOut},
			{File: "pay/tax.go", Line: 1, Before: "return 1", After: "return 0", BaselineStatus: runs.Killed},
		},
	}
	return d
}

func TestTheSourceViewMarksLinesAndFollowsTheEvidenceSetting(t *testing.T) {
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	measuredDraft("5").sign(t, options.Runs, "shop")
	repaired := measuredDraft(harmful)
	repaired.Results.Tests[0].Versions.Old = runs.Fail
	repaired.sign(t, options.Runs, "repaired")

	files := builtFiles(t, options)
	fee := func(name string) string {
		return "source/" + name + "/" + pageName(t, files, "source/"+name+"/", "file-pay-fee")
	}
	wantOnPage(t, files, "repositories/shop.html", `href="../source/shop/index.html"`, `tests.patch.txt">a patch of 1 test`, "git apply tests.patch.txt")
	wantOnPage(t, files, "source/shop/index.html", "<code>pay/</code>", "50%", "pay/fee.go", "40%", "60%", "pay/tax.go", "100%")
	wantOnPage(t, files, fee("shop"), "Your tests catch 40%, and 60% with the patch.", `id="L2"`, ">caught<", `id="L4"`, ">survived<", "1 of 2 caught",
		"- if n &lt; 10 {", "if n &lt;= 10 {", "Fee(5)\n}</code>", `id="L7"`, ">not reached<", "&lt;script&gt;", `id="L9"`, ">unknown<")
	wantOnPage(t, files, fee("repaired"), "TestFee", "is not shown on this site")
	wantOnPage(t, files, "repositories/repaired.html", "has no copy of the patch")

	before, err := os.Stat(filepath.Join(options.Out, fee("shop")))
	must(t, err, os.Remove(filepath.Join(options.Out, fee("repaired"))), os.Remove(filepath.Join(options.Out, "goals.html")))
	if !maps.Equal(builtFiles(t, options), files) {
		t.Error("a second build differs, or has not put back the pages that were removed")
	}
	if after, err := os.Stat(filepath.Join(options.Out, fee("shop"))); err != nil || !os.SameFile(before, after) {
		t.Errorf("the view of an unchanged run was written again (%v)", err)
	}

	options.Evidence = site.EvidenceAll
	wantOnPage(t, builtFiles(t, options), fee("repaired"), "Fee("+harmful+")")
	dirs, err := runs.Find(filepath.Join(options.Runs, "shop"))
	must(t, err, runs.Reopen(dirs[0]).File(runs.WorklistFile, []byte("{}")))
	if builtFiles(t, options)[fee("shop")] != "" {
		t.Error("a run that does not verify still has its view")
	}
	options.Evidence = site.EvidenceNone
	for name := range builtFiles(t, options) {
		if strings.HasPrefix(name, "source/") {
			t.Errorf("none publishes %s", name)
		}
	}
}

func TestStepsLeadToTheirSectionsAndNameTheFileThatTheSiteGives(t *testing.T) {
	options, d := site.Options{Runs: t.TempDir(), Out: t.TempDir()}, measuredDraft("5")
	d.crash()
	d.sign(t, options.Runs, "shop")
	dirs, err := runs.Find(options.Runs)
	must(t, err)
	files := builtFiles(t, options)
	pages := map[string]string{"run": pageAt(t, files, dirs[0], "index.html"), "night": pageAt(t, files, dirs[1], "index.html")}
	wantOnPage(t, pages, "run", "Next steps", `href="#package-1">1 possible defect`, `href="files/packet/m/tests.patch.txt"`, "git apply tests.patch.txt<",
		`id="package-1"`, "git apply tests.patch.txt<", `id="goals"`, `id="about" class="folded"`, "fleetproof replay shop/"+filepath.Base(dirs[0]))
	wantOnPage(t, pages, "night", `/index.html#package-1">1 possible defect`)
}
