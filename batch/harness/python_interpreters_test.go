package harness_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestAMissingInterpreterCostsOneProjectItsTestsAndNoAdvisory(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	addWheel(t, index, "grid", "1.24", "", "")
	addWheel(t, index, "plot", "1", "Requires-Python: >=3.29\nRequires-Dist: grid; python_version >= '3.29'\n", "")
	const manifest = "-- new/pyproject.toml --\n[project]\nname = 'new'\nrequires-python = '>=3.29'\ndependencies = ['plot']\n-- new/new.py --\n"
	lock := "-- new/uv.lock --\n" + uvPackage("plot", "1", "dependencies = [{name = 'grid'}]") + uvPackage("grid", "1.24", "")
	h := newHarness(t)
	for _, files := range []string{manifest, manifest + lock} {
		run := runOn(t, h, gittest.New(t, files+"-- requirements.txt --\n"+pythonModule), seedtest.Seed(t), runs.Args{Budget: runs.BudgetReduced})
		untested := run.Worklist.Untested
		if run.Status() != runs.Finished || graphOf(run) != "grid 1.24 2*?, plot 1 1*?" || len(run.Lookup.Advisories) != 1 || len(run.Worklist.Gaps) > 0 {
			t.Fatalf("the run is %s %q, with %q and %v", run.Status(), run.Record.Error, graphOf(run), run.Worklist.Gaps)
		}
		if len(untested) != 1 || untested[0].Subject != "new" || !strings.Contains(untested[0].Reason, "install Python 3.29") {
			t.Errorf("untested: %v", untested)
		}
		if !slices.ContainsFunc(run.Packages, func(p *runs.Package) bool { return p.Dir == "." && len(p.Accepted()) > 0 }) {
			t.Error("the other project has no tests")
		}
	}
}

func TestInstallingPythonEndsTheQuietNights(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	executable, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	must(t, err)
	h, tools, uv := newHarness(t), t.TempDir(), t.TempDir()
	for _, name := range []string{"git", "bwrap"} {
		program, err := exec.LookPath(name)
		must(t, err, os.Symlink(program, filepath.Join(tools, name)))
	}
	t.Setenv("PATH", tools)
	t.Setenv("PYENV_ROOT", t.TempDir())
	t.Setenv("UV_PYTHON_INSTALL_DIR", uv)
	request := harness.Request{Seed: seedtest.Seed(t), Args: runs.Args{Budget: runs.BudgetReduced}, Carry: true}
	request.Location = gittest.New(t, "-- requirements.txt --\ngrid==1.24 ; os_name == 'nt' --hash=sha256:00\n"+pythonModule)
	night := func() *runs.Run {
		run, err := h.Run(t.Context(), request)
		must(t, err)
		return run
	}
	first := night()
	if first.Status() != runs.Finished || len(first.Lookup.Advisories) != 1 || len(first.Worklist.Gaps) > 0 || !strings.Contains(fmt.Sprint(first.Worklist.Untested), "install Python 3.10 or later") {
		t.Fatalf("without Python the run is %s %q: %+v", first.Status(), first.Record.Error, first.Worklist)
	}
	if request.Previous = filepath.Base(first.Dir); night().Carried == nil {
		t.Fatal("the second night is not quiet")
	}
	must(t, os.MkdirAll(uv+"/cpython/bin", 0o755), os.Symlink(string(executable), uv+"/cpython/bin/python3"))
	if third := night(); third.Carried != nil || !slices.ContainsFunc(third.Packages, func(p *runs.Package) bool { return len(p.Accepted()) > 0 }) {
		t.Errorf("with Python the night gave no tests: %+v", third.Worklist)
	}
}
