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

var tonight = time.Date(2026, 3, 31, 3, 0, 0, 0, time.UTC)

func commitOf(repository int) string { return fmt.Sprintf("abcdef%034d", repository) }

// writeFleet writes tonight's run of each repository, and the earlier nights of app0000, whose figures differ every night.
// Tonight, repository i has i%7 advisories and catches i%100 of its 100 mutants.
func writeFleet(t *testing.T, repositories, nights int) site.Options {
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "key"))
	must(t, err)
	options := site.Options{Runs: t.TempDir(), Out: t.TempDir(), Now: tonight.Add(time.Hour)}
	write := func(i, back int) {
		started := tonight.AddDate(0, 0, -back)
		w, err := runs.Create(options.Runs, runs.Record{
			Format: runs.Format, Repository: fmt.Sprintf("app%04d", i), Team: fmt.Sprint("team", i%20), Ecosystem: "go", Head: commitOf(i),
			RunID: fmt.Sprintf("run%04dx%02d", i, back), Batch: runs.BatchID(started), Status: runs.Finished, Started: started,
		})
		must(t, err)
		own := runs.Package{Item: runs.Item{Package: "m", Folder: "m", Change: runs.ChangeFirstParty}}
		worklist, lookup := runs.Worklist{Items: []runs.Item{own.Item}}, runs.Lookup{Status: runs.Pass}
		for n := range (i + back) % 7 {
			name := fmt.Sprint("left-pad", n)
			worklist.Items = append(worklist.Items, runs.Item{Package: name, Version: "1.0.0", Ecosystem: "npm"})
			lookup.Advisories = append(lookup.Advisories, runs.Advisory{
				ID: fmt.Sprint("GO-2026-", n), Aliases: []string{fmt.Sprint("CVE-2026-100", n), fmt.Sprint("GHSA-aaaa-bbbb-ccc", n)}, Package: name, Version: "1.0.0",
				Summary: "A crafted input makes the parser allocate without limit", Fixed: []string{"1.0.1"}, Ecosystem: "npm",
				Severity: []runs.Severity{runs.Low, runs.High, runs.Medium, runs.Critical, ""}[n%5],
			})
		}
		caught := (i + back) % 100
		must(t, w.JSON(runs.WorklistFile, worklist), w.JSON(runs.LookupFile, lookup),
			w.JSON(own.Path(runs.MutationFile), runs.Mutation{Strength: &runs.Strength{Sites: 100, Own: caught, WithPatch: caught}}), signer.SignRun(w))
	}
	for i := range repositories {
		write(i, 0)
	}
	for back := 1; back < nights; back++ {
		write(0, back)
	}
	return options
}

func TestWithAThousandRepositoriesNoPageIsOver500KBAndNoneIsLost(t *testing.T) {
	t.Parallel()
	const repositories = 1000
	files := builtFiles(t, writeFleet(t, repositories, 90))
	listed, scripted := map[string]bool{}, map[string]bool{}
	for name, content := range files {
		if strings.HasSuffix(name, ".html") && len(content) > 500_000 {
			t.Errorf("%s has %d bytes", name, len(content))
		}
		if !strings.HasPrefix(name, "repositories.") {
			continue
		}
		for _, link := range regexp.MustCompile(`repositories/app\d+`).FindAllString(content, -1) {
			listed[link] = listed[link] || strings.HasSuffix(name, ".html")
			scripted[link] = scripted[link] || name == "repositories.html" || strings.HasSuffix(name, ".js")
		}
	}
	for i := range repositories {
		if link := fmt.Sprintf("repositories/app%04d", i); !listed[link] || !scripted[link] {
			t.Fatalf("%s is on a page of the list: %t; the script can load it: %t", link, listed[link], scripted[link])
		}
	}
	// Nothing has told whether the code reaches these advisories, which must not make them look harmless.
	wantOnPage(t, files, "repositories.html", `class="tone bad">6 open advisories`, `href="repositories.table-1.10.html"`)
	wantOnPage(t, files, "advisories/GO-2026-5.html", "reached in 0. For 142 it is not known whether the code reaches it.")
	wantOnPage(t, files, "index.html", "Other open advisories (857)", `The other 842 are in <a href="repositories.html">`)
}

func wantOnPage(t *testing.T, files map[string]string, name string, wants ...string) {
	t.Helper()
	rest := files[name]
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Errorf("%s lacks %q, or has it out of order", name, want)
			return
		}
	}
}

func TestTheFleetPageKeepsItsAnchorsAndAUsersLayoutItsData(t *testing.T) {
	options := writeFleet(t, 3, 9)
	files := builtFiles(t, options)
	for _, id := range strings.Fields("figures outcome news strength urgent trends repositories grid advisories fixing data") {
		if n := strings.Count(files["index.html"], `<section id="`+id+`"`); n != 1 {
			t.Errorf("the fleet page has %d sections %s", n, id)
		}
	}
	wantOnPage(t, files, "advisories/"+pageName(t, files, "advisories/", "GO-2026-0"), "CVE-2026-1000", "fixed in 1.0.1", "Teams that have it", "team1")
	wantOnPage(t, files, "goals/G11.html", "The rule", "at least 60%", "Who does not meet it", "app0002")

	options.Theme = t.TempDir()
	must(t, runs.Reopen(options.Theme).File("layouts/fleet.html", []byte(`{{ define "main" }}{{ range .Params.fleet.repositories }}[{{ .name }}]{{ end }}`+
		`{{ range (where .Params.story.sections "id" "trends") }}{{ with (index .blocks 0).chart.bars }}has bars{{ end }}{{ end }}{{ end }}`)))
	wantOnPage(t, builtFiles(t, options), "index.html", "[app0002][app0001][app0000]has bars")
}

// pageName finds the page in a folder whose name starts with a text, since a slug may end in a digest.
func pageName(t *testing.T, files map[string]string, folder, start string) string {
	t.Helper()
	for name := range files {
		if strings.HasPrefix(name, folder+start) {
			return strings.TrimPrefix(name, folder)
		}
	}
	t.Fatalf("there is no page %s%s", folder, start)
	return ""
}
