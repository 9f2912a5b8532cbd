//go:build bench

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// Each run is a signed copy of a real one, with other packages. The peer is what people did before: jq over every work list.
func TestBenchWho(t *testing.T) {
	const repositories, packages, names, quietNights = 1000, 500, 20_000, 6
	e, random := newEstate(t, ""), seedtest.Seed(t).Stream("packages")
	e.addLarge("sample", packages)
	sample := func() *runs.Run {
		return runs.Examine(e.path(filepath.Join("samples/sample", e.batch("--runs", "samples", "--out", "sample-site")["sample"].Run)))
	}
	full, quiet, tonight := sample(), sample(), time.Now().UTC()
	var sources []*runs.Run
	for i := range repositories {
		worklist, renamed := *full.Worklist, map[string]string{}
		worklist.Items = slices.Clone(worklist.Items)
		for j := range worklist.Items {
			if item := &worklist.Items[j]; strings.HasPrefix(item.Package, "package-") {
				item.Package, item.Version = fmt.Sprint("package-", j+packages*random.IntN(1+j*names/packages/packages)), fmt.Sprintf("1.%d.0", random.IntN(20))
				renamed[item.PURL] = "pkg:npm/" + item.Package + "@" + item.Version
			}
		}
		for j, item := range worklist.Items {
			if purl := renamed[item.PURL]; purl != "" {
				worklist.Items[j].PURL, worklist.Items[j].Via = purl, renamed[item.Via]
			}
		}
		sources = append(sources, e.copyRun(full, fmt.Sprint("app-", i), tonight.Add(-(quietNights+1)*time.Hour), runs.WorklistFile, worklist))
	}
	who := func() cost {
		took := measureCommand(t, e.command("who", "package-1@<1.10"))
		e.says(0, "is known to be in 1000 of 1000 repositories.\n$", "who", "package-1")
		return took
	}
	first, again := who(), who()
	peer := measure(t, "sh", "-c", `jq -c '.items[] | select(.package == "package-1")' "$0"/*/*/intake/worklist.json`, e.path("out/runs"))
	build := measureCommand(t, e.command("site"))
	indexed := who()
	for _, source := range sources {
		carried := runs.Carried{RunID: source.Record.RunID, Folder: filepath.Base(source.Dir), Started: source.Record.Started, Statement: evidence.StatementDigest(source)}
		for night := range quietNights {
			e.copyRun(quiet, source.Record.Repository, tonight.Add(-time.Duration(night+1)*time.Hour), runs.CarriedFile, carried)
		}
	}
	unseen, seen := who(), who()
	t.Logf("jq: %s, %s of CPU; the site: %s and %d MB", peer.wall, peer.cpu, build.wall, build.peakMB)
	for name, c := range map[string]cost{
		"from the index": indexed, "no site, empty cache": first, "no site": again, "an old site, and nights that nothing has verified": unseen, "an old site": seen,
	} {
		t.Logf("who, %s: %s, %s of CPU, %.2f of jq's CPU, %d MB", name, c.wall, c.cpu, c.cpu.Seconds()/peer.cpu.Seconds(), c.peakMB)
	}
	t.Log(strings.TrimSpace(e.sh(".", "du -k out/site/packages/names.js out/site/packages/uses-0.js out/site/packages.csv out/site/packages")))
	if keep := os.Getenv("FLEETPROOF_BENCH_KEEP"); keep != "" { // to try the search in a browser
		must(t, os.Rename(e.path("out"), keep))
	}
}

// addLarge commits a repository with 20 direct dependencies, of which each package needs five more. One has an advisory.
func (e estate) addLarge(name string, packages int) {
	needing := func(from, to int) map[string]any {
		needs := map[string]string{}
		for i := from; i < min(to, packages); i++ {
			needs[fmt.Sprint("package-", i)] = "*"
		}
		return map[string]any{"version": "1.0.0", "dependencies": needs}
	}
	locked := map[string]any{"": needing(1, 20), "node_modules/left-pad": needing(0, 0)}
	for i := 1; i < packages; i++ {
		locked[fmt.Sprint("node_modules/package-", i)] = needing(max(20, 5*i), 5*i+5)
	}
	lock, err := json.Marshal(map[string]any{"lockfileVersion": 3, "packages": locked})
	must(e.T, err)
	e.commit(name, "package.json", "{}", "package-lock.json", string(lock))
}

// copyRun signs a copy of a run in which one record is replaced.
func (e estate) copyRun(sample *runs.Run, repository string, started time.Time, replaced string, with any) *runs.Run {
	record := sample.Record
	record.Repository, record.Started, record.Batch = repository, started, runs.BatchID(started)
	w, err := runs.Create(e.path("out/runs"), record)
	must(e.T, err)
	for file, content := range sample.Contents(sample.Files) {
		if target := filepath.Join(w.Dir(), file); file != runs.RecordFile {
			must(e.T, os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, content, 0o644))
		}
	}
	signer, err := evidence.OpenSigner(e.path("signing.key"))
	must(e.T, err, w.JSON(replaced, with))
	must(e.T, signer.SignRun(w))
	return &runs.Run{Dir: w.Dir(), Record: record}
}
