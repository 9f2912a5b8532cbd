package harness_test

import (
	"context"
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
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// runLate ends the share of time of each step whose progress matches a pattern. It returns all steps too.
func runLate(t *testing.T, h *harness.Harness, request harness.Request, pattern string) (*runs.Run, string) {
	t.Helper()
	var steps strings.Builder
	expire, late := func() {}, regexp.MustCompile(pattern)
	request.Seed, request.Deadline = seedtest.Seed(t), time.Hour
	request.Progress = func(stage, detail string) {
		if steps.WriteString(stage + ": " + detail + "\n"); late.MatchString(stage + ": " + detail) {
			expire()
		}
	}
	run, err := h.Run(t.Context(), harness.WithAlarm(request, func(ctx context.Context, end time.Time) (context.Context, context.CancelFunc) {
		ctx, cancel := context.WithDeadline(ctx, end)
		expire = cancel
		return ctx, cancel
	}))
	must(t, err)
	if problems := evidence.Verify(run, nil).Problems; len(problems) > 0 {
		t.Errorf("the run does not verify: %+v", problems)
	}
	return run, steps.String()
}

func goalOf(run *runs.Run, id string) runs.Goal {
	goals := report.Assess(run, evidence.Verify(run, nil)).Goals
	return goals[slices.IndexFunc(goals, func(goal runs.Goal) bool { return goal.ID == id })]
}

func packagesNamed(names ...string) string {
	archive := goMod
	for _, name := range names {
		archive += "-- " + name + "/p.go --\npackage " + name + "\n\nfunc Next(n int) int { return n + 1 }\n"
	}
	return archive
}

func TestARunThatReachesItsDeadlineSignsWhatItFinished(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	archive := packagesNamed("a", "b", "c", "d", "e")
	for _, name := range []string{"b", "d"} {
		archive += "-- " + name + "/p_test.go --\npackage " + name + "\n\nimport \"testing\"\n\nfunc TestRuns(*testing.T) { Next(1) }\n"
	}
	h, request := newHarness(t), harness.Request{Location: gittest.New(t, archive)}
	run, _ := runLate(t, h, request, `analyze: stdlib|/b, its own tests|generate: .*/a,|/c, against its mutants|/d, run merged`)
	own := packageOf(t, run, "example.com/m")
	var undone []string
	for _, part := range run.Record.Stopped {
		undone = append(undone, strings.ReplaceAll(part.Subject, "example.com/m/", ""))
	}
	if !slices.Equal(undone, []string{
		"the analysis of stdlib", "measuring the repository's own tests of b", "generating tests for a",
		"running the tests of c", "running the new tests beside those of d",
	}) {
		t.Errorf("undone: %q", undone)
	}
	m := own.Mutation
	if !slices.Equal(own.Accepted(), []string{"b.TestNext", "e.TestNext"}) || len(own.Results.Tests) != 2 || len(report.Warnings(run)) != 5 {
		t.Errorf("accepted %q, with the warnings %q", own.Accepted(), report.Warnings(run))
	}
	// What the late suite would have killed is not known, so only the test of e is gain.
	if s, each := m.Strength, m.SitesTotal/5; m.Valid != 2*each || s.Sites != 5*each || s.Own != 0 || s.Unknown != each || s.WithPatch != each {
		t.Errorf("%d of %d mutants faced generated tests, and the strength is %+v", m.Valid, m.SitesTotal, s)
	}
	if counts := own.Accounting.Counts; counts.Validated != 2 || counts.ByReason[runs.ReasonOutOfTime] != 3 {
		t.Errorf("the accounting is %+v", counts)
	}
	if status := packageOf(t, run, runs.StandardLibrary).VEX.Statements[0].Status; status != runs.VEXUnderInvestigation {
		t.Errorf("an advisory that was not analysed is %s", status)
	}
	for verdict, ids := range map[runs.Verdict]string{runs.Met: "G1 G2 G4 G5 G6 G10", runs.NotMeasured: "G3 G9 G11 G13"} {
		for id := range strings.FieldsSeq(ids) {
			if goal := goalOf(run, id); goal.Verdict != verdict {
				t.Errorf("%s is %s: %s", id, goal.Verdict, goal.Measurement)
			}
		}
	}
	for _, file := range []string{runs.StoryFile, runs.AssessmentTextFile, own.Path(runs.PacketTextFile), own.Path(runs.PullRequestFile)} {
		if content, err := os.ReadFile(filepath.Join(run.Dir, file)); !strings.Contains(string(content), "Stopped at its deadline") {
			t.Errorf("%s reads as whole (%v)", file, err)
		}
	}
	if _, err := harness.Replayable(run); err == nil {
		t.Error("a stopped run can be replayed")
	}
	request.Previous, request.Carry = filepath.Base(run.Dir), true
	if _, steps := runLate(t, h, request, "intake: resolving"); !strings.Contains(steps, "selfcheck") {
		t.Errorf("a stopped run was carried:\n%s", steps)
	}
}

func TestARunWithNothingInTimeFails(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	h, request := newHarness(t), harness.Request{Location: gittest.New(t, goMod+function), MayRetry: true}
	for _, c := range []struct {
		late, cause string
		lookedUp    bool
	}{
		{"intake: looking up", "in the stage intake", false},
		{"analyze: example.com/m", "before any of its own code was tested", true},
		{"generate: example.com/m", "before any of its own code was tested", true},
	} {
		run, _ := runLate(t, h, request, c.late)
		exposure := report.Summarize(run).Exposure
		if run.Status() != runs.Failed || !strings.Contains(run.Record.Error, "its deadline of 1h0m0s, "+c.cause) || exposure.Known != c.lookedUp {
			t.Errorf("late at %q, the run is %s with %s: %s", c.late, run.Status(), exposure, run.Record.Error)
		}
	}
}
