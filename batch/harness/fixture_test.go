package harness_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// newHarness has an advisory for every version of the standard library's net package, and of a few others.
func newHarness(t *testing.T) *harness.Harness { return newHarnessOn(t, "bwrap") }

func newHarnessOn(t *testing.T, sandbox string) *harness.Harness {
	t.Helper()
	dir := t.TempDir()
	for ecosystem, advisories := range map[string]map[string]string{
		"Go":  {"GO-STD": "stdlib", "GO-STAGING": "example.com/staging"},
		"npm": {"GHSA-1": "left-pad"}, "crates.io": {"RUSTSEC-1": "time"}, "Maven": {"GHSA-2": "org.example:log"}, "PyPI": {"PYSEC-1": "grid"},
	} {
		var zipped bytes.Buffer
		archive := zip.NewWriter(&zipped)
		for id, name := range advisories {
			w, err := archive.Create(id + ".json")
			must(t, err)
			fmt.Fprintf(w, `{"id": %q, "affected": [{"package": {"name": %q, "ecosystem": %q}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}]}],
				"ecosystem_specific": {"imports": [{"path": "net", "symbols": ["Dial"]}]}}]}`, id, name, ecosystem)
		}
		folder := dir + "/osv/osv-scalibr/" + ecosystem
		must(t, archive.Close(), os.MkdirAll(folder, 0o700), os.WriteFile(folder+"/all.zip", zipped.Bytes(), 0o600))
	}
	config := configIn(dir)
	config.Sandbox = sandbox
	return open(t, config)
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
