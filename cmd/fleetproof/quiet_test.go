package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

// addExposed commits packages that have advisories, and manifests that have no lock file and long names.
func (e estate) addExposed(name string, advisories, gaps int) {
	const packages = 10
	var zipped bytes.Buffer
	var locked []string
	archive := zip.NewWriter(&zipped)
	for i := range advisories {
		w, err := archive.Create(fmt.Sprintf("GHSA-%d.json", i))
		must(e.T, err)
		fmt.Fprintf(w, `{"id": "GHSA-%d", "summary": %q, "modified": %q, "affected": [{"package": {"name": "p%d", "ecosystem": "npm"},
			"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}]}]}]}`, i, strings.Repeat("It breaks. ", 20), time.Now().UTC().Format(time.RFC3339), i%packages)
	}
	for i := range packages {
		locked = append(locked, fmt.Sprintf(`"node_modules/p%d": {"version": "1.0.0"}`, i))
	}
	must(e.T, archive.Close())
	e.write("osv/osv-scalibr/npm/all.zip", zipped.String())
	files := []string{"package.json", "{}", "package-lock.json", `{"lockfileVersion": 3, "packages": {` + strings.Join(locked, ",") + "}}"}
	for i := range gaps {
		files = append(files, fmt.Sprint(strings.Repeat(strings.Repeat("long", 50)+"/", 5), i, "/package.json"), `{"dependencies": {"q": "^1.0.0"}}`)
	}
	e.commit(name, files...)
}

func (e estate) bytesIn(root string) (n int) {
	for _, content := range e.contents(root) {
		n += len(content)
	}
	return n
}

// With one repository, the night also pays for all that a batch adds once.
func TestAQuietNightCostsAtMost30KB(t *testing.T) {
	slow(t)
	for _, c := range []struct{ advisories, gaps int }{{3, 0}, {200, 40}} {
		e := newEstate(t, "")
		e.addExposed("app", c.advisories, c.gaps)
		e.batch()
		before := e.bytesIn("out")
		e.batch()
		entry := e.batch()["app"]
		cost := (e.bytesIn("out") - before) / 2
		if t.Logf("with %+v, a night costs %d bytes", c, cost); cost > 30_000 || !entry.Carried {
			t.Errorf("that is too much, or the night is not quiet: %+v", entry)
		}
		e.matches(e.pageOf(entry), fmt.Sprintf("%d open advisories", c.advisories))
		e.says(0, "trusted: .* in the carried run too", "verify", folderOf(entry), "--key", "signing.pub")
		// Whoever reads the lookup's file takes its list for the whole.
		if lookup, err := os.ReadFile(e.path(folderOf(entry) + "/" + runs.LookupFile)); err == nil && bytes.Count(lookup, []byte("GHSA-")) != c.advisories {
			t.Errorf("the night's lookup lacks advisories:\n%s", lookup)
		}
		must(t, conform(e.path("out/runs")))
	}
}

var pageLink = regexp.MustCompile(`href="([^":#]+)(?:#([^"]+))?"`)

// rebuilt returns the site's files, once it has checked that a cold build gives the same and that no link dangles.
func (e estate) rebuilt(now time.Time) map[string]string {
	e.Helper()
	must(e.T, os.RemoveAll(e.path("cold")))
	for _, out := range []string{"kept", "cold"} {
		_, err := site.Build(e.Context(), site.Options{Runs: e.path("out/runs"), Out: e.path(out), Now: now})
		must(e.T, err)
	}
	files := e.contents("kept")
	if !maps.Equal(files, e.contents("cold")) {
		e.Error("the incremental site differs from a cold one")
	}
	for name, content := range files {
		for _, link := range pageLink.FindAllStringSubmatch(content, -1) {
			target, exists := files[path.Join(path.Dir(name), link[1])]
			anchor := `id="` + link[2] + `"`
			if chosen, isPackage := strings.CutPrefix(link[2], "package="); isPackage { // the page's script looks it up
				target, anchor = files["packages/names.js"], `["`+chosen+`",`
			}
			if path.Ext(name) == ".html" && (!exists || link[2] != "" && !strings.Contains(target, anchor)) {
				e.Errorf("%s has the dangling link %s", name, link[0])
			}
		}
	}
	return files
}

func TestFoldedNightsStayOnTheSite(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addExposed("app", 20, 0)
	first, night := e.batch()["app"], e.batch()["app"]
	e.batch()
	e.commit("app")
	second := e.batch()["app"]
	now := time.Now().Add(time.Hour)
	before := e.rebuilt(now)
	sameFacts := func(event string) {
		t.Helper()
		after := e.rebuilt(now)
		for name, content := range before {
			unaffected := strings.HasPrefix(name, "trends.") || strings.HasPrefix(name, "badges/") || strings.HasPrefix(name, "advisories/") || strings.Contains(name, second.Run)
			if unaffected && after[name] != content {
				t.Errorf("%s has changed %s", event, name)
			}
		}
	}

	must(t, os.CopyFS(e.path("backup"), os.DirFS(e.path(folderOf(night)))))
	e.says(0, "Would fold 2 quiet nights", "prune", "--fold-after", "0", "--dry-run")
	e.says(0, "(?s)Folded 2 quiet nights.*Pruned 1 run", "prune", "--fold-after", "0", "--older-than", "0")
	sameFacts("folding and pruning")
	must(t, conform(e.path("out/runs")))
	fold := runs.Folds(e.path("out/runs/app"))[0]
	page := func() string { return e.read("kept/runs/app/" + path.Base(fold) + "*/index.html") }
	e.matches(page(), `(?s)one signed record.*`+first.Run+`.*20 open advisories`)
	e.says(0, "(?s)quiet night.*trusted: ", "verify", fold, "--key", "signing.pub")
	e.says(2, "was folded into .*"+path.Base(fold), "verify", folderOf(night))
	e.says(2, "is a fold", "assess", fold)

	must(t, os.CopyFS(e.path(folderOf(night)), os.DirFS(e.path("backup"))))
	sameFacts("a night that is also in its own folder")
	e.matches(e.read("kept/repositories/app.html"), "history has 4 runs")
	must(t, os.RemoveAll(e.path(folderOf(night))))
	sameFacts("removing that folder")

	lookup := folderOf(first) + "/" + runs.LookupFile
	content := e.read(lookup)
	e.write(lookup, content+"\n")
	e.says(1, "vulns.json differs", "verify", fold)
	e.rebuilt(now)
	e.matches(page(), "does not verify")
	e.write(lookup, content)

	record := "out/runs/app/" + path.Base(fold) + "/" + runs.FoldFile
	e.write(record, strings.ReplaceAll(e.read(record), `"finished"`, `"forged"`))
	e.says(1, "nights.json differs", "verify", fold)
	e.matches(e.rebuilt(now)["repositories/app.html"], "Nothing is taken from it: nights.json differs")
	if e.matches(page(), "nights.json</code> differs"); strings.Contains(page(), "open advisories") {
		t.Error("a fold that was edited still gives facts")
	}
}

func TestABatchFoldsOldNightsAndStillHasOneToCompareWith(t *testing.T) {
	slow(t)
	e := newEstate(t, "fold_after: 0")
	e.addNPM("app")
	for range 5 {
		e.batch()
	}
	dirs, err := runs.Find(e.path("out/runs"))
	if must(t, err); len(dirs)-len(runs.Folds(e.path("out/runs/app"))) != 3 {
		t.Errorf("want the real run, the last two nights and their month's fold: %q", dirs)
	}
	e.matches(e.read("out/site/repositories/app.html"), "5 runs, 5 of them finished")
}
