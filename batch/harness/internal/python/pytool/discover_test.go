package pytool_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
)

func TestInterpretersAreFoundWhereverTheyAreInstalled(t *testing.T) {
	executable, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, place := range []string{"path/python3", "path/python3.21", "pyenv/versions/any/bin/python3", "uv/any/bin/python3", "folder/bin/python3", "listed/python"} {
		root := t.TempDir()
		t.Setenv("PATH", root+"/path")
		t.Setenv("PYENV_ROOT", root+"/pyenv")
		t.Setenv("UV_PYTHON_INSTALL_DIR", root+"/uv")
		listed := []string{root + "/folder", root + "/listed/python", root + "/go"}
		before := pytool.Discover(t.Context(), listed)
		if err := errors.Join(os.MkdirAll(filepath.Join(root, filepath.Dir(place)), 0o755), os.Symlink(string(executable), filepath.Join(root, place))); err != nil {
			t.Fatal(err)
		}
		if after := pytool.Discover(t.Context(), listed); len(before) != 0 || len(after) != 1 {
			t.Errorf("%s: found %q, and then %q", place, before, after)
		}
	}
}

func TestAProjectGetsTheInterpreterThatFits(t *testing.T) {
	all := pytool.Interpreters{{Version: "3.11.7"}, {Version: "3.13.0"}, {Version: "3.12.4"}, {Version: "3.12.1"}, {Version: "3.10.13"}}
	for _, c := range []struct{ file, content, want string }{
		{"app/requirements.txt", "", "3.11.7"},
		{".python-version", "# was 3.10\n3.12\n", "3.12.4"},
		{"app/.python-version", "cpython@3.12.1", "3.12.1"},
		{"app/.python-version", "3.14", "3.11.7"},
		{"app/runtime.txt", "python-3.10.2", "3.10.13"},
		{"app/Pipfile", "[requires]\npython_version = '3.13'", "3.13.0"},
		{"app/environment.yml", "dependencies: [python=3.10]", "3.10.13"},
		{"app/pyproject.toml", "[project]\nrequires-python = '>=3.12'", "3.13.0"},
		{"app/pyproject.toml", "[tool.poetry.dependencies]\npython = '~3.10 || ~3.12'", "3.12.4"},
		{"app/uv.lock", "version = 1\nrequires-python = '==3.12.*'", "3.12.4"},
		{"app/setup.py", "import setuptools\nsetuptools.setup(python_requires='>=3.14')", "install Python 3.14 "},
		{"app/setup.cfg", "[options]\npython_requires = <3.9", "runs only on 3.10 or later"},
	} {
		fitting, err := all.Fitting(depfile.NewReader(fstest.MapFS{c.file: {Data: []byte(c.content)}}).Python("app"))
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && fitting[0].Version != c.want {
			t.Errorf("%s with %q gives %q, %v; want %s", c.file, c.content, fitting, err, c.want)
		}
	}
}
