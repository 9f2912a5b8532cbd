//go:build bench

package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// TestBenchSwitching edits 100 mutants of the Go module at $REPO into its source, one at a time.
func TestBenchSwitching(t *testing.T) {
	s, dir := seedtest.Seed(t), filepath.Join(t.TempDir(), "clone")
	run := runOn(t, newHarness(t), os.Getenv("REPO"), s, runs.Args{Keep: runs.KeepAll, Target: runs.TargetCode})
	gittest.Git(t, ".", "clone", "--quiet", os.Getenv("REPO"), dir)
	own := run.Packages[0]
	gittest.Git(t, dir, "apply", filepath.Join(run.Dir, own.Path(runs.PatchFile)))
	mutants := slices.Clone(own.Mutation.Mutants)
	seed.Shuffle(s.Stream("mutants to edit"), mutants)
	outcomes := map[string]int{}
	for _, mutant := range mutants[:min(len(mutants), 100)] {
		checkByEditing(t, dir, own, mutant)
		outcomes[mutant.Status]++
	}
	t.Logf("compared with editing and compiling again: %v", outcomes)
}
