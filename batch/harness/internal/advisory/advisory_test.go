package advisory

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func record(id, module, fixed, extra string) string {
	return fmt.Sprintf(`{"id": %q, "modified": "2026-01-01T00:00:00Z", "summary": "A flaw", "aliases": ["CVE-%s"], "affected": [{
		"package": {"name": %q, "ecosystem": "Go"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": %q}]}]%s}]}`,
		id, id[len(id)-1:], module, fixed, extra)
}

var records = map[string]string{
	"GO-1":   record("GO-1", "example.com/lib", "1.2.0", `, "ecosystem_specific": {"imports": [{"path": "example.com/lib/p", "symbols": ["F"]}]}`),
	"GHSA-1": record("GHSA-1", "example.com/lib", "1.2.0", ""),
	"GO-2":   record("GO-2", "stdlib", "1.26.3", ""),
	"GO-3":   record("GO-3", "example.com/future", "1.0.0", `, "field_of_a_later_schema": 1`),
}

var (
	items = []runs.Item{goItem("example.com/lib", "v1.1.0"), goItem("example.com/lib", "v1.2.0"), goItem("stdlib", "1.26.2")}
	found = []runs.Advisory{
		{
			ID: "GO-1", Aliases: []string{"CVE-1", "GHSA-1"}, Summary: "A flaw", Package: "example.com/lib", Version: "v1.1.0", Ecosystem: "Go", Fixed: []string{"v1.2.0"},
			Imports: []runs.AdvisoryImport{{Path: "example.com/lib/p", Symbols: []string{"F"}}},
		},
		{ID: "GO-2", Aliases: []string{"CVE-2"}, Summary: "A flaw", Package: "stdlib", Version: "1.26.2", Ecosystem: "Go", Fixed: []string{"1.26.3"}},
	}
)

func goItem(name, version string) runs.Item {
	return runs.Item{Package: name, Version: version, Ecosystem: "Go"}
}

func zipOf(t *testing.T, files map[string]string) []byte {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, content := range files {
		w, err := archive.Create(name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(w, content)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return zipped.Bytes()
}

func databaseOf(t *testing.T, zipped []byte) string {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Dir(DatabaseFile(dir, "Go")), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(DatabaseFile(dir, "Go"), zipped, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantFailure(t *testing.T, lookup runs.Lookup, cause string) {
	t.Helper()
	if lookup.Status != runs.Fail || lookup.Advisories != nil || !strings.Contains(lookup.Error, cause) {
		t.Errorf("lookup = %+v, want a failure with %q", lookup, cause)
	}
}

func TestOfflineLookup(t *testing.T) {
	dir := databaseOf(t, zipOf(t, records))
	source, err := Open(dir, []string{"Go"})
	if err != nil {
		t.Fatal(err)
	}
	if got := source.Lookup(t.Context(), items); got.Status != runs.Pass || !reflect.DeepEqual(got.Advisories, found) {
		t.Errorf("lookup = %+v\nwant %+v", got, found)
	}
	wantFailure(t, source.Lookup(t.Context(), []runs.Item{goItem("example.com/future", "v0.1.0")}), "GO-3.json")
	if got := source.Lookup(t.Context(), []runs.Item{goItem("example.com/safe", "v1.0.0")}); got.Status != runs.Pass || len(got.Advisories) != 0 {
		t.Errorf("a package with no record gives %+v", got)
	}
	mixed := source.Lookup(t.Context(), append([]runs.Item{{Package: "left-pad", Version: "1.0.0", Ecosystem: "npm"}}, items...))
	if !reflect.DeepEqual(mixed.Advisories, found) || len(mixed.Gaps) != 1 || !strings.Contains(mixed.Gaps[0].Reason, "--ecosystem npm") {
		t.Errorf("with one ecosystem's database missing: %+v", mixed)
	}
	if err := os.Truncate(DatabaseFile(dir, "Go"), 10); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, source.Lookup(t.Context(), items), "zip")
}

func TestABadDatabaseIsRefused(t *testing.T) {
	good := zipOf(t, records)
	for dir, want := range map[string]string{
		t.TempDir():                     "is missing",
		databaseOf(t, good[:100]):       "is corrupt",
		databaseOf(t, zipOf(t, nil)):    "holds no advisories",
		databaseOf(t, []byte("<html>")): "is corrupt",
		databaseOf(t, zipOf(t, map[string]string{"GO-1": records["GO-1"], "GO-9": "{"})): "GO-9.json",
	} {
		if _, err := Open(dir, []string{"Go"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// toServer sends every request to a stand-in, since the service's address is fixed.
type toServer struct{ *httptest.Server }

func (s toServer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Transport.RoundTrip(request)
}

func TestTheService(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits out the client's retries")
	}
	api := http.NewServeMux()
	api.HandleFunc("POST /v1/querybatch", func(w http.ResponseWriter, r *http.Request) {
		var batch struct{ Queries []struct{ Version string } }
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			t.Error(err)
		}
		var results []string
		for _, query := range batch.Queries[:min(len(batch.Queries), len(items))] {
			ids := map[string]string{"1.1.0": `{"id": "GO-1"}, {"id": "GHSA-1"}`, "1.26.2": `{"id": "GO-2"}`}[strings.TrimPrefix(query.Version, "v")]
			results = append(results, `{"vulns": [`+ids+`]}`)
		}
		fmt.Fprintf(w, `{"results": [%s]}`, strings.Join(results, ","))
	})
	api.HandleFunc("GET /v1/vulns/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, records[r.PathValue("id")]) })
	server := httptest.NewServer(api)
	source := &Source{transport: toServer{server}}
	if got := source.Lookup(t.Context(), items); got.Status != runs.Pass || !reflect.DeepEqual(got.Advisories, found) {
		t.Errorf("lookup = %+v\nwant %+v", got, found)
	}
	wantFailure(t, source.Lookup(t.Context(), append(items, goItem("example.com/more", "v1.0.0"))), "3 results for 4 packages")
	server.Close()
	wantFailure(t, source.Lookup(t.Context(), items), "did not answer")
}

func TestUpdateNeverReplacesAGoodDatabaseWithABadOne(t *testing.T) {
	served := zipOf(t, records)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/Go/all.zip" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, string(served))
	}))
	defer server.Close()
	dir := t.TempDir()
	if n, err := Update(t.Context(), server.URL, dir, "Go"); err != nil || n != len(records) {
		t.Fatalf("%d, %v", n, err)
	}
	served = served[:50]
	for from, want := range map[string]string{server.URL: "not an advisory database", server.URL + "/wrong": "404"} {
		if _, err := Update(t.Context(), from, dir, "Go"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Open(dir, []string{"Go"}); err != nil {
		t.Error(err)
	}
}
