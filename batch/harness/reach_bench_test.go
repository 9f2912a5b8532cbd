//go:build bench

package harness_test

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// TestBenchReach compares the advisories that the Go module at $REPO reaches with those of $GOVULNCHECK, both on $OSV_DB.
// It fails if we clear one that govulncheck reaches, or reach one that it does not.
func TestBenchReach(t *testing.T) {
	run := analyseOnly(t, os.Getenv("REPO"))
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	t.Logf("peak memory %d MB", usage.Maxrss>>10)
	theirs := govulncheck(t, run)
	counts := map[string]int{}
	for _, p := range run.Packages {
		for _, draft := range p.Drafts() {
			before := len(theirs)
			theirs = slices.DeleteFunc(theirs, func(id string) bool { return id == draft.ID || slices.Contains(draft.Aliases, id) })
			reached := len(theirs) < before
			counts[draft.Status]++
			switch {
			case reached && draft.Status == runs.VEXNotAffected || !reached && draft.Status == runs.VEXAffected:
				t.Errorf("%s of %s is %s, and govulncheck disagrees: %s", draft.ID, p.Package, draft.Status, draft.Basis)
			case draft.Status != runs.VEXNotAffected:
				t.Logf("%s of %s is %s (govulncheck reaches it: %t): %s", draft.ID, p.Package, draft.Status, reached, draft.Basis)
			}
		}
	}
	if t.Logf("our drafts: %v", counts); len(theirs) > 0 {
		t.Errorf("govulncheck reaches %q, which we did not find", theirs)
	}
}

// analyseOnly stops a run after its analysis. The cache is empty unless $CACHE names one.
func analyseOnly(t *testing.T, repository string) *runs.Run {
	dir := t.TempDir()
	cache := os.Getenv("CACHE")
	if cache == "" {
		cache = dir + "/cache"
	}
	h, err := harness.Open(t.Context(), harness.Config{Runs: dir + "/runs", OSVDatabase: os.Getenv("OSV_DB"), Sandbox: "bwrap", SigningKey: dir + "/key", Cache: cache})
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	began := map[string]time.Time{}
	_, err = h.Run(ctx, harness.Request{Location: repository, Name: "subject", Seed: seedtest.Seed(t), Progress: func(stage, _ string) {
		if began[stage].IsZero() {
			began[stage] = time.Now()
		}
		if stage == "generate" {
			stop()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended before its analysis did: %v", err)
	}
	t.Logf("intake %.0f s, analysis %.0f s", began["analyze"].Sub(began["intake"]).Seconds(), began["generate"].Sub(began["analyze"]).Seconds())
	dirs, err := runs.Find(dir + "/runs")
	must(t, err)
	run, err := runs.Load(dirs[0])
	must(t, err)
	return run
}

// govulncheck returns the advisories that it reaches. It reads a folder of OSV records as a database.
func govulncheck(t *testing.T, run *runs.Run) (reached []string) {
	records, err := zip.OpenReader(filepath.Join(os.Getenv("OSV_DB"), "osv-scalibr/Go/all.zip"))
	must(t, err)
	defer records.Close()
	database := filepath.Join(t.TempDir(), "records")
	must(t, os.CopyFS(database, records))
	standard := run.Worklist.Items[slices.IndexFunc(run.Worklist.Items, func(item runs.Item) bool { return item.Package == runs.StandardLibrary })]
	peer := exec.CommandContext(t.Context(), os.Getenv("GOVULNCHECK"), "-db", "file://"+database, "-format", "openvex", "-C", os.Getenv("REPO"), "./...")
	// It gets cgo where there is a C compiler, as a team's own run would.
	peer.Env, peer.Stderr = append(os.Environ(), "GOVERSION=go"+standard.Version, "CGO_ENABLED="), os.Stderr
	output, err := peer.Output()
	var document runs.VEX
	must(t, err, json.Unmarshal(output, &document))
	for _, statement := range document.Statements {
		if statement.Status == runs.VEXAffected {
			reached = append(reached, statement.Vulnerability.Name)
		}
	}
	t.Logf("govulncheck reaches %d of %d", len(reached), len(document.Statements))
	return reached
}
