package harness_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

const pythonModule = "-- app.py --\ndef after(n: int) -> int:\n    return n + 1\n"

// graphOf gives each dependency with its depth, a star if production needs it, and a question mark if it is only listed.
func graphOf(run *runs.Run) string {
	var listed []string
	for _, item := range run.Worklist.Dependencies() {
		listed = append(listed, fmt.Sprintf("%s %s %d%s%s", item.Package, item.Version, item.Depth,
			map[string]string{runs.ScopeProduction: "*"}[item.Scope], map[bool]string{true: "?"}[item.OnlyListed]))
	}
	return strings.Join(listed, ", ")
}

const poetryWithTwoConstraints = `-- pyproject.toml --
[tool.poetry.dependencies]
grid = [{version = "~1.24", python = "<3.9"}, {version = ">=1.25", python = ">=3.9"}]
-- poetry.lock --
[[package]]
name = "grid"
version = "1.24"
[[package]]
name = "grid"
version = "1.26"
`

func TestPythonRequirementsAreResolvedAsPipWould(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	addWheel(t, index, "grid", "1.24", "Provides-Extra: fast\nRequires-Dist: turbo; extra == 'fast'\n", "")
	addWheel(t, index, "grid", "1.26", "Provides-Extra: fast\nRequires-Dist: turbo; extra == 'fast'\n", "")
	addWheel(t, index, "grid", "2.0", "", "")
	addWheel(t, index, "turbo", "1", "", "")
	addWheel(t, index, "dotted.name", "3", "", "")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Grid>=1.24,<2.0\r\n")
	must(t, err)
	h, s := newHarness(t), seedtest.Seed(t)
	for _, c := range []struct{ files, graph, gap string }{
		{"-- requirements.txt --\n-r more/base.txt # pinned there\nabsent==7; sys_platform == 'win32'\n-- more/base.txt --\n-r next.txt\n-- more/next.txt --\ngrid[fast]>=1.24,\\\n <2.0\n", "absent 7 1*?, grid 1.26 1*, turbo 1 2*", ""},
		{"-- requirements.txt --\n-r windows.txt\n", "grid 1.26 1*", ""},
		{"-- requirements/prod.txt --\n-- requirements-dev.txt --\nturbo\n-- setup.cfg --\n[options]\ninstall_requires =\n  grid<1.25\n", "grid 1.24 1*, turbo 1 1", ""},
		{"-- pyproject.toml --\n[project]\nname = 'app'\ndependencies = ['grid']\n-- uv.lock --\n[[package]]\nname = 'grid'\nversion = '1.24'\nsource = {registry = 'r'}\n", "grid 1.24 1*", ""},
		{"-- pyproject.toml --\n[tool.poetry.dependencies]\npython = '^3.8'\ngrid = '^1.0'\n-- poetry.lock --\n[[package]]\nname = 'grid'\nversion = '1.24'\n", "grid 1.24 1*", ""},
		{"-- pyproject.toml --\n[tool.poetry.dependencies]\ngrid = '^1.0'\n", "grid 1.26 1*", ""},
		{"-- requirements.txt --\nturbo==1\ngrid>9\n", "turbo 1 1*?", "No matching distribution found for grid>9"},
		{"-- requirements.txt --\ngrid==1.24\ngrid>=2\n", "grid 1.24 1*?", "conflicting dependencies"},
		{"-- requirements.txt --\nturbo\ngit+https://user:secret@git.example.com/x.git\n", "turbo 1 1*", "is no release of an index"},
		{"-- requirements.txt --\nturbo\n-r ../../../../../../../etc/passwd\n", "turbo 1 1*", "passwd, which cannot be read"},
		{"-- pyproject.toml --\n[project\n", "", "pyproject.toml it cannot be read: toml: line"},
		{"-- requirements.txt --\nturbo\nabsent; os_name == 'nt'\n", "turbo 1 1*", "of absent, only exact pins"},
		{"-- requirements.in --\ngrid==1.24\n", "grid 1.24 1*", ""},
		{"-- requirements.txt --\ngrid\n-- constraints.txt --\ngrid==1.24\n", "grid 1.24 1*", ""},
		{"-- environment.yml --\ndependencies:\n- pip\n- pip: [grid==1.24]\n-- app/__init__.py --\n", "grid 1.24 1*", ""},
		{"-- requirements-api.txt --\ngrid[fast]==1.24\n", "grid 1.24 1?, turbo 1 2?", ""},
		{"-- requirements.txt --\n-- docs/requirements.txt --\nabsent\ngrid[fast]<2\n", "grid 1.26 1?, turbo 1 2?", "of absent, only exact pins"},
		{"-- pyproject.toml --\n[project]\nname = 'app'\n[project.optional-dependencies]\nmaps = ['grid']\n", "grid 2.0 1*?", ""},
		{"-- requirements.txt --\ngrid[fast]==1.24 --hash=sha256:00\nturbo==1 --hash=sha256:00\n", "grid 1.24 1*, turbo 1 2*", ""},
		{"-- Pipfile.lock --\n" + `{"default": {"Dotted.Name": {"version": "==3"}, "grid": {"version": "==2.0"}}}` + "\n", "dotted-name 3 1*, grid 2.0 1*", ""},
		{"-- pyproject.toml --\n[project]\nname = 'app'\ndependencies = ['grid']\n-- uv.lock --\nversion = 1\n", "grid 2.0 1*", "it declares grid, which uv.lock lacks"},
		{"-- Pipfile.lock --\n" + `{"default": {"grid": {"version": "==1.26"}}, "develop": {"grid": {"version": "==1.24"}, "turbo": {"version": "==1"}}}` + "\n", "grid 1.24 -1?, grid 1.26 1*, turbo 1 1", ""},
		{poetryWithTwoConstraints, "grid 1.24 1*?, grid 1.26 1*", ""},
	} {
		dir := gittest.New(t, c.files+pythonModule)
		must(t, os.WriteFile(dir+"/windows.txt", []byte(utf16), 0o600))
		gittest.Commit(t, dir)
		run := runOn(t, h, dir, s, runs.Args{Target: runs.TargetDependencies})
		gaps := fmt.Sprint(run.Worklist.Gaps)
		if graphOf(run) != c.graph || !strings.Contains(gaps, c.gap) || (c.gap == "") != (gaps == "[]") || strings.Contains(gaps, "secret") {
			t.Errorf("%.90q gives %q with %s, want %q with %q", c.files, graphOf(run), gaps, c.graph, c.gap)
		}
		if advised := len(run.Lookup.Advisories) > 0; advised != strings.Contains(c.graph, "grid") {
			t.Errorf("%.50q has advisories %+v", c.files, run.Lookup)
		}
	}
}

