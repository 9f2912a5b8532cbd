package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

const (
	goTestThatHangs = `-- m_test.go --
package m

import (
	"testing"
	"time"
)

func TestPaused(t *testing.T) { t.Parallel() }

func TestWaits(t *testing.T) {
	for Next(1) > 0 {
		t.Log("still waiting")
		time.Sleep(time.Second)
	}
}

func TestWaitsNot(t *testing.T) {
	if Next(1) != 2 {
		t.Fail()
	}
}
`
	goStartThatHangs = "-- m_test.go --\npackage m\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestMain(*testing.M) { time.Sleep(time.Hour) }\n"
	pythonThatHangs  = `-- requirements.txt --
-- steps.py --
def after(n: int) -> int:
    return n + 1
-- tests/test_steps.py --
import signal
import time

from steps import after


def test_waits():
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    while after(1):
        time.sleep(1)


def test_waits_not():
    assert after(1) == 2
`
)

func TestATestThatHangsIsWaitedForOnceAndNamed(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usual := mutation.Patience
	mutation.Patience = 10 * time.Second
	t.Cleanup(func() { mutation.Patience = usual })
	h := newHarness(t)
	for name, c := range map[string]struct{ archive, warning, killer, mark string }{
		"go":       {goMod + function + goTestThatHangs, "the test TestWaits: it hangs", "TestWaitsNot", "RUN   TestWaits\n"},
		"start-up": {goMod + function + goStartThatHangs, "own tests of example.com/m: they hang outside any test", "", ""},
		"python":   {pythonThatHangs, "the test tests/test_steps.py::test_waits: it hangs", "tests/test_steps.py::test_waits_not", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := runOn(t, h, gittest.New(t, c.archive), seedtest.Seed(t), runs.Args{Target: runs.TargetCode, Keep: runs.KeepAll})
			if warnings := report.Warnings(run); run.Status() != runs.Finished || len(warnings) != 1 || !strings.Contains(warnings[0], c.warning) {
				t.Fatalf("the run is %s %q, with the warnings %q", run.Status(), run.Record.Error, warnings)
			}
			own := run.Packages[0]
			if len(own.Mutation.Mutants) == 0 || !slices.ContainsFunc(own.Mutation.Mutants, func(m runs.Mutant) bool { return m.BaselineKilledBy == c.killer }) {
				t.Errorf("the tests after it killed nothing: %+v", own.Mutation)
			}
			if !strings.Contains(own.Mutation.Baseline.Reason, strings.TrimSuffix(strings.TrimSuffix(c.killer, "Not"), "_not")) || own.Mutation.Baseline.Reason == "" {
				t.Errorf("the suite's score is qualified by %q", own.Mutation.Baseline.Reason)
			}
			if merged := own.Results.Tests[0].Versions.Merged; (merged == runs.Pass) != (c.killer != "") {
				t.Errorf("beside the repository's tests a generated one gives %s", merged)
			}
			if c.mark != "" {
				logs, _ := filepath.Glob(filepath.Join(run.Dir, filepath.Dir(own.Path(runs.ResultsFile)), "*", runs.LogName))
				starts := 0
				for _, file := range logs {
					log, err := os.ReadFile(file)
					must(t, err)
					starts += strings.Count(string(log), c.mark)
				}
				if starts != 1 {
					t.Errorf("it was started %d times in %q", starts, logs)
				}
			}
		})
	}
}

func TestAnEndlessCallIsADefectThoughFmtRecoversFromItsEnd(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	const source = "-- m.go --\npackage m\n\nimport \"fmt\"\n\ntype Kind int\n\nfunc (k Kind) String() string {\n" +
		"\tif k == 0 {\n\t\treturn \"none\"\n\t}\n\treturn k.String()\n}\n\n" +
		"func Describe(k Kind) string { return fmt.Sprint(k) }\n"
	own := runOn(t, newHarness(t), gittest.New(t, goMod+source), seedtest.Seed(t), runs.Args{Target: runs.TargetCode}).Packages[0]
	crashes := slices.ContainsFunc(own.Manifest.Crashes, func(c runs.Crash) bool { return c.Symbol == "Describe" })
	if counts := own.Results.Counts; !crashes || counts.PassOnNew != counts.Total {
		t.Errorf("the crashes are %+v, and the tests %+v", own.Manifest.Crashes, own.Results.Tests)
	}
}
