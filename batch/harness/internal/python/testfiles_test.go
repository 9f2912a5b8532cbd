package python

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestTestsAndTheirHelpersAreNoProductionCode(t *testing.T) {
	const class = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
	for project, want := range map[string]string{
		"-- setup.cfg --\n[tool:pytest]\npython_files =\n  check_*.py\n  *_spec.py\ntestpaths = a.py\n-- a.py --\n-- check_a.py --\n-- a_spec.py --\n":                    "a",
		"-- pyproject.toml --\npython_files = [\n'it_*.py',\n]\ntestpaths = ['checks']\n-- src/a.py --\n-- checks/it_a.py --\n-- checks/plugin.py --\n-- tools/b.py --\n": "a tools.b",
		"-- setup.cfg --\npython_files = *.py\n-- a.py --\ndef f(): pass\n-- b.py --\ndef test_f(): pass\n":                                                               "a",
		"-- setup.py --\n-- a/b.py --\n-- a/testb.py --\n" + class + "-- unit_tests/c.py --\n" + class + "-- unit_tests/factories.py --\n":                                "a.b",
		"-- setup.py --\n-- a/base.py --\nimport unittest\nclass ForOurUsers(unittest.TestCase):\n    def setUp(self): pass\n":                                            "a.base",
		"-- setup.py --\n-- contests/views.py --\n-- contests/tests.py --\n-- src/x.py --\n-- inline.py --\n" + class:                                                     "contests.views inline x",
		"-- setup.cfg --\npython_files = checks/*.py\n-- checks/a.py --\n-- app/db.py --\ndef test_connection(): pass\n":                                                  "app.db",
	} {
		repository, err := txtar.FS(txtar.Parse([]byte(project)))
		if err != nil {
			t.Fatal(err)
		}
		layouts, err := findLayouts(repository, ".")
		if err != nil || len(layouts) != 1 {
			t.Fatalf("%s\ngives %v: %v", project, layouts, err)
		}
		if got := strings.Join(slices.Sorted(maps.Keys(layouts[0].modules)), " "); got != want {
			t.Errorf("%s\nhas the modules %q, want %q", project, got, want)
		}
	}
}
