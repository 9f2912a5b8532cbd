package harness_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// newHarness has an advisory for every version of the standard library's net package, and one for example.com/staging.
func newHarness(t *testing.T) *harness.Harness {
	t.Helper()
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for id, module := range map[string]string{"GO-STD": "stdlib", "GO-STAGING": "example.com/staging"} {
		w, err := archive.Create(id + ".json")
		must(t, err)
		fmt.Fprintf(w, `{"id": %q, "affected": [{"package": {"name": %q, "ecosystem": "Go"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}]}],
			"ecosystem_specific": {"imports": [{"path": "net", "symbols": ["Dial"]}]}}]}`, id, module)
	}
	dir := t.TempDir()
	must(t, archive.Close(), os.MkdirAll(dir+"/osv/osv-scalibr/Go", 0o700))
	must(t, os.WriteFile(dir+"/osv/osv-scalibr/Go/all.zip", zipped.Bytes(), 0o600))
	h, err := harness.Open(t.Context(), harness.Config{
		Runs: dir + "/runs", OSVDatabase: dir + "/osv", Sandbox: "bwrap", SigningKey: dir + "/signing.key",
		// Shared between test runs, since warming it takes half a minute.
		Cache: filepath.Join(os.TempDir(), fmt.Sprint("fleetproof-test-cache-", os.Getuid())),
	})
	must(t, err)
	return h
}

func runOn(t *testing.T, h *harness.Harness, dir string, s seed.Seed, args runs.Args) *runs.Run {
	t.Helper()
	run, err := h.Run(t.Context(), harness.Request{Location: dir, Seed: s, Args: args})
	must(t, err)
	return run
}

// goIn runs the go command on the host, as the repository's team would.
func goIn(t *testing.T, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}
