package advisory

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

func TestTheWorstRatingOfAllAliasesCounts(t *testing.T) {
	// GHSA-6c5p-j8vq-pqhj has both, and GitHub scores them 7.4 and 9.3.
	const three, four = "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:N", "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:N/SC:N/SI:N/SA:N"
	rated := func(kind, vector string) string {
		return fmt.Sprintf(`"severity": [{"type": %q, "score": %q}],`, kind, vector)
	}
	for want, fields := range map[string][]string{
		"high 7.4":     {"", rated("CVSS_V3", three)},
		"critical 9.3": {rated("CVSS_V4", four), rated("CVSS_V3", three)},
		"medium 0":     {`"database_specific": {"severity": "MODERATE"},`, rated("CVSS_V3", "CVSS:3.1/broken")},
		"medium 5":     {rated("CVSS_V2", "AV:N/AC:L/Au:N/C:N/I:N/A:P")},
		" 0":           {""},
		// GHSA-crjg-w57m-rqqf: its word goes by its CVSS 3 score of 6.5.
		"high 7.7": {`"database_specific": {"severity": "MODERATE"}, "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:U/C:N/I:N/A:H"},
			{"type": "CVSS_V4", "score": "CVSS:4.0/AV:N/AC:L/AT:P/PR:N/UI:P/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"}],`},
		// GHSA-jjg7-2v4v-x38h scores 6.9, and its alias PYSEC-2024-60 higher.
		"high 7.5": {rated("CVSS_V4", "CVSS:4.0/AV:L/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N"), rated("CVSS_V3", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H")},
		// GHSA-qppj-fm5r-hxr3 is just under the next band.
		"medium 6.9": {rated("CVSS_V4", "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:L/SC:N/SI:N/SA:N")},
	} {
		var records []string
		for i, field := range fields {
			records = append(records, "{"+field+record(fmt.Sprint("GHSA-", i, "1"), "example.com/lib", "1.2.0", "")[1:])
		}
		found := lookUpIn(t, records, goItem("example.com/lib", "v1.1.0")).Advisories
		if len(found) != 1 || fmt.Sprint(found[0].Severity, " ", found[0].CVSS.Score) != want {
			t.Errorf("%q give %+v, want %s", fields, found, want)
		}
	}
	if runs.Severity("").Rank() <= runs.Medium.Rank() {
		t.Error("an advisory without a rating passes for a mild one")
	}
}

func TestAnAliasGivesTheFixThatTheFirstRecordLacks(t *testing.T) {
	const ending = `{"id": %q, "aliases": ["CVE-1"], "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"name": "example.com/lib", "ecosystem": "Go"},
		"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {%q: %q}]}]}]}`
	records := []string{fmt.Sprintf(ending, "GHSA-1", "last_affected", "1.1.0"), fmt.Sprintf(ending, "GO-1", "fixed", "1.2.0")}
	found := lookUpIn(t, records, goItem("example.com/lib", "v1.1.0")).Advisories
	if len(found) != 1 || fmt.Sprintf("%s %s %s", found[0].ID, found[0].LastAffected, found[0].Fixed) != "GHSA-1 [v1.1.0] [v1.2.0]" {
		t.Errorf("got %+v", found)
	}
}

func TestListsOfExploitsAreDatedAndABadDownloadReplacesNone(t *testing.T) {
	var scores bytes.Buffer
	zipped := gzip.NewWriter(&scores)
	fmt.Fprint(zipped, "#model_version:v2025.03.14,score_date:2026-09-03T12:55:00Z\ncve,epss,percentile\nCVE-2024-1,0.42,0.9\n")
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"/exploits/epss_scores-current.csv.gz":           scores.String(),
		"/exploits/known_exploited_vulnerabilities.json": `{"dateReleased": "2026-09-01T17:04:19.9796Z", "vulnerabilities": [{"cveID": "CVE-2024-1", "dateAdded": "2026-08-25"}]}`,
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, files[r.URL.Path]) }))
	defer mirror.Close()
	dir := t.TempDir()
	if none, err := ReadExploits(dir); err != nil || !none.KnownAsOf.IsZero() {
		t.Errorf("an empty folder gives %+v, %v", none, err)
	}
	if problems := UpdateExploits(t.Context(), mirror.URL, dir); len(problems) > 0 {
		t.Fatal(problems)
	}
	clear(files)
	if problems := UpdateExploits(t.Context(), mirror.URL, dir); len(problems) != 2 || !strings.Contains(problems[0], "is not that list") {
		t.Errorf("empty answers give %q", problems)
	}
	x, err := ReadExploits(dir)
	got := fmt.Sprint(x.KnownAsOf.Format(time.DateOnly), " ", x.Known["CVE-2024-1"].Format(time.DateOnly), " ", x.ChancesAsOf.Format(time.DateOnly), " ", x.Chances)
	if want := "2026-09-01 2026-08-25 2026-09-03 map[CVE-2024-1:0.42]"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
