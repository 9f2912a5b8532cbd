package proof_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/runs"
)

func TestFixCommitIsFetchedOnlyFromAKnownForgeAndWhenAllowed(t *testing.T) {
	dir := gittest.New(t, "-- a.txt --\nopen\n")
	if err := os.WriteFile(dir+"/a.txt", []byte("shut\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	gittest.Commit(t, dir)
	// git itself sends both addresses to the local repository.
	for name, value := range map[string]string{"COUNT": "2", "KEY_0": "url." + dir + ".insteadOf", "VALUE_0": "https://github.com/a/b", "KEY_1": "url." + dir + ".insteadOf", "VALUE_1": "https://example.com/a/b"} {
		t.Setenv("GIT_CONFIG_"+name, value)
	}
	for _, c := range []struct {
		host, tail, cache string
		found             bool
	}{{"github.com", "", t.TempDir(), true}, {"github.com", "#diff-1", t.TempDir(), true}, {"github.com", "", "", false}, {"example.com", "", t.TempDir(), false}} {
		address := "https://" + c.host + "/a/b/commit/" + gittest.Git(t, dir, "rev-parse", "HEAD") + c.tail
		patch, err := proof.Fixes{Cache: c.cache}.Patch(t.Context(), runs.Advisory{ID: "A", FixReferences: []string{address}})
		if err != nil || bytes.Contains(patch, []byte("-open\n+shut\n")) != c.found {
			t.Errorf("%+v gives %q, %v", c, patch, err)
		}
	}
}
