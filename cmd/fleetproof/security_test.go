package main

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openvex/go-vex/pkg/vex"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A flaw is in an npm package below version 2.
type flaw struct{ id, name, rating, summary string }

func (e estate) publishFlaws(flaws ...flaw) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, f := range flaws {
		w, err := archive.Create(f.id + ".json")
		must(e.T, err)
		fmt.Fprintf(w, `{"id": %q, "aliases": ["CVE-2026-%s"], "summary": %q, "modified": %q, "database_specific": {"severity": %q}, "affected": [
			{"package": {"name": %q, "ecosystem": "npm"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]}]}]}`,
			f.id, strings.TrimPrefix(f.id, "GHSA-"), f.summary, time.Now().UTC().Format(time.RFC3339), f.rating, f.name)
	}
	must(e.T, archive.Close())
	e.write("osv/osv-scalibr/npm/all.zip", zipped.String())
}

// addWeb commits a repository that gets left-pad by way of @shop/frame.
func (e estate) addWeb(name, version string, files ...string) {
	e.commit(name, append(files, "package.json", `{"dependencies": {"@shop/frame": "1"}}`, "package-lock.json", `{"lockfileVersion": 3, "packages": {
		"": {"dependencies": {"@shop/frame": "1"}}, "node_modules/@shop/frame": {"version": "1.0.0", "dependencies": {"left-pad": "*"}},
		"node_modules/left-pad": {"version": "`+version+`"}}}`)...)
}

func (e estate) wantStandings(want ...string) {
	e.Helper()
	rows, err := csv.NewReader(strings.NewReader(e.read("out/site/advisories.csv"))).ReadAll()
	must(e.T, err)
	var got []string
	for _, row := range rows[1:] {
		got = append(got, strings.Join(row[:4], " "))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		e.Errorf("advisories.csv has %q, want %q", got, want)
	}
}

const twoTeams = "repositories: [{url: repositories/cart, team: shop}, {url: repositories/till, team: pay}]\n"

func TestADayOfSecuritysWork(t *testing.T) {
	slow(t)
	e := newEstate(t, twoTeams+"decisions: decisions.yaml\ngate: {severity: high}")
	e.addWeb("cart", "1.3.0")
	e.addWeb("till", "1.10.0")
	padding := flaw{"GHSA-1", "left-pad", "HIGH", "=cmd|' /C calc'!A0 <b>"}
	e.publishFlaws(padding)
	e.says(2, "decisions.yaml: .*no such file", "batch")
	e.write("decisions.yaml", "")
	e.says(1, "cart: it has 1 advisory of high severity or worse", "batch")
	e.wantStandings("cart GHSA-1 high open", "till GHSA-1 high open")
	e.matches(e.read("out/site/advisories.csv"), `,'=cmd`)
	e.matches(e.read("out/site/packages.csv"), `cart,left-pad,1.3.0,npm,shop,production,'@shop/frame`)
	e.matches(e.read("out/site/teams/shop.atom"), `<title>cart: GHSA-1 in left-pad 1.3.0 \(high\)`)
	e.matches(e.read("out/site/upgrades/index.html"), `left-pad.*2\.0\.0`)
	for range 2 { // from the site's index, and then from the runs
		e.says(0, `\ncart +1.3.0 +npm +shop +production +@shop/frame\nLeft-Pad@<1.9 is known to be in 1 of 2 repositories.\n$`, "who", "Left-Pad@<1.9")
		e.says(0, `@shop/frame is known to be in 2 of 2`, "who", "@shop/frame")
		os.Remove(e.path("out/site/.fleetproof-site.packages"))
	}
	e.says(2, "not a range of versions", "who", "left-pad@latest")

	// The entry that the page offers counts once it is filled in.
	offered := regexp.MustCompile(`(?s)- advisory: .*?until: [\d-]+`).FindString(strings.ReplaceAll(e.read("out/site/repositories/cart.html"), "&#34;", `"`))
	e.write("decisions.yaml", offered)
	e.says(2, "decisions.yaml: line 4: this decision has no reason", "site")
	filled := strings.Replace(strings.Replace(offered, `""`, "only pads constants", 1), `""`, "security", 1)
	e.write("decisions.yaml", filled+"\n"+strings.Replace(filled, "GHSA-1", "GHSA-9", 1))
	e.addWeb("till", "2.0.0")
	e.says(0, "warning: decisions.yaml, line 7: the decision on GHSA-9 matches nothing", "batch")
	e.wantStandings("cart GHSA-1 high accepted", "till GHSA-1 high fixed")
	e.matches(e.read("out/site/repositories/cart.html"), "only pads constants")
	e.wantExports("cart")

	// A new flaw is found with the repositories out of reach, and a worse rating ends the decision.
	must(t, os.Rename(e.path("repositories"), e.path("away")))
	padding.rating = "CRITICAL"
	e.publishFlaws(padding, flaw{"GHSA-2", "@shop/frame", "", "Frames leak"})
	e.says(1, "no repository was fetched", "batch", "--advisories-only")
	e.wantStandings("cart GHSA-1 critical open", "cart GHSA-2 unrated open", "till GHSA-1 high fixed", "till GHSA-2 unrated open")
	e.matches(e.read("out/site/decisions/index.html"), "it is now rated critical")

	// It cannot make a repository known again that a full batch has lost.
	e.exits(1, "batch")
	e.says(1, "till: not all of its advisories are known", "batch", "--advisories-only")
	e.says(0, `1.3.0 \(last known on (?s:.*)The answer is partial`, "who", "left-pad")
}

