//go:build cluster

package evidence_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

// runManual runs the manual's commands for cosign in a run folder, with no network.
func runManual(t *testing.T, dir string) (string, error) {
	manual, err := os.ReadFile("../../docs/evidence.md")
	must(t, err)
	block := regexp.MustCompile("(?s)```sh\n([^`]*cosign [^`]*)```").FindSubmatch(manual)
	if block == nil {
		t.Fatal("the manual has no commands for cosign")
	}
	cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--unshare-net", "sh", "-ec", string(block[1]))
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestCosignVerifiesRunsOfAnySizeAndAge(t *testing.T) {
	large, _ := runOfSize(t, 1500)
	stored, err := filepath.Glob("../../cmd/fleetproof/testdata/v1/runs/billing/*")
	old := filepath.Join(t.TempDir(), "old")
	must(t, err, os.CopyFS(old, os.DirFS(stored[0])))
	for _, dir := range []string{large.Dir(), signedRun(t), old} {
		if output, err := runManual(t, dir); err != nil || !strings.Contains(output, "Verified OK") {
			t.Errorf("%s: %v\n%s", dir, err, output)
		}
	}
	for _, file := range []string{runs.RecordFile, numbered(3), numbered(1400), "attest/" + runs.SubjectsName, "attest/" + runs.StatementName} {
		original, err := os.ReadFile(filepath.Join(large.Dir(), file))
		must(t, err, large.File(file, append(original, ' ')))
		if output, err := runManual(t, large.Dir()); err == nil {
			t.Errorf("an edit of %s passes:\n%s", file, output)
		}
		must(t, large.File(file, original))
	}
}
