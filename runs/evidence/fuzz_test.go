package evidence_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// FuzzEvidence replaces one signed file, envelope or bundle. Only the original may verify.
func FuzzEvidence(f *testing.F) {
	run := runs.Examine(signedRun(f))
	files := evidenceFiles(f, run.Dir)
	contents := maps.Collect(run.Contents(files))
	for i, file := range files {
		f.Add(uint(i), contents[file])
	}
	f.Fuzz(func(t *testing.T, which uint, content []byte) {
		file := files[which%uint(len(files))]
		must(t, os.WriteFile(filepath.Join(run.Dir, file), content, 0o600))
		defer func() { must(t, os.WriteFile(filepath.Join(run.Dir, file), contents[file], 0o600)) }()
		if trust := evidence.Verify(runs.Examine(run.Dir), nil).Trust; (trust == runs.Intact) != bytes.Equal(content, contents[file]) {
			t.Errorf("with another %s the run is %s", file, trust)
		}
	})
}
