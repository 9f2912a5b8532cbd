package harness_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// appOn calls the library's Format.
func appOn(t *testing.T, lib, version string) string {
	dir := gittest.New(t, "-- go.mod --\nmodule example.com/app\ngo 1.22\n-- app.go --\npackage app\nimport \""+lib+"\"\nfunc Show(n int) string { return lib.Format(n) }\n")
	require(t, dir, lib, version)
	return dir
}

// nights runs a repository as batches would, on machines that keep no attempt.
type nights struct {
	*testing.T
	harness          *harness.Harness
	dir              string
	previous, latest string
}

var attemptStep = regexp.MustCompile(`(?m)^\w+: (GO-[\w-]+), `)

// next also returns the advisories that the night worked on, in order.
func (n *nights) next(budget time.Duration, late string) (*runs.Run, []string) {
	n.Helper()
	run, steps := runLate(n.T, n.harness, harness.Request{
		Location: n.dir, Batch: "nightly", Args: runs.Args{Target: runs.TargetDependencies, Budget: runs.BudgetReduced}, ProofBudget: &budget, Previous: n.previous, Latest: n.latest, Carry: true,
	}, late)
	if run.Status() != runs.Finished {
		n.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
	}
	root := filepath.Dir(filepath.Dir(run.Dir))
	n.previous, _ = harness.Previous(root, run.Record.Repository)
	n.latest = harness.Latest(root, run.Record.Repository)
	var worked []string
	for _, match := range attemptStep.FindAllStringSubmatch(steps, -1) {
		worked = append(worked, match[1])
	}
	must(n.T, os.RemoveAll(configIn(filepath.Dir(root)).Cache+"/proofs"))
	return run, slices.Compact(worked)
}

const never = "^$"

// newNights has seen the first release, and upgraded since. Its advisories come in the reverse of their rank.
func newNights(t *testing.T) (n *nights, lib string) {
	lib = serveModule(t, "testdata/go-library.txtar")
	h, _ := harnessWith(t, "Go", record("GO-1-VAGUE", "", "Go", lib, "9.0.0"), record("GO-2-CLEARED", "", "Go", lib, "9.0.0", "Clamp"),
		record("GO-3-AFFECTED", "", "Go", lib, "9.0.0", "Format"), record("GO-4-FIXED", "", "Go", lib, "1.2.0", "Parse"))
	n = &nights{T: t, harness: h, dir: appOn(t, lib, "v1.0.0")}
	if first, worked := n.next(0, never); len(worked) > 0 || goalOf(first, "G7").Verdict != runs.NotMet || report.Summarize(first).Deferred != 2 {
		t.Errorf("with no budget it worked on %q: %s", worked, report.Summarize(first))
	}
	require(t, n.dir, lib, "v1.3.0")
	return n, lib
}

func TestDeferredProofsGoOnInQuietNights(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	n, lib := newNights(t)
	first, worked := n.next(time.Hour, "GO-4-FIXED, comparing")
	p := packageOf(t, first, lib)
	if !slices.Equal(worked, []string{"GO-4-FIXED"}) || len(p.Proofs.Deferred) != 3 || p.Deferral("GO-4-FIXED").Overruns != 1 || len(first.Record.Stopped) > 0 {
		t.Errorf("it worked on %q, and left %+v", worked, p.Proofs)
	}
	replay, err := n.harness.Replay(t.Context(), first, n.dir, t.TempDir(), nil)
	must(t, err)
	if differences := report.Compare(first, replay).Differences; len(differences) > 0 {
		t.Errorf("the replay made attempts that the run did not: %q", differences)
	}

	quiet, worked := n.next(time.Hour, "GO-4-FIXED, comparing")
	if !slices.Equal(worked, []string{"GO-3-AFFECTED", "GO-1-VAGUE", "GO-4-FIXED"}) || quiet.Carried == nil || goalOf(quiet, "G7").Verdict != runs.NotMet {
		t.Errorf("after an attempt that overran, it worked on %q: %s", worked, report.Summarize(quiet))
	}
	quiet, worked = n.next(time.Hour, never)
	if !slices.Equal(worked, []string{"GO-4-FIXED"}) || report.Summarize(quiet).Fixed != 1 || quiet.Selfcheck == nil {
		t.Errorf("it worked on %q: %s", worked, report.Summarize(quiet))
	}
	quiet, worked = n.next(time.Hour, never)
	if len(worked) > 0 || quiet.Carried == nil || report.Summarize(quiet).Fixed != 0 {
		t.Errorf("with nothing left it worked on %q, or repeated its news: %s", worked, report.Summarize(quiet))
	}
	p = packageOf(t, quiet.Tested(), lib)
	checkStanding(t, quiet, p, map[string]string{
		"GO-1-VAGUE": "under_investigation", "GO-2-CLEARED": "not_affected", "GO-3-AFFECTED": "affected", "GO-4-FIXED": "fixed, TestParseRefuses " + runs.VerdictFixPinned,
	})
	if file := p.Path(runs.ProofsFile); p.Attempt("GO-2-CLEARED") != nil || !slices.Contains(goalOf(quiet, "G7").Evidence, file) {
		t.Errorf("a cleared advisory was attempted, or G7 does not cite the night's own %s", file)
	}
}

