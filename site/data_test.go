package site_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/site"
)

func TestTheFeedUpdatesARegressionOnceItIsRepaired(t *testing.T) {
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	must(t, err)
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir()}
	var feeds []string
	for night, probe := range []runs.Outcome{runs.Pass, runs.Skipped, runs.Skipped, runs.Pass} {
		options.Now = time.Date(2026, 1, 1+night, 3, 0, 0, 0, time.UTC)
		w, err := runs.Create(options.Runs, runs.Record{Format: runs.Format, Repository: "shop", RunID: fmt.Sprint(night), Status: runs.Finished, Started: options.Now})
		must(t, err)
		must(t, w.JSON(runs.SelfcheckFile, runs.Selfcheck{Passed: true, Checks: []runs.Check{{Status: runs.Pass}}, Sandbox: runs.Probe{Status: probe}, Generated: options.Now}),
			w.JSON(runs.WorklistFile, runs.Worklist{Created: options.Now.Add(time.Second)}), signer.SignRun(w))
		feeds = append(feeds, builtFiles(t, options)["regressions.atom"])
	}
	if open := feeds[2]; strings.Count(open, "<entry>") != 1 || !strings.Contains(open, "is not met") {
		t.Errorf("while it is open, the feed is\n%s", open)
	}
	id := regexp.MustCompile(`urn:fleetproof:sha256:\w+`)
	if over := feeds[3]; strings.Count(over, "<entry>") != 1 || !strings.Contains(over, "was not met: repaired on 2026-01-04") || id.FindString(over) != id.FindString(feeds[1]) {
		t.Errorf("after the repair, the feed is\n%s", over)
	}
}