func TestWhoTakesNothingFromItsCacheThatNoLongerVerifies(t *testing.T) {
	slow(t)
	e := newEstate(t, twoTeams)
	e.addWeb("cart", "1.3.0")
	e.addWeb("till", "1.10.0")
	listed := folderOf(e.batch()["cart"]) + "/" + runs.WorklistFile
	e.batch() // a quiet night, which rests on the first
	must(t, os.RemoveAll(e.path("out/site")))
	const both = `\ncart +1.3.0 +npm +shop +production +@shop/frame\ntill +1.10.0 .*\nleft-pad is known to be in 2 of 2 repositories.\n$`
	e.says(0, both, "who", "left-pad")

	kept := e.contents("cache/inventories")
	if len(kept) != 2 {
		t.Fatalf("the batch left %d files in the cache, want one for each repository", len(kept))
	}
	for name, content := range kept {
		e.write("cache/inventories/"+name, strings.ReplaceAll(content, "1.3.0", "9.9.9"))
	}
	e.says(0, both, "who", "left-pad")

	e.exits(0, "doctor", "--signing-key", "stranger.key")
	e.says(0, `in 0 of 2 repositories.\nThe answer is partial`, "who", "left-pad", "--key", "stranger.pub")
	e.says(0, both, "who", "left-pad")

	// The edit keeps the file's size and the time of its last modification.
	before, err := os.Stat(e.path(listed))
	must(t, err)
	e.write(listed, strings.ReplaceAll(e.read(listed), "1.3.0", "9.9.9"))
	must(t, os.Chtimes(e.path(listed), before.ModTime(), before.ModTime()))
	e.says(0, `in 1 of 2 repositories.\nThe answer is partial.*\n  cart: no run has listed`, "who", "left-pad")
}

func (e estate) wantExports(name string) {
	e.Helper()
	merged, err := vex.Parse([]byte(e.read("out/site/exports/" + name + ".openvex.json")))
	if must(e.T, err); len(merged.Statements) != 1 || merged.Statements[0].Status != vex.StatusAffected || !strings.Contains(merged.Statements[0].ActionStatement, "only pads constants") {
		e.Errorf("the merged VEX has %+v", merged.Statements)
	}
	written := e.read("out/site/exports/" + name + ".sarif")
	log, err := sarif.FromString(written)
	if must(e.T, err); len(log.Runs[0].Results[0].Suppressions) != 1 {
		e.Errorf("the decided advisory is not suppressed:\n%s", written)
	}
	e.validateSARIF(written)
}

