//go:build bench

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// The peer is what people did before: jq over every work list.
func TestBenchWho(t *testing.T) {
	const repositories, packages, names = 1000, 500, 20_000
	e, random := estate{T: t, dir: t.TempDir()}, seedtest.Seed(t).Stream("packages")
	signer, err := evidence.OpenSigner(e.path("signing.key"))
	must(t, err)
	for i := range repositories {
		var worklist runs.Worklist
		for j := range packages {
			name, version := fmt.Sprint("package-", j+packages*random.IntN(1+j*names/packages/packages)), fmt.Sprintf("1.%d.0", random.IntN(20))
			item := runs.Item{Package: name, Version: version, PURL: "pkg:npm/" + name + "@" + version, Ecosystem: "npm", Change: runs.ChangeNone, Depth: 1}
			if j >= 20 {
				item.Depth, item.Via = 2, worklist.Items[j/5].PURL
			}
			worklist.Items = append(worklist.Items, item)
		}
		w, err := runs.Create(e.path("out/runs"), runs.Record{
			Format: runs.Format, RunID: fmt.Sprint(i), Repository: fmt.Sprint("app-", i), Status: runs.Finished, Started: time.Now(),
		})
		must(t, err)
		must(t, w.JSON(runs.WorklistFile, worklist), w.JSON(runs.LookupFile, runs.Lookup{Status: runs.Pass}), signer.SignRun(w))
	}
	unindexed := measureCommand(t, e.command("who", "package-0@<1.10"))
	build := measureCommand(t, e.command("site"))
	indexed := measureCommand(t, e.command("who", "package-0@<1.10"))
	peer := measure(t, "sh", "-c", `jq -c '.items[] | select(.package == "package-0")' "$0"/*/*/intake/worklist.json`, e.path("out/runs"))
	all, _ := e.exits(0, "who", "package-0")
	e.matches(all, "is known to be in 1000 of 1000 repositories")
	t.Logf("who: %s, %.3f of jq's %s; without the index %s, %.2f of it; the site %s and %d MB", indexed.wall, indexed.over(peer), peer.wall,
		unindexed.wall, unindexed.over(peer), build.wall, build.peakMB)
	t.Log(strings.TrimSpace(e.sh(".", "du -k out/site/packages/names.js out/site/packages/uses-0.js out/site/packages.csv out/site/packages")))
	if keep := os.Getenv("FLEETPROOF_BENCH_KEEP"); keep != "" { // to try the search in a browser
		must(t, os.Rename(e.path("out/site"), keep))
	}
}
