package report_test

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// FuzzRecords replaces one record of a real run. Whatever it holds, the run must be told, and what is not JSON must not pass for a record.
func FuzzRecords(f *testing.F) {
	folders, _ := filepath.Glob("../cmd/fleetproof/testdata/v1/runs/billing/*")
	dir := f.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folders[0])); err != nil {
		f.Fatal(err)
	}
	original := runs.Examine(dir)
	contents := maps.Collect(original.Contents(original.Files))
	damage := func(t testing.TB, file string, content []byte) *runs.Run {
		err := os.WriteFile(filepath.Join(dir, file), content, 0o600)
		run := runs.Examine(dir)
		if err != nil || os.WriteFile(filepath.Join(dir, file), contents[file], 0o600) != nil {
			t.Fatal("cannot replace", file)
		}
		return run
	}
	// The records are the files that the reader minds being empty.
	files := slices.DeleteFunc(original.Files, func(file string) bool { return path.Ext(file) != ".json" || len(damage(f, file, nil).Damage) == 0 })
	if len(files) < 15 {
		f.Fatalf("only %v are read", files)
	}
	for i, file := range files {
		f.Add(uint(i), contents[file])
		f.Add(uint(i), []byte("{}"))
		f.Add(uint(i), []byte("null"))
	}
	f.Fuzz(func(t *testing.T, which uint, content []byte) {
		file := files[which%uint(len(files))]
		run := damage(t, file, content)
		story, digest := report.Story(run, runs.Verification{}, nil)
		story.Markdown(runs.StoryFile)
		report.NewEstate([]report.Digest{digest}, report.View{Now: digest.Started, Address: func(string, string) string { return "" }}).RepositoryPage(run)
		if !json.Valid(content) && len(run.Damage) == 0 {
			t.Errorf("%s is not JSON, and is not damage", file)
		}
	})
}
