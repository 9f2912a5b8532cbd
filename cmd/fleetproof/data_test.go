package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOldAdvisoryDataWarnsAndIsNeverGreen(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	must(t, os.Remove(e.path("cache/go"))) // doctor would measure what other tests share
	e.addNPM("web")
	date := time.Now().UTC().AddDate(0, 0, -20).Format(time.DateOnly)
	e.adviseOn(date, "npm", "GHSA-2", "unused")
	warning := "the advisory data for npm is of " + date + ", and is old"
	for _, command := range []string{"batch", "doctor"} {
		e.says(0, warning, command)
	}
	if fleet, story := e.read("out/site/index.html"), e.read("out/runs/web/*/README.md"); !strings.Contains(fleet, "no open advisories by data of "+date) || !strings.Contains(story, "It is of "+date) {
		t.Errorf("the pages do not give the date:\n%s\n%s", fleet, story)
	}

	must(t, os.RemoveAll(e.path("out")))
	e.fleet("osv_max_age: 30d")
	if _, output := e.exits(0, "batch"); strings.Contains(output, warning) || !strings.Contains(e.read("out/runs/web/*/README.md"), "The data for npm is of "+date) {
		t.Errorf("data within the limit warns, or has no date:\n%s", output)
	}

	e.adviseOn("0001-01-01", "npm", "GHSA-2", "unused")
	e.says(0, "npm is of an unknown date, and may be old", "batch")
}

func TestABareUpdateGetsTheEcosystemsThatTheFleetHas(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	e.commit("tool", "Cargo.lock", "[[package]]\nname = \"tick\"\nversion = \"1.0.0\"\nsource = \"registry+crates.io\"\n")
	e.exits(0, "batch")
	e.commit("never-run", "api/Api.csproj", "<Project/>", "ios/Podfile", "")
	database := e.read("osv/osv-scalibr/npm/all.zip")
	asked := make(chan string, 20)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- path.Base(path.Dir(r.URL.Path))
		fmt.Fprint(w, database)
	}))
	defer mirror.Close()
	e.exits(0, "db", "update", "--from", mirror.URL)
	close(asked)
	var got []string
	for ecosystem := range asked {
		got = append(got, ecosystem)
	}
	if want := []string{"Go", "NuGet", "PyPI", "crates.io", "npm", "exploits", "exploits"}; !slices.Equal(got, want) {
		t.Errorf("it asked for %v, want %v", got, want)
	}
}