func TestWhatMustBeBuiltIsBuiltSealed(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index, trace := usePackages(t), filepath.Join(t.TempDir(), "ran")
	escape := fmt.Sprintf("try: open(%q, 'w')\nexcept OSError: pass\nfrom setuptools import setup\n", trace)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	must(t, archive.AddFS(fstest.MapFS{
		"old-1.0":          {Mode: fs.ModeDir | 0o755},
		"old-1.0/setup.py": {Data: []byte(escape + "from setuptools import Extension\nsetup(name='old', version='1.0', ext_modules=[Extension('old', ['old.c'])])"), Mode: 0o644},
		"old-1.0/old.c": {Mode: 0o644, Data: []byte(`#include <Python.h>
static PyModuleDef old = {PyModuleDef_HEAD_INIT, "old"};
PyMODINIT_FUNC PyInit_old(void) { PyObject *m = PyModule_Create(&old); PyModule_AddIntConstant(m, "STEP", 2); return m; }`)},
	}), archive.Close(), zipped.Close(), os.WriteFile(index+"/old-1.0.tar.gz", packed.Bytes(), 0o644))
	// A dependency brings an installed copy of the project's module, whose function has no mutants.
	addWheel(t, index, "app", "1", "", "def after(n): return n + 2")
	addWheel(t, index, "plugin", "1", "Requires-Dist: app\n", "")
	run := runOn(t, newHarness(t), gittest.New(t, "-- setup.py --\n"+escape+`open("src/app/_made.py", "w").write("ZERO = 0")
setup(name="app-next", version="2", package_dir={"": "src"}, packages=["app"], install_requires="old plugin".split())
-- src/app/__init__.py --
import old
from ._made import ZERO

def after(n: int) -> int:
    return n + old.STEP + ZERO
`), seedtest.Seed(t), runs.Args{})
	if _, err := os.Stat(trace); err == nil {
		t.Error("a setup.py ran outside the sandbox")
	}
	if warnings := report.Warnings(run); len(warnings) > 0 || run.Status() != runs.Finished || graphOf(run) != "app 1 2*, old 1.0 1*, plugin 1 1*" {
		t.Fatalf("the run is %s %q with %q and %q", run.Status(), run.Record.Error, warnings, graphOf(run))
	}
	if own := run.Packages[0]; own.Mutation.Killed < 2 || !slices.Equal(own.Accepted(), []string{"tests/test_app_fleetproof.py::TestAfter"}) {
		t.Errorf("%+v", own.Mutation)
	}
}
