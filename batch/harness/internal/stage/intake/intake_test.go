package intake

import (
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestFoldersAreSafeAndDistinct(t *testing.T) {
	taken := map[string]bool{}
	for _, c := range [][3]string{
		{"example.com/a", "v1", "example.com/a"},
		{"example.com/a", "v2", "example.com/a@v2"},
		{"example.com/a", "v2", "example.com/a@2"},
		{"example.com/a/new", "v1", "example.com/a/new_"},
		{"example.com/a/model", "v1", "example.com/a/model_"},
		{"../up and/out", "v1", ".._/up_and/out"},
		{"statement.json", "v1", "statement.json_"},
	} {
		if got := freeFolder(runs.Item{Package: c[0], Version: c[1]}, taken); got != c[2] {
			t.Errorf("%s %s is in %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