func TestDeferredProofsGoOnAfterANewCommit(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	n, lib := newNights(t)
	n.next(0, never)
	commit := func(name string) {
		must(t, os.WriteFile(filepath.Join(n.dir, name), nil, 0o600))
		gittest.Commit(t, n.dir)
	}
	commit("NOTES")
	run, worked := n.next(time.Hour, never)
	if !slices.Equal(worked, []string{"GO-4-FIXED", "GO-3-AFFECTED", "GO-1-VAGUE"}) || run.Carried != nil || report.Summarize(run).Fixed != 1 {
		t.Errorf("it worked on %q: %s", worked, report.Summarize(run))
	}
	commit("MORE")
	if run, _ = n.next(0, never); len(packageOf(t, run, lib).Proofs.Attempts) != 2 || goalOf(run, "G7").Verdict != runs.Met {
		t.Errorf("the earlier attempts were not taken over: %+v", packageOf(t, run, lib).Proofs)
	}
}

func TestAModuleThatIsNotImportedGetsNoAttempt(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/go-library.txtar")
	h, _ := harnessWith(t, "Go", record("GO-UNUSED-LEFT", "", "Go", lib, "1.2.0", "Parse"), record("GO-UNUSED-OPEN", "", "Go", lib, "9.0.0"))
	dir := gittest.New(t, goMod+function)
	require(t, dir, lib, "v1.0.0")
	require(t, dir, lib, "v1.3.0")
	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Base: "HEAD~1", Target: runs.TargetDependencies})
	if p := packageOf(t, run, lib); p.Proofs != nil || len(p.VEX.Statements) != 2 || goalOf(run, "G7").Verdict != runs.Met {
		t.Errorf("the attempts are %+v, and G7 is %+v", p.Proofs, goalOf(run, "G7"))
	}
}

func TestATestThatCouldBelongToAnotherFixIsOnlyALikelySign(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/go-library.txtar")
	// The application never had a version with the second flaw.
	unseen := strings.Replace(record("GO-TWIN-2", "", "Go", lib, "1.2.0", "Parse"), `"introduced": "0"`, `"introduced": "1.1.0"`, 1)
	h, _ := harnessWith(t, "Go", record("GO-TWIN-1", "", "Go", lib, "1.2.0", "Parse"), unseen)
	dir := appOn(t, lib, "v1.0.0")
	require(t, dir, lib, "v1.3.0")
	run := runOn(t, h, dir, seedtest.Seed(t), runs.Args{Base: "HEAD~1", Target: runs.TargetDependencies, Budget: runs.BudgetReduced})
	p := packageOf(t, run, lib)
	if attempt := p.Attempt("GO-TWIN-1"); attempt.Outcome != runs.LikelySign || !strings.Contains(attempt.Basis, "could as well be about GO-TWIN-2") || standing(p)["GO-TWIN-1"] != runs.VEXUnderInvestigation {
		t.Errorf("%q, from %+v", standing(p), attempt)
	}
}
