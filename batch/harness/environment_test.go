package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestOwnSuitesGetTheirEnvironmentOrSayWhatToAdd(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	h, dir := newHarness(t), repositoryFrom(t, "testdata/services.txtar")
	args := runs.Args{Target: runs.TargetCode, Budget: runs.BudgetReduced}
	args.Setup = []string{"go run gen/main.go", "python -c 'import visits, pytest'"}

	run := runOn(t, h, dir, seedtest.Seed(t), args)
	if len(run.Packages) != 2 || goalOf(run, "G5").Verdict != runs.Met || len(run.Environment.Gaps) > 0 {
		t.Fatalf("the run has %+v in %+v, and G5 is %+v", run.Record, run.Environment, goalOf(run, "G5"))
	}
	for _, p := range run.Packages {
		if s := p.Mutation.Strength; s.Sites == 0 || s.Own != s.Sites || len(p.Mutation.Baseline.SetAside) > 0 {
			t.Errorf("%s has %+v, from %+v", p.Package, s, p.Mutation.Baseline)
		}
	}
	story, err := os.ReadFile(filepath.Join(run.Dir, runs.StoryFile))
	if must(t, err); !strings.Contains(string(story), "at localhost or cache, port 6379 | Inferred from `.github/workflows/ci.yml`") {
		t.Errorf("the story does not tell the environment:\n%s", story)
	}

	args.Dir, args.Setup, args.Services = "py", nil, []string{}
	run = runOn(t, h, dir, seedtest.Seed(t), args)
	own := run.Packages[0]
	if s := own.Mutation.Strength; s.Unknown != s.Sites || len(own.Results.Failing) > 0 ||
		!strings.Contains(fmt.Sprint(own.Results.Gaps), "\nservices: [") {
		t.Errorf("without its server it has %+v and %+v, and warns %q", s, own.Results.Failing, report.Warnings(run))
	}
}

func TestASuiteRunsThoughGoSumLacksItsChecksums(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/call-graph.txtar")
	dir := gittest.New(t, strings.ReplaceAll(goMod+`require LIBRARY v1.0.0
-- main.go --
package main
func next(n int) int { return n + 1 }
func main() {}
-- main_test.go --
package main
import ("testing"; "LIBRARY")
func TestNext(t *testing.T) { if next(lib.Map(3)) != 4 { t.Fail() } }
`, "LIBRARY", lib))
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	if s := run.Packages[0].Mutation.Strength; s.Own == 0 || s.Unknown > 0 || !strings.Contains(fmt.Sprint(run.Environment), "go mod tidy") {
		t.Errorf("the strength is %+v, in %+v", s, run.Environment)
	}
}
