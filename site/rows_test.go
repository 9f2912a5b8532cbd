package site_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestRowsAreDrawnAsTheThemesOwnTemplatesDrawThem(t *testing.T) {
	t.Parallel()
	options, d := writeFleet(t, 120, 3), measuredDraft("5")
	d.crash()
	d.files[runs.LookupFile] = runs.Lookup{Status: runs.Pass, Advisories: []runs.Advisory{{ID: "GO-1", Package: "a b", Summary: hostile + "\x00 a+b 'c' \"d\" &amp; \xff é"}}}
	d.sign(t, options.Runs, "shop")
	drawn := builtFiles(t, options)
	options.Out, options.Theme = t.TempDir(), t.TempDir() // any theme has the templates draw them
	must(t, os.Mkdir(filepath.Join(options.Theme, "assets"), 0o755))
	rows := 0
	for name, want := range builtFiles(t, options) {
		if rows += strings.Count(want, "<tr>"); drawn[name] != want && !strings.HasPrefix(name, ".") {
			t.Errorf("%s differs", name)
		}
	}
	if rows < 1000 {
		t.Errorf("only %d rows were compared", rows)
	}
}
