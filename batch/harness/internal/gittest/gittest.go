// Package gittest makes real git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// New returns a repository with one commit, of the files in a txtar archive.
func New(t *testing.T, archive string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "sample")
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	Git(t, dir, "init", "--initial-branch=main")
	Commit(t, dir)
	return dir
}

// Commit commits everything in dir.
func Commit(t *testing.T, dir string) {
	t.Helper()
	Git(t, dir, "add", "--all")
	Git(t, dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=change")
}

// Git runs git in dir, without the user's configuration, and returns its output.
func Git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
