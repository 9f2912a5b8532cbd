package harness_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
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

// checkByEditing makes a mutant's edit in a patched checkout, and compares what the generated tests then do with its record.
func checkByEditing(t *testing.T, dir string, own *runs.Package, mutant runs.Mutant) {
	t.Helper()
	file := filepath.Join(dir, mutant.File)
	original, err := os.ReadFile(file)
	must(t, err)
	lines := strings.SplitAfter(string(original), "\n")
	edited := strings.Join(lines[:mutant.Line-1], "") + strings.Replace(strings.Join(lines[mutant.Line-1:], ""), mutant.Before, mutant.After, 1)
	must(t, os.WriteFile(file, []byte(edited), 0o600))
	var tests []string
	for _, test := range own.Results.Tests {
		if path.Dir(test.File) == path.Dir(mutant.File) {
			tests = append(tests, test.Name[strings.LastIndex(test.Name, ".")+1:])
		}
	}
	var out string
	if path.Ext(file) == ".py" {
		out, err = pytestIn(t, dir, "-x", "-k", "fleetproof")
	} else {
		out, err = goIn(t, filepath.Dir(file), "test", "-vet=off", "-timeout=5s", "-failfast", "-run=^("+strings.Join(tests, "|")+")$", ".")
	}
	status := runs.Survived
	if strings.Contains(out, "test timed out") {
		status = runs.TimedOut
	} else if err != nil {
		status = runs.Killed
	}
	if strings.Contains(out, "build failed") || strings.Contains(out, "during collection") || status != mutant.Status {
		t.Errorf("%s:%d %q is recorded as %s, and editing gives:\n%.600s", mutant.File, mutant.Line, mutant.After, mutant.Status, out)
	}
	must(t, os.WriteFile(file, original, 0o600))
}
