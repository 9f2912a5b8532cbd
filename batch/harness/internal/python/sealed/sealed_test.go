package sealed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/goldentest"
)

// python runs a script of testdata on the host. None of them runs a project's code.
func python(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	own := t.TempDir()
	scripts, err := filepath.Abs("testdata")
	if err == nil {
		err = Write(Inside, own)
	}
	if err == nil {
		// A copy, so that the cache of test results sees an edit of a script.
		err = os.CopyFS(own, os.DirFS(scripts))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-B", "-m"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "PYTHONPATH="+own), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// TestGoldens takes a project from each archive, and prints its mutants, blocks, imports and instrumented source.
func TestGoldens(t *testing.T) {
	t.Parallel()
	goldentest.Each(t, "testdata/*.txtar", func(t *testing.T, given []txtar.File) []txtar.File {
		return txtar.Parse(python(t, goldentest.Folder(t, given), "describe")).Files
	})
}

func TestThePartsThatNeedNoSandbox(t *testing.T) {
	t.Parallel()
	python(t, t.TempDir(), "unittest", "test_sealed")
}
