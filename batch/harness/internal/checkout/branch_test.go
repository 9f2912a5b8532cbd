package checkout_test

import (
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
)

func TestARefLeadsToItsBranchOrTag(t *testing.T) {
	dir, cache := gittest.New(t, "-- a --\n"), t.TempDir()
	gittest.Git(t, dir, "branch", "-M", "trunk")
	gittest.Git(t, dir, "branch", "release/1")
	gittest.Git(t, dir, "tag", "v1")
	// First another branch is at the default one's commit, and then none is.
	for range 2 {
		for _, location := range []string{dir, "file://" + dir} {
			repository, err := checkout.Open(t.Context(), location, cache)
			must(t, err)
			commit, err := repository.Resolve(t.Context(), "")
			must(t, err)
			for ref, want := range map[string]string{"": "trunk", "HEAD": "trunk", "release/1": "release/1", "refs/heads/trunk": "trunk", "v1": "v1", "trunk~0": "", commit: ""} {
				if got := repository.Branch(t.Context(), ref); got != want {
					t.Errorf("in %s, %q leads to %q, want %q", location, ref, got, want)
				}
			}
		}
		gittest.Git(t, dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-qm", "more")
	}
}
