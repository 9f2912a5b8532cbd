package harness_test

import (
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// It has generic methods, which the go/types of 1.26 refuses.
const newerGo = "1.27.3"

func standardLibraryOf(t *testing.T, run *runs.Run) runs.Item {
	t.Helper()
	if run.Status() != runs.Finished {
		t.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
	}
	return run.Worklist.Items[slices.IndexFunc(run.Worklist.Items, func(item runs.Item) bool { return item.Package == runs.StandardLibrary })]
}

func TestANewerGoIsFetchedAndItsCodeIsRead(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	t.Setenv("GOTOOLCHAIN", "auto")
	run := runOn(t, newHarness(t), gittest.New(t, "-- go.mod --\nmodule example.com/dice\n\ngo "+newerGo+`
-- dice.go --
package dice

import (
	"math/rand/v2"
	"net"
	"strconv"
)

func Roll(seed uint64) int { return rand.New(rand.NewPCG(seed, 1)).IntN(6) + 1 }

func Sides(n int) int { return 2*n + 2 }

func Valid(address string) bool { return net.ParseIP(address) != nil }

type Cup struct{ Dice int }

func (c Cup) As[T ~int]() T { return T(c.Dice) }

func Count(c Cup) string { return strconv.Itoa(c.As[int]()) }
-- old/go.mod --
module example.com/old

go 1.22
-- old/old.go --
package old

func Next(n int) int { return n + 1 }
`), seedtest.Seed(t), runs.Args{})
	dice := packageOf(t, run, "example.com/dice")
	if tools := run.Record.Tools["go"]; !strings.Contains(tools, "go"+newerGo) || !strings.Contains(tools, runtime.Version()) {
		t.Errorf("the toolchains are %q, want one for each module", tools)
	}
	if !slices.Contains(dice.Accepted(), "TestSides") || len(packageOf(t, run, "example.com/old").Accepted()) != 1 {
		t.Errorf("accepted %q; warnings %q; %+v", dice.Accepted(), report.Warnings(run), dice.Accounting.Units)
	}
	if gaps := dice.API.Gaps; len(gaps) != 2 || gaps[0].Subject != "As in dice.go:17" || gaps[1].Subject != "Count in dice.go:19" {
		t.Errorf("gaps %+v, want only the generic method and its caller", gaps)
	}
	i := slices.IndexFunc(run.Packages, func(p *runs.Package) bool { return p.Package == runs.StandardLibrary && p.Version == newerGo })
	if draft := run.Packages[i].Drafts()[0]; !draft.Uncalled {
		t.Errorf("net.Dial is %s: %s", draft.Status, draft.Basis)
	}
}

func TestTheStandardLibraryIsThatOfTheToolchainLine(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	const host = "-- host.go --\npackage m\n\nimport \"net\"\n\nfunc Host(a, b string) string { return net.JoinHostPort(a, b) }\n"
	h, patchless := newHarness(t), strings.TrimPrefix(version.Lang(runtime.Version()), "go")
	for _, c := range []struct{ files, version, from, status string }{
		{goMod + "toolchain go" + patchless + ".1\n", patchless + ".1", "the toolchain line of go.mod", runs.VEXNotAffected},
		{goMod + "toolchain go1.23rc2\n", "1.23.0-rc.2", "the toolchain line of go.mod", runs.VEXUnderInvestigation},
		{goMod + "toolchain go1.23.4\n-- go.work --\ngo 1.22\ntoolchain go1.24.2\nuse .\n", "1.24.2", "the toolchain line of go.work", runs.VEXUnderInvestigation},
		{goMod + "toolchain go1.21.0\n", runtime.Version()[2:], "the toolchain that this run used", runs.VEXNotAffected},
	} {
		run := runOn(t, h, gittest.New(t, c.files+host), seedtest.Seed(t), runs.Args{Target: runs.TargetDependencies})
		item, draft := standardLibraryOf(t, run), packageOf(t, run, runs.StandardLibrary).Drafts()[0]
		if item.Version != c.version || !strings.HasPrefix(item.VersionFrom, c.from) || draft.Status != c.status {
			t.Errorf("%s from %q is %s (%s), want %+v", item.Version, item.VersionFrom, draft.Status, draft.Basis, c)
		}
	}
}

// checkOnlyTestsAreLost is for a module that requires example.com/staging, which has an advisory.
func checkOnlyTestsAreLost(t *testing.T, run *runs.Run, advice string) {
	t.Helper()
	draft := packageOf(t, run, "example.com/staging").Drafts()[0]
	if len(run.Worklist.Gaps) > 0 || !draft.Unanalysed || draft.Status != runs.VEXUnderInvestigation {
		t.Errorf("gaps %+v, and the advisory is %+v", run.Worklist.Gaps, draft)
	}
	if !slices.ContainsFunc(run.Worklist.Untested, func(gap runs.Gap) bool { return strings.Contains(gap.Reason, advice) }) {
		t.Errorf("untested: %+v, want %q", run.Worklist.Untested, advice)
	}
}

func TestAGoThatCannotBeFetchedCostsOnlyTests(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	t.Setenv("GOPROXY", "off")
	dir := gittest.New(t, "-- go.mod --\nmodule example.com/m\n\ngo 1.99\n\nrequire example.com/staging v1.0.0\n"+function)
	for _, setting := range []string{"auto", "local"} {
		t.Setenv("GOTOOLCHAIN", setting)
		run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{})
		checkOnlyTestsAreLost(t, run, "install Go 1.99 or later")
		if item := standardLibraryOf(t, run); item.Version != "1.99.0" || !strings.Contains(item.VersionFrom, "the oldest Go that go.mod allows") {
			t.Errorf("%+v", item)
		}
	}
}

func TestAMachineWithoutGoStillLooksUpAModule(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "go"))
		return err == nil
	})
	// A distribution's go lies beside git and Python.
	others := t.TempDir()
	for _, name := range []string{"git", "bwrap", "python3"} {
		program, err := exec.LookPath(name)
		must(t, err, os.Symlink(program, filepath.Join(others, name)))
	}
	t.Setenv("PATH", strings.Join(append(folders, others), ":"))
	run := runOn(t, newHarness(t), gittest.New(t, `-- pyproject.toml --
[project]
name = "shelf"
version = "1"
-- shelf.py --
def double(n: int) -> int:
    return n * 2
-- tools/go.mod --
module example.com/tools

go 1.22

require example.com/staging v1.0.0
`), seedtest.Seed(t), runs.Args{})
	checkOnlyTestsAreLost(t, run, "install Go 1.22 or later")
	if len(packageOf(t, run, "shelf").Accepted()) == 0 {
		t.Error("the Python code got no test")
	}
}
