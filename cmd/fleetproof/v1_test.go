package main

import (
	"bytes"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// testdata/v1 was made by fleetproof, and must never be edited or made again: every release has to open, verify and replay it.
const v1Folder, v1Run = "testdata/v1", "runs/billing/*"

func TestWhatVersion1StoredStillWorks(t *testing.T) {
	e := newEstate(t, "")
	must(t, os.Remove(e.path("fleet.yaml")), os.CopyFS(e.dir, os.DirFS(v1Folder)), conform(e.path("runs")))
	e.sh(".", "git clone -q billing.bundle billing")
	folders, err := filepath.Glob(e.path(v1Run))
	must(t, err)
	for _, folder := range folders {
		e.says(0, "(?m)^trusted", "verify", folder, "-f", "fleet.yaml")
		e.says(0, `G6 +met(?s:.*)G11 +met`, "assess", folder)
	}
	if run := runs.Examine(folders[0]); len(folders) != 2 || len(run.Damage) > 0 || len(run.Packages[0].Accepted()) == 0 || run.Reviews[0].Acceptance.Counts.Accepted == 0 {
		t.Errorf("of %d runs, the first has lost something: %v", len(folders), run.Damage)
	}
	e.says(0, "The replay gives the same", "replay", folders[0], "--sandbox", "bwrap")
	e.says(0, `Share\(`, "seeds", "list")
	e.exits(0, "site")
	e.matches(e.read("out/site/index.html"), "billing")
	e.exits(0, "batch")
}

// FuzzRecords replaces one file of that run. Whatever it holds, the run must be shown, and as broken if the file is signed.
func FuzzRecords(f *testing.F) {
	folders, _ := filepath.Glob(path.Join(v1Folder, v1Run))
	original := runs.Examine(folders[0])
	files, contents := slices.DeleteFunc(slices.Clone(original.Files), runs.Derived), maps.Collect(original.Contents(original.Files))
	for i, file := range files {
		f.Add(uint(i), contents[file])
	}
	dir := f.TempDir()
	if err := os.CopyFS(dir, os.DirFS(original.Dir)); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, which uint, content []byte) {
		file := files[which%uint(len(files))]
		must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
		defer func() { must(t, os.WriteFile(filepath.Join(dir, file), contents[file], 0o600)) }()
		run := runs.Examine(dir)
		verification := evidence.Verify(run, nil)
		story, digest := report.Story(run, verification, nil)
		story.Markdown(runs.StoryFile)
		report.NewEstate([]report.Digest{digest}, report.View{Now: digest.Started, Address: func(string, string) string { return "" }}).RepositoryPage(run)
		if (verification.Trust == runs.Intact) != bytes.Equal(content, contents[file]) {
			t.Errorf("with another %s the run is %s", file, verification.Trust)
		}
	})
}
