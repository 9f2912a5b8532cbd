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

// Only the first package gets generated tests.
const goWithOwnTests = goMod + `-- m.go --
package m

func Fee(cents int) int { return cents/10 + 300 }
-- m_test.go --
package m

import (
	"net"
	"testing"
)

func TestFee(t *testing.T) {
	t.Parallel()
	t.Run("small", func(t *testing.T) {
		if Fee(0) != 300 {
			t.Error("wrong")
		}
	})
}

func TestLongBroken(t *testing.T) { t.Error("wrong") }

func TestNeedsADatabase(t *testing.T) {
	t.Parallel()
	if _, err := net.Dial("unix", "no-database.sock"); err != nil {
		t.Fatal(err)
	}
}
-- hidden/h.go --
package hidden

const size = 2
-- hidden/h_test.go --
package hidden

import "testing"

func TestPanics(t *testing.T) { _ = make([]int, size)[1] }
-- renamed/r.go --
package renamed

const before = 1
-- renamed/r_test.go --
package renamed

import "testing"

func TestName(t *testing.T) { t.Log(before) }
`

const pythonWithOwnTests = `-- requirements.txt --
-- fees.py --
BEFORE = 1


def fee(cents: int) -> int:
    return cents // 10 + 300
-- tests/test_fees.py --
import socket

import pytest

from fees import fee


@pytest.mark.parametrize("cents", [0, 9])
def test_fee(cents):
    assert fee(cents) == 300


def test_long_broken():
    assert fee(0) == 0


def test_needs_a_database():
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        socket.create_connection(nobody.getsockname())
-- tests/test_names.py --
from fees import BEFORE


def test_name():
    assert BEFORE
`

func TestACommitThatBreaksTheRepositorysOwnTestsIsToldFirst(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	for language, c := range map[string]struct {
		files            string
		edits            map[string][]string
		failing, excused []string
	}{
		"Go": {
			goWithOwnTests, map[string][]string{"m.go": {"300", "350"}, "hidden/h.go": {"2", "1"}, "renamed/r.go": {"before", "after"}},
			[]string{"TestFee true", "TestLongBroken false", "TestPanics true", "renamed true"},
			[]string{"renamed: ", "TestNeedsADatabase failed for want of a network or a server"},
		},
		"Python": {
			pythonWithOwnTests, map[string][]string{"fees.py": {"300", "350", "BEFORE", "AFTER"}},
			[]string{"test_fees.py::test_fee true", "test_fees.py::test_long_broken false", "tests/test_names.py true"},
			[]string{"test_needs_a_database failed for want of a network or a server", "tests/test_names.py could not be loaded"},
		},
	} {
		t.Run(language, func(t *testing.T) {
			dir := gittest.New(t, c.files)
			for file, edits := range c.edits {
				content, err := os.ReadFile(filepath.Join(dir, file))
				must(t, err, os.WriteFile(filepath.Join(dir, file), []byte(strings.NewReplacer(edits...).Replace(string(content))), 0o600))
			}
			gittest.Commit(t, dir)
			run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Base: "HEAD~1", Target: runs.TargetCode, Budget: runs.BudgetReduced})
			if run.Status() != runs.Finished {
				t.Fatal(run.Record.Error)
			}
			var failing []string
			for _, f := range run.Packages[0].Triage.Findings {
				if f.Class == runs.ClassFailingTest {
					failing = append(failing, fmt.Sprint(f.Subject, " ", f.PassedAtBase))
				}
			}
			if !slices.EqualFunc(failing, c.failing, strings.HasSuffix) {
				t.Errorf("the failing tests, and whether they passed at the base: %q, want %q", failing, c.failing)
			}
			if warnings := report.Warnings(run); !sameInAnyOrder(warnings, c.excused) {
				t.Errorf("the warnings are %q, want %q", warnings, c.excused)
			}
			verification := evidence.Verify(run, nil)
			outcome, digest := report.Outcome(run).String(), report.DigestOf(run, verification)
			if !strings.HasPrefix(outcome, "The repository's own tests fail. Passing at the base") || digest.Summary.FailingTests != len(c.failing) || len(digest.Untested) == 0 {
				t.Errorf("%s\n%+v", outcome, digest)
			}
			for _, goal := range report.Assess(run, verification).Goals {
				if slices.Contains([]string{"G5", "G8", "G10"}, goal.ID) && goal.Verdict != runs.Met {
					t.Errorf("%s is %s: %s", goal.ID, goal.Verdict, goal.Measurement)
				}
			}
		})
	}
}

func sameInAnyOrder(texts, parts []string) bool {
	return len(texts) == len(parts) && !slices.ContainsFunc(parts, func(part string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
	})
}
