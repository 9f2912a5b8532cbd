package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

// testdata/v1 was made by fleetproof, and must never be edited or made again: every release has to open, verify and replay it.
const v1Folder, v1Run = "testdata/v1", "runs/billing/*"

func TestWhatVersion1StoredStillWorks(t *testing.T) {
	slow(t)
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
	e.says(0, "warning: no trusted signer signed tonight's runs", "batch")
}
