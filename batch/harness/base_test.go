package harness_test

import (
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
)

func TestAChangeOfBehaviourIsReportedAndARefactoringIsNot(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	addWheel(t, index, "grid", "1", "", "")
	dir := gittest.New(t, goMod+`-- m.go --
package m

func Fee(cents int) int {
	if cents > 5000 {
		return 0
	}
	return 300
}

func Code(name string) string {
	if name == "legacy" {
		return "old"
	}
	return name + "!"
}

func Sum(items []int) (total int) {
	for _, item := range items {
		total += item
	}
	return total
}

func Gone() int { return 1 }
-- requirements.txt --
-- m.py --
def fee(cents: int) -> int:
    return 0 if cents > 5000 else 300


def sizes(n: int) -> dict[str, int]:
    return {"small": n + 1, "large": n * 2}
`)
	for file, edits := range map[string][]string{
		"m.go": {
			"cents int) int {\n	if cents > 5000", "total int) int {\n	if total >= 5000", "	if name == \"legacy\" {\n		return \"old\"\n	}\n", "", "Gone", "Fresh",
			"_, item := range items {\n		total += item", "i := len(items) - 1; i >= 0; i-- {\n		total = items[i] + total",
		},
		"m.py":             {"> 5000", ">= 5000", `{"small": n + 1, "large": n * 2}`, "dict(large=n + n, small=1 + n)"},
		"requirements.txt": {"", "grid"},
	} {
		content, err := os.ReadFile(filepath.Join(dir, file))
		must(t, err, os.WriteFile(filepath.Join(dir, file), []byte(strings.NewReplacer(edits...).Replace(string(content))), 0o600))
	}
	gittest.Commit(t, dir)
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Base: "HEAD~1", Target: runs.TargetCode})
	if run.Status() != runs.Finished || run.Record.Mode != runs.ModeDiff || len(report.Warnings(run)) > 0 {
		t.Fatalf("the %s is %s: %s %q", run.Record.Mode, run.Status(), run.Record.Error, report.Warnings(run))
	}
	var found, onBase []string
	for _, own := range run.Packages {
		for _, finding := range own.Triage.Findings {
			if finding.Class == runs.ClassBehaviour {
				found = append(found, fmt.Sprint(finding.Reproducers, " ", finding.Summary))
			}
		}
		for _, test := range own.Results.Tests {
			onBase = append(onBase, fmt.Sprint(test.Symbol, " ", test.Versions.Old))
		}
	}
	if want := []string{
		"[m.Fee(5000)] Fee gives result 0, where the base gave result 300.", `[m.Code("legacy")] Code gives result "legacy!", where the base gave result "old".`,
		"[] Gone is no longer defined there, which may break its callers.", "[fee(5000)] m.fee gives result 0, where the base gave result 300.",
	}; !slices.Equal(found, want) {
		t.Errorf("found %q\nwant %q", found, want)
	}
	if got := fmt.Sprint(run.Packages[0].Results.Unreached); got != "map[m.go:[4 15 16 21]]" {
		t.Errorf("the changed lines that no suite runs are %s", got)
	}
	if want := []string{"Fee fail", "Code pass", "Sum pass", "Fresh absent", "m.fee fail", "m.sizes pass"}; !slices.Equal(onBase, want) {
		t.Errorf("on the base: %q, want %q", onBase, want)
	}
	story, err := os.ReadFile(filepath.Join(run.Dir, runs.StoryFile))
	must(t, err)
	_, against, _ := strings.Cut(string(story), "## Against the base")
	if against, _, _ = strings.Cut(against, "\n## "); !strings.Contains(against, "Try `m.Fee(5000)`") || !strings.Contains(report.Summarize(run).String(), "4 changes of behaviour") {
		t.Errorf("the changes are not told: %s\n%s", report.Summarize(run), against)
	}
	if g2 := report.Assess(run, evidence.Verify(run, nil)).Goals[1]; g2.Verdict != runs.Met || !strings.Contains(string(story), "| `grid` | added | 1 | PYSEC-1 |") {
		t.Errorf("G2 is %s: %s\n%s", g2.Verdict, g2.Measurement, story)
	}
}
