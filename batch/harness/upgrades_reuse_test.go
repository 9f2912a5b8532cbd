package harness_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
)

// The upgrade changes the library's greeting and its signs. At first no test looks closely enough to notice.
const appThatReadsItsGreeting = `-- go.mod --
module example.com/app
go 1.22
-- ending.txt --
Ada
-- greet/greet.go --
package greet
-- greet/greet_test.go --
package greet
import ("os"; "strings"; "testing"; lib "LIBRARY")
func TestGreeting(t *testing.T) {
	ending, err := os.ReadFile("../ending.txt")
	if err != nil || !strings.HasSuffix(lib.Greet("Ada"), strings.TrimSpace(string(ending))) { t.Fail() }
}
-- sign/sign.go --
package sign
import lib "LIBRARY"
func Fits(width int) bool { return len(lib.Sign(true)) > 0 && width > 3 }
`

func TestARehearsalRunsOnlyTheTestsThatACommitCanHaveChanged(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/upgrades.txtar")
	dir := gittest.New(t, strings.ReplaceAll(appThatReadsItsGreeting, "LIBRARY", lib))
	require(t, dir, lib, "v1.0.0")
	h, _ := harnessWith(t, "Go", record("GO-1", "", "Go", lib, "1.3.0", "Sign"))
	request := harness.Request{Location: dir, Batch: "nightly", ReuseFor: time.Hour}
	stricter := "package sign\nimport lib \"" + lib + "\"\nfunc Fits(width int) bool { return len(lib.Sign(true)) == 1 && width > 3 }\n"
	var first string
	for _, night := range []struct {
		file, content string
		verdict       runs.UpgradeVerdict
		reused        int
	}{
		{"README", "one", runs.UpgradePasses, 0},
		{"README", "two", runs.UpgradePasses, 2},
		{"sign/sign.go", stricter, runs.UpgradeChangesResults, 1},
		{"ending.txt", "Hello, Ada", runs.UpgradeBreaksTests, 0},
		{"README", "three", runs.UpgradeBreaksTests, 0},
	} {
		must(t, folder.Edit(dir, map[string][]byte{night.file: []byte(night.content)}))
		gittest.Commit(t, dir)
		run, _ := rehearseOn(t, h, request, never)
		request.Previous, _ = harness.Previous(filepath.Dir(filepath.Dir(run.Dir)), run.Record.Repository)
		if first == "" {
			first = run.Record.RunID
		}
		got := run.Upgrades.Rehearsals[0]
		if got.Verdict != night.verdict || got.ReusedTests != night.reused {
			t.Fatalf("after %s became %q, want %q with %d reused, and got %+v", night.file, night.content, night.verdict, night.reused, got)
		}
		if night.reused > 0 && (len(got.ReusedFrom) != 1 || got.ReusedFrom[0].RunID != first) {
			t.Errorf("after %s the results are from %+v, and not from %s", night.file, got.ReusedFrom, first)
		}
		if said := strings.Contains(storyOf(t, run), "the result is from an earlier run"); said != (night.reused > 0) {
			t.Errorf("after %s, with %d reused, the story speaks of reuse: %t", night.file, night.reused, said)
		}
	}
}
