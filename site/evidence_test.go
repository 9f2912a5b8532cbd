package site_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestAnEvidencePageLeavesOutSignaturesThatDoNotFit(t *testing.T) {
	root := t.TempDir()
	full, _ := copyStored(t, root, "billing")
	for _, folder := range []string{"attest", "attest/example.com/billing"} { // either would fit alone
		file := filepath.Join(full, folder, runs.EnvelopeName)
		must(t, os.Remove(file), os.WriteFile(file, bytes.Repeat([]byte("x"), 3<<20), 0o600))
	}
	page := pageAt(t, build(t, root), full, "evidence.html")
	if leftOut := strings.Count(page, "its files are too large for this page"); leftOut != 1 || len(page) > 5<<20 {
		t.Errorf("the page leaves out %d signatures, and has %d bytes", leftOut, len(page))
	}
	if !strings.Contains(page, `data-envelope="ew`) { // the Base64 of an opening brace
		t.Error("the page lacks the small signature of the feedback")
	}
}
