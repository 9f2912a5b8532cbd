package depot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/temporal/internal/depot"
)

func TestANoteThatWasChangedInTheStoreIsRefused(t *testing.T) {
	store := t.TempDir()
	d, err := depot.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	key, err := d.PutNote(t.Context(), "tonight", "https://git.example.com/cart.git")
	if err != nil {
		t.Fatal(err)
	}
	var got string
	if err := d.GetNote(t.Context(), key, &got); err != nil || got != "https://git.example.com/cart.git" {
		t.Fatalf("got %q, %v", got, err)
	}
	if err := os.WriteFile(filepath.Join(store, key), []byte(`"https://git.example.com/other.git"`), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := d.GetNote(t.Context(), key, &got); err == nil || !strings.Contains(err.Error(), "has been changed") {
		t.Errorf("got %q, %v", got, err)
	}
}
