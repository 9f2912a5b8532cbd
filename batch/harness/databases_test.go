package harness_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func TestARunByHandAddsItsEcosystemToAnUpdate(t *testing.T) {
	dir := gittest.New(t, "-- Gemfile.lock --\nGEM\n  specs:\n    rake (1.0)\n")
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{})
	if ecosystems, _ := harness.Ecosystems(t.Context(), harness.Config{Runs: filepath.Join(run.Dir, "../.."), Cache: t.TempDir()}, nil); !slices.Contains(ecosystems, "RubyGems") {
		t.Errorf("an update would fetch %v", ecosystems)
	}
}
