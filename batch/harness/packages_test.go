package harness_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
)

// pythonTools is apart for each version, since pydantic's wheels are.
var pythonTools = sync.OnceValue(func() string {
	version, _ := exec.Command("python3", "--version").Output() // without it, pip fails below
	return filepath.Join(testCache(), strings.Join(strings.Fields(string(version)), "-"))
})

// usePackages confines pip to pytest, setuptools and pydantic, which are downloaded once, and to the folder that it returns.
func usePackages(t *testing.T) (index string) {
	t.Helper()
	must(t, os.MkdirAll(testCache(), 0o700), cache.Once(t.Context(), pythonTools(), func(staged string) error {
		return pip(t, []string{"download", "--dest", staged, "pytest", "setuptools", "wheel", "pydantic"},
			[]string{"install", "--target", staged + "/installed", "pytest", "pydantic"})
	}))
	index = t.TempDir()
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", pythonTools()+" "+index)
	return index
}

// pip asks the real index, whatever usePackages has set.
func pip(t *testing.T, commands ...[]string) error {
	for _, args := range commands {
		cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-m", "pip"}, args...)...)
		cmd.Env = append(cmd.Environ(), "PIP_NO_INDEX=0", "PIP_FIND_LINKS=")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("pip %s: %w\n%s", args[0], err, out)
		}
	}
	return nil
}

func addWheel(t *testing.T, index, name, version, metadata, module string) {
	t.Helper()
	info := name + "-" + version + ".dist-info/"
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	must(t, archive.AddFS(fstest.MapFS{
		name + ".py":      {Data: []byte(module)},
		info + "METADATA": {Data: fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, metadata)},
		info + "WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "RECORD":   {},
	}), archive.Close(), os.WriteFile(fmt.Sprintf("%s/%s-%s-py3-none-any.whl", index, name, version), zipped.Bytes(), 0o644))
}

// pytestIn runs pytest on the host as its own command would, with neither fleetproof nor the folder on the path.
func pytestIn(t *testing.T, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-S", "-B", pythonTools() + "/installed/bin/pytest", "-q", "-p", "no:cacheprovider"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PYTHONPATH="+pythonTools()+"/installed")
	out, err := cmd.CombinedOutput()
	return string(out), err
}