func (e estate) validateSARIF(written string) {
	// The library would validate what it has read, and not the file. So its copy of OASIS's schema is taken from its source.
	dir, err := exec.CommandContext(e.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	must(e.T, err)
	source, err := os.ReadFile(strings.TrimSpace(string(dir)) + "/schema.go")
	must(e.T, err)
	described, schemaErr := jsonschema.UnmarshalJSON(bytes.NewReader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')]))
	document, documentErr := jsonschema.UnmarshalJSON(strings.NewReader(written))
	compiler := jsonschema.NewCompiler()
	must(e.T, schemaErr, documentErr, compiler.AddResource("sarif.json", described))
	must(e.T, compiler.MustCompile("sarif.json").Validate(document))
}

func TestARepositorysOwnDecisionsCountOnlyIfTheFleetFileSaysSo(t *testing.T) {
	slow(t)
	e := newEstate(t, twoTeams)
	e.addWeb("cart", "1.3.0", "osv-scanner.toml", "[[IgnoredVulns]]\nid = \"CVE-2026-1\"\nignoreUntil = 2999-01-01\nreason = \"no input reaches it\"\n")
	e.addWeb("till", "1.3.0", ".vex/till.json", `{"statements": [{"vulnerability": {"name": "GHSA-1"}, "status": "not_affected", "justification": "component_not_present"}]}`)
	e.publishFlaws(flaw{"GHSA-1", "left-pad", "LOW", "Pads"})
	e.batch()
	e.wantStandings("cart GHSA-1 low open", "till GHSA-1 low open")
	e.fleet(twoTeams + "defaults: {own_decisions: true}")
	e.batch()
	e.wantStandings("cart GHSA-1 low accepted", "till GHSA-1 low not-affected")
}

func TestANightOfAdvisoriesOnlyKeepsItsMeaningInAFold(t *testing.T) {
	slow(t)
	const cart = "repositories: [{url: repositories/cart}]\n"
	e := newEstate(t, cart+"fold_after: 0")
	e.addWeb("cart", "1.3.0")
	padding := flaw{"GHSA-1", "left-pad", "HIGH", "Pads"}
	e.publishFlaws(padding)
	e.batch()
	e.batch()
	e.publishFlaws(padding, flaw{"GHSA-2", "@shop/frame", "LOW", "Frames leak"})
	e.batch("--advisories-only")
	e.publishFlaws(padding)
	e.batch("--advisories-only")
	if folds := runs.Folds(e.path("out/runs/cart")); len(folds) > 0 {
		t.Errorf("a batch that should be quick made the folds %q", folds)
	}

	// Only a folded night then knows of the advisory that was withdrawn.
	e.batch()
	var folded []*runs.Run
	for _, dir := range runs.Folds(e.path("out/runs/cart")) {
		for night := range (evidence.Policy{}).Open(dir) {
			folded = append(folded, night)
		}
	}
	// A fold goes by folders' names, which do not order the nights of one second.
	slices.SortFunc(folded, func(a, b *runs.Run) int { return a.Record.Started.Compare(b.Record.Started) })
	var unfetched []bool
	for _, night := range folded {
		unfetched = append(unfetched, night.Carried.Unfetched)
	}
	if !slices.Equal(unfetched, []bool{false, true}) {
		t.Errorf("want the quiet night and the first lookup in a fold, got %v", unfetched)
	}
	e.wantStandings("cart GHSA-1 high open", "cart GHSA-2 low cleared")

	must(t, os.Rename(e.path("repositories"), e.path("away")))
	e.publishFlaws(padding, flaw{"GHSA-3", "@shop/frame", "LOW", "Frames bend"})
	e.batch("--advisories-only")
	e.wantStandings("cart GHSA-1 high open", "cart GHSA-2 low cleared", "cart GHSA-3 low open")
	must(t, os.RemoveAll(e.path("out/site")))
	e.says(0, `left-pad is known to be in 1 of 1 repository.\n$`, "who", "left-pad")
}

func TestSARIFPointsAtTheFileOfEachResult(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.addGo("app")
	e.commit("app", "web/package-lock.json", `{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}`,
		".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    steps:\n      - uses: someone/action@main\n")
	e.batch()
	log, err := sarif.FromString(e.read("out/site/exports/app.sarif"))
	must(t, err)
	var got []string
	for _, result := range log.Runs[0].Results {
		place := result.Locations[0].PhysicalLocation
		got = append(got, fmt.Sprint(*result.RuleID, " ", *place.ArtifactLocation.URI, ":", *place.Region.StartLine))
	}
	want := []string{"GHSA-1 web/package-lock.json:1", "defect m.go:11", "pipeline .github/workflows/ci.yml:5"}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
