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

func uvPackage(name, version, rest string) string {
	return fmt.Sprintf("[[package]]\nname = %q\nversion = %q\nsource = {registry = 'https://index.example.com'}\n%s\n", name, version, rest)
}

func TestOnlyAnInstalledToolThatNothingImportsIsCleared(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	addWheel(t, index, "grid", "1.24", "", "")
	addWheel(t, index, "plot", "1", "Requires-Dist: grid\n", "")
	h := newHarness(t)
	for _, c := range []struct{ table, locked, code, graph, status string }{
		{"project.optional-dependencies]\nmaps", "optional-dependencies]\nmaps", "", "grid 1.24 2*?, plot 1 1*?", runs.VEXUnderInvestigation},
		{"dependency-groups]\ndocs", "dev-dependencies]\ndocs", "", "grid 1.24 2?, plot 1 1?", runs.VEXUnderInvestigation},
		{"dependency-groups]\ntest", "dev-dependencies]\ntest", "", "grid 1.24 2, plot 1 1", runs.VEXNotAffected},
		{"dependency-groups]\ntest", "dev-dependencies]\ntest", "import plot\n", "grid 1.24 2, plot 1 1", runs.VEXUnderInvestigation},
		{"dependency-groups]\ntest", "dev-dependencies]\ntest", "-- broken.py --\nimport grid(\n", "grid 1.24 2, plot 1 1", runs.VEXUnderInvestigation},
	} {
		files := "-- pyproject.toml --\n[project]\nname = 'app'\n[" + c.table + " = ['plot']\n" +
			"-- uv.lock --\n[[package]]\nname = 'app'\nsource = {virtual = '.'}\n[package." + c.locked + " = [{name = 'plot'}]\n" +
			uvPackage("plot", "1", "dependencies = [{name = 'grid'}]") + uvPackage("grid", "1.24", "") + pythonModule + c.code
		run := runOn(t, h, gittest.New(t, files), seedtest.Seed(t), runs.Args{Target: runs.TargetDependencies})
		if len(run.Packages) != 1 || graphOf(run) != c.graph || len(run.Worklist.Gaps) > 0 {
			t.Fatalf("%q gives %q with %v: %s", c.table, graphOf(run), run.Worklist.Gaps, run.Record.Error)
		}
		if exposure := run.Packages[0].Exposures.Advisories[0]; exposure.Status != c.status {
			t.Errorf("%q with %q is %s: %s", c.table, c.code, exposure.Status, exposure.Basis)
		}
	}
}

// A stranger's package has the name of a member, an advisory, and a function that gives another result.
func TestWorkspaceMembersComeFromTheirFolders(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	addWheel(t, index, "grid", "9", "", "STEP = 'stranger'")
	addWheel(t, index, "turbo", "1", "Requires-Dist: grid\n", "")
	addWheel(t, index, "turbo", "2", "Requires-Dist: grid\n", "")
	const workspace = `-- pyproject.toml --
[tool.uv.workspace]
members = ["libs/*"]
-- libs/grid/pyproject.toml --
[project]
name = "grid"
dependencies = ["turbo"]
-- libs/grid/src/grid/__init__.py --
STEP = 4100
-- libs/web/pyproject.toml --
[project]
name = "web"
dependencies = ["grid"]
[tool.uv.sources]
grid = {workspace = true}
-- libs/web/web.py --
import grid

def after(n: int) -> int:
    return n + grid.STEP
`
	lock := "-- uv.lock --\n[manifest]\nmembers = ['grid', 'web']\n" + uvPackage("turbo", "1", "dependencies = [{name = 'grid'}]") +
		"[[package]]\nname = 'grid'\nsource = {editable = 'libs/grid'}\ndependencies = [{name = 'turbo'}]\n" +
		"[[package]]\nname = 'web'\nsource = {editable = 'libs/web'}\ndependencies = [{name = 'grid'}]\n"
	h := newHarness(t)
	for _, c := range []struct{ files, dir, graph string }{{workspace + lock, "", "turbo 1 1*"}, {workspace + lock, "libs/web", "turbo 1 1*"}, {workspace, "", "turbo 2 1*"}} {
		run := runOn(t, h, gittest.New(t, c.files), seedtest.Seed(t), runs.Args{Dir: c.dir, Keep: runs.KeepAll, Budget: runs.BudgetReduced})
		if graphOf(run) != c.graph || len(run.Lookup.Advisories)+len(run.Worklist.Gaps)+len(run.Worklist.Untested) > 0 {
			t.Errorf("got %q with %+v, want %q", graphOf(run), run.Worklist, c.graph)
		}
		if !slices.ContainsFunc(run.Packages, func(p *runs.Package) bool { return strings.Contains(string(p.Patch), "4100") }) {
			t.Errorf("no test in %q has the member's value: %s", c.dir, run.Record.Error)
		}
	}
}

func TestFilesPastTheLimitOnResolvingArePartial(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	addWheel(t, index, "turbo", "1", "", "")
	files := "-- requirements/z.txt --\ngrid==1.24\n"
	for n := range 8 {
		files += fmt.Sprintf("-- requirements/job%d.txt --\nturbo\n", n)
	}
	run := runOn(t, newHarness(t), gittest.New(t, files+"-- requirements.txt --\n"+pythonModule), seedtest.Seed(t), runs.Args{Target: runs.TargetDependencies})
	if gaps := run.Worklist.Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, "only 8 files") || graphOf(run) != "grid 1.24 1?, turbo 1 1?" || len(run.Lookup.Advisories) != 1 {
		t.Errorf("%q with %v", graphOf(run), gaps)
	}
}
