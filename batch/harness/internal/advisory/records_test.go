package advisory

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// about is a record that affects every version of a package. Its fields come first.
func about(id, ecosystem, name, fields string) string {
	return fmt.Sprintf(`{"id": %q, %s "affected": [{"package": {"name": %q, "ecosystem": %q}, "ranges": [
		{"type": "GIT", "repo": "https://git.example/a", "events": [{"introduced": "0"}]}, {"type": "ECOSYSTEM", "events": [{"introduced": "0"}]}]},
		{"package": {"name": "other", "ecosystem": "Of the future"}, "versions": ["1"]}]}`, id, fields, name, ecosystem)
}

func lookUpIn(t *testing.T, records []string, items ...runs.Item) runs.Lookup {
	t.Helper()
	named := map[string]string{}
	for i, record := range records {
		named[fmt.Sprint(i)] = record
	}
	dir := t.TempDir()
	file := DatabaseFile(dir, items[0].Ecosystem)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil || os.WriteFile(file, zipOf(t, named), 0o600) != nil {
		t.Fatal("could not write the database", err)
	}
	source, err := Open(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return source.Lookup(t.Context(), items)
}

func TestNamesAreComparedByTheEcosystemsOwnRule(t *testing.T) {
	for _, c := range []struct {
		ecosystem, inRecord, inLock string
		same                        bool
	}{
		{"PyPI", "plone-api", "plone.api", true}, {"PyPI", "Plone_API", "plone.api", true},
		{"NuGet", "Acme.Json", "acme.json", true}, {"NuGet", "Acme.Json", "Acme-Json", false},
		{"Packagist", "Acme/kit", "acme/kit", true}, {"SwiftURL", "git.example/Acme/Net", "git.example/acme/net", true},
		{"npm", "pad.left", "pad-left", false}, {"npm", "Pad", "pad", false}, {"crates.io", "tick", "tick", true},
		{"RubyGems", "parse", "parse", true}, {"Hex", "box", "box", true}, {"Pub", "http", "http", true}, {"Maven", "a:b", "a:b", true},
		{"Hackage", "text", "text", true}, {"CRAN", "plot", "plot", true}, {"Julia", "Plot", "Plot", true},
	} {
		item := runs.Item{Package: c.inLock, Version: "1.0.0", Ecosystem: c.ecosystem}
		got := lookUpIn(t, []string{about("A-1", c.ecosystem, c.inRecord, "")}, item)
		if got.Status != runs.Pass || len(got.Gaps) > 0 || (len(got.Advisories) == 1 && got.Advisories[0].About(item, item.Version)) != c.same {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}

func TestWhatCannotBeLookedUpSpoilsNothingElse(t *testing.T) {
	sound, branch := runs.Item{Package: "a", Version: "1.0", Ecosystem: "CRAN"}, runs.Item{Package: "a", Version: "main", Ecosystem: "CRAN"}
	pod := runs.Item{Package: "a", Version: "1.0", Ecosystem: "CocoaPods"}
	got := lookUpIn(t, []string{about("A-1", "CRAN", "a", "")}, sound, branch, pod)
	if len(got.Advisories) != 1 || len(got.Gaps) != 2 || !Answers(got, sound) || Answers(got, branch) || Answers(got, pod) || got.Advisories[0].About(pod, "1.0") {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyAReportOfMalwareIsMalicious(t *testing.T) {
	item := runs.Item{Package: "pad", Version: "1.0.0", Ecosystem: "npm"}
	for _, c := range []struct {
		id, fields string
		malicious  bool
	}{
		{"MAL-1", "", true},
		{"A-1", `"aliases": ["MAL-1"],`, true},
		{"A-1", `"database_specific": {"cwe_ids": ["CWE-506"]},`, true},
		{"A-1", `"summary": "Malicious Package in pad",`, true},
		{"A-1", `"summary": "Malicious code in templates", "details": "An attacker can upload an archive that includes a backdoor.",`, false},
	} {
		records := []string{about(c.id, "npm", "pad", c.fields)}
		if got := lookUpIn(t, records, item).Advisories; len(got) != 1 || got[0].Malicious != c.malicious {
			t.Errorf("%+v gives %+v", c, got)
		}
		fork := item
		fork.Unreleased = true
		if got := lookUpIn(t, records, fork).Advisories; (len(got) == 0) != c.malicious {
			t.Errorf("for a copy from outside the registry, %+v gives %+v", c, got)
		}
	}
}

func TestALinkToACommitIsAFixWhateverItsType(t *testing.T) {
	const commit = "https://git.example/a/pad/commit/0a1b2c3d4e5f"
	references := fmt.Sprintf(`"references": [{"type": "WEB", "url": %q}, {"type": "WEB", "url": "https://git.example/a/pad/commits/main"},
		{"type": "INTRODUCED", "url": "https://git.example/a/pad/commit/9f8e7d6c"}],`, commit)
	got := lookUpIn(t, []string{about("A-1", "npm", "pad", references)}, runs.Item{Package: "pad", Version: "1.0.0", Ecosystem: "npm"})
	if len(got.Advisories) != 1 || !slices.Equal(got.Advisories[0].FixReferences, []string{commit}) {
		t.Errorf("got %+v", got)
	}
}

func TestADatabaseIsAsOldAsItsNewestRecord(t *testing.T) {
	var records []string
	for i, day := range []string{"2021-03-04", "2020-01-01", "2999-01-01"} {
		records = append(records, about(fmt.Sprint("A-", i), "npm", "other", `"modified": "`+day+`T00:00:00Z",`))
	}
	got := lookUpIn(t, records, runs.Item{Package: "pad", Version: "1.0.0", Ecosystem: "npm"})
	if len(got.Databases) != 1 || got.Databases[0].Newest.Format(time.DateOnly) != "2021-03-04" {
		t.Errorf("got %+v", got.Databases)
	}
}

func TestRecordsThatShareAnAliasAreOneIssue(t *testing.T) {
	got := lookUpIn(t, []string{
		about("A-1", "npm", "pad", `"aliases": ["CVE-1"],`), about("A-2", "npm", "pad", `"aliases": ["CVE-2"],`), about("A-3", "npm", "pad", `"aliases": ["CVE-1", "A-2"],`),
		about("B-1", "npm", "pad", ""), about("C-1", "npm", "pad", `"withdrawn": "2020-01-01T00:00:00Z",`),
	}, runs.Item{Package: "pad", Version: "1.0.0", Ecosystem: "npm"}).Advisories
	if len(got) != 2 || !slices.Equal(got[0].Aliases, []string{"A-2", "A-3", "CVE-1", "CVE-2"}) || got[1].ID != "B-1" {
		t.Errorf("got %+v", got)
	}
}

func TestARecordWithoutASummaryGivesTheStartOfItsDetails(t *testing.T) {
	got := lookUpIn(t, []string{about("A-1", "npm", "pad", `"details": "Pads\ntoo `+strings.Repeat("much ", 40)+`",`)},
		runs.Item{Package: "pad", Version: "1.0.0", Ecosystem: "npm"}).Advisories
	if want := "Pads too " + strings.Repeat("much ", 26) + "…"; got[0].Excerpt != want || got[0].Summary != "" {
		t.Errorf("the excerpt is %q, want %q", got[0].Excerpt, want)
	}
}
