package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
)

// Its own test checks the greeting, and only a generated one can check the sign.
const upgradedApp = `-- go.mod --
module example.com/app
go 1.22
-- app.go --
package app
import lib "LIBRARY"
func Welcome(name string) string { return lib.Greet(name) }
func SignOf(n int) string { return lib.Sign(n < 0) }
-- app_test.go --
package app
import "testing"
func TestWelcome(t *testing.T) {
	if got := Welcome("Ada"); got != "Hello, Ada" { t.Error(got) }
}
func TestAlwaysFails(t *testing.T) { t.Error("broken") }
`

func rehearseOn(t *testing.T, h *harness.Harness, request harness.Request, late string) (*runs.Run, string) {
	t.Helper()
	request.ProofBudget, request.UpgradeBudget = new(time.Duration(0)), new(time.Hour)
	run, steps := runLate(t, h, request, late)
	if run.Status() != runs.Finished {
		t.Fatalf("the run is %s: %s", run.Status(), run.Record.Error)
	}
	return run, steps
}

func verdictsOf(run *runs.Run) (all []string) {
	for _, r := range run.Tested().Upgrades.Rehearsals {
		var asked []string
		for _, move := range r.Asked {
			asked = append(asked, filepath.Base(move.Package)+" "+move.To)
		}
		all = append(all, fmt.Sprintf("%s %s %v", strings.Join(asked, ", "), r.Verdict, r.Closes))
	}
	return all
}

func TestAGoUpgradeIsRehearsed(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/upgrades.txtar")
	dir := gittest.New(t, strings.ReplaceAll(upgradedApp, "LIBRARY", lib))
	require(t, dir, lib, "v1.0.0")
	for _, c := range []struct {
		fixed, target string
		verdict       runs.UpgradeVerdict
		says          string
	}{
		{"1.1.0", runs.TargetAll, runs.UpgradePasses, "1 test of its own still passes; no result changed in 1 generated test; 1 test could not tell"},
		{"1.2.0", runs.TargetAll, runs.UpgradeChangesResults, `"plus"`},
		{"1.3.0", runs.TargetDependencies, runs.UpgradeBreaksTests, "TestWelcome; no generated test compared its results"},
		{"1.4.0", runs.TargetDependencies, runs.UpgradeBreaksBuild, "undefined: lib.Greet"},
		{"1.9.0", runs.TargetDependencies, runs.UpgradeUnresolved, "v1.9.0"},
	} {
		// Nothing calls Unused, so GO-2 is cleared.
		h, _ := harnessWith(t, "Go", record("GO-1", "", "Go", lib, c.fixed, "Sign"), record("GO-2", "", "Go", lib, c.fixed, "Unused"))
		run, _ := rehearseOn(t, h, harness.Request{Location: dir, Args: runs.Args{Target: c.target}}, never)
		closes := "[GO-1 GO-2]"
		if c.verdict == runs.UpgradeUnresolved {
			closes = "[GO-1]" // only its aim is known
		}
		if got, want := verdictsOf(run), fmt.Sprintf("lib v%s %s %s", c.fixed, c.verdict, closes); !slices.Equal(got, []string{want}) {
			t.Errorf("the rehearsals are %q, want %q: %+v", got, want, run.Upgrades.Rehearsals)
		}
		story := storyOf(t, run)
		if !strings.Contains(story, c.says) || !strings.Contains(story, "go get "+lib+"@v"+c.fixed) {
			t.Errorf("the story of %s lacks its command or %q:\n%s", c.fixed, c.says, story)
		}
		if recommended := strings.Contains(story, "Close [1 open advisory]"); recommended != c.verdict.Works() {
			t.Errorf("an upgrade that %s is recommended for the one open advisory: %t", c.verdict, recommended)
		}
	}
	if manifest, err := os.ReadFile(dir + "/go.mod"); err != nil || !strings.Contains(string(manifest), lib+" v1.0.0") {
		t.Errorf("the repository was changed: %s", manifest)
	}
}

func TestOnlyTestsThatUseAnUpgradeCountForIt(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/upgrades.txtar")
	const apart = "-- other/other_test.go --\npackage other\nimport \"testing\"\nfunc TestSum(t *testing.T) { if 1+1 != 2 { t.Fail() } }\n"
	tested := strings.ReplaceAll(upgradedApp, "LIBRARY", lib)
	untested, _, _ := strings.Cut(tested, "-- app_test.go --")
	for _, c := range []struct {
		app     string
		verdict runs.UpgradeVerdict
		passed  int
	}{{tested, runs.UpgradePasses, 1}, {untested, runs.UpgradeBuilds, 0}} {
		dir := gittest.New(t, c.app+apart)
		require(t, dir, lib, "v1.0.0")
		h, _ := harnessWith(t, "Go", record("GO-1", "", "Go", lib, "1.1.0", "Sign"))
		run, _ := rehearseOn(t, h, harness.Request{Location: dir, Args: runs.Args{Target: runs.TargetDependencies}}, never)
		if got := run.Upgrades.Rehearsals[0]; got.Verdict != c.verdict || got.Own.Passed != c.passed || got.Own.Unaffected != 1 {
			t.Errorf("want %q with %d passed and 1 unaffected, and got %+v", c.verdict, c.passed, got)
		}
		if story := storyOf(t, run); !strings.Contains(story, "1 passing test could not tell, for using nothing that it changes") {
			t.Errorf("the story does not set the other package's test apart:\n%s", story)
		}
	}
}

// serveFramework adds a module whose releases require those of the library, in the order given, from v1.0.0 on.
func serveFramework(t *testing.T, lib string, requires ...string) (framework string) {
	var archive strings.Builder
	for i, version := range requires {
		fmt.Fprintf(&archive, "-- v1.%d.0/go.mod --\nmodule LIBRARY\ngo 1.22\nrequire %s %s\n", i, lib, version)
		fmt.Fprintf(&archive, "-- v1.%d.0/frame.go --\npackage lib\nimport inner %q\nfunc Sign(b bool) string { return inner.Sign(b) }\n", i, lib)
		fmt.Fprintf(&archive, "func Greet(name string) string { return inner.Greet(name) }\n")
	}
	dir, others := t.TempDir(), os.Getenv("GOPROXY")
	must(t, folder.Edit(dir, map[string][]byte{"framework.txtar": []byte(archive.String())}))
	framework = serveModule(t, dir+"/framework.txtar")
	t.Setenv("GOPROXY", os.Getenv("GOPROXY")+","+others)
	return framework
}

func TestAnIndirectFlawIsClosedThroughTheDirectDependency(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	lib := serveModule(t, "testdata/upgrades.txtar")
	for name, c := range map[string]struct {
		requires []string
		want     []string // of the framework's rehearsal and the library's
	}{
		"the lowest release that brings the fix": {[]string{"v1.0.0", "v1.0.0", "v1.1.0", "v1.2.0"}, []string{"framework v1.2.0 passes"}},
		"a release that breaks a test":           {[]string{"v1.0.0", "v1.3.0"}, []string{"framework v1.1.0 breaks tests", "lib v1.1.0 passes"}},
	} {
		framework := serveFramework(t, lib, c.requires...)
		dir := gittest.New(t, strings.ReplaceAll(upgradedApp, "LIBRARY", framework))
		require(t, dir, framework, "v1.0.0")
		if out, err := goIn(t, dir, "mod", "tidy"); err != nil {
			t.Fatal(out)
		}
		gittest.Commit(t, dir)
		h, _ := harnessWith(t, "Go", record("GO-1", "", "Go", lib, "1.1.0", "Sign"))
		run, _ := rehearseOn(t, h, harness.Request{Location: dir, Args: runs.Args{Target: runs.TargetDependencies}}, never)
		var got []string
		for _, r := range run.Upgrades.Rehearsals {
			got = append(got, fmt.Sprint(map[string]string{framework: "framework", lib: "lib"}[r.Asked[0].Package], " ", r.Asked[0].To, " ", r.Verdict))
			if !slices.Equal(r.Closes, []string{"GO-1"}) {
				t.Errorf("%s: %+v closes %q", name, r.Asked, r.Closes)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the rehearsals are %q, want %q", name, got, c.want)
		}
	}
}

func TestPythonUpgradesAreRehearsedOverSeveralNights(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	index := usePackages(t)
	for _, wheel := range [][4]string{
		{"frame", "1.0", "Requires-Dist: wire<2\n", "def name():\n    return 'frame'\n"},
		{"frame", "2.0", "Requires-Dist: wire\n", "def name():\n    return 'frame'\n"},
		{"wire", "1.0", "", ""}, {"wire", "2.0", "", ""},
		{"calm", "1.0", "", ""}, {"calm", "1.1", "", ""}, {"calm", "1.2", "", ""}, {"calm", "2.0", "", ""},
		{"moved", "1.0", "", "def helper():\n    return 1\n"}, {"moved", "2.0", "", ""},
		{"trap", "1.0", "", ""}, {"trap", "2.0", "", ""},
	} {
		addWheel(t, index, wheel[0], wheel[1], wheel[2], wheel[3])
	}
	dir := gittest.New(t, `-- requirements.txt --
calm==1.0
frame==1.0
moved==1.0
trap==1.0
wire==1.0
-- app.py --
import calm, frame, trap, wire
from moved import helper

def title():
    return frame.name() * helper()
-- test_app.py --
import app

def test_title():
    assert app.title() == "frame"
`)
	introduced := func(id, name, version, fixed string) string {
		return strings.Replace(record(id, "", "PyPI", name, fixed), `"introduced": "0"`, `"introduced": "`+version+`"`, 1)
	}
	h, _ := harnessWith(t, "PyPI", record("PYSEC-1", "", "PyPI", "calm", "1.1"), introduced("PYSEC-2", "calm", "1.1", "1.2"),
		record("PYSEC-3", "", "PyPI", "moved", "2.0"), record("PYSEC-4", "", "PyPI", "trap", "2.0"), introduced("MAL-1", "trap", "2.0", ""),
		record("PYSEC-5", "", "PyPI", "wire", "2.0"))
	request := harness.Request{Location: dir, Batch: "nightly", Args: runs.Args{Target: runs.TargetDependencies}}
	night := func(late string) (*runs.Run, string) {
		run, steps := rehearseOn(t, h, request, late)
		request.Previous, _ = harness.Previous(filepath.Dir(filepath.Dir(run.Dir)), run.Record.Repository)
		request.Carry, request.ReuseFor = true, time.Hour
		return run, steps
	}

	first, _ := night("upgrading moved")
	if got := verdictsOf(first); !slices.Equal(got, []string{"calm 1.2 passes [PYSEC-1]"}) || !strings.Contains(storyOf(t, first), "were not rehearsed") {
		t.Fatalf("out of time, the rehearsals are %q, and the rest is put down to %q", got, first.Upgrades.Unfinished)
	}
	second, steps := night(never)
	want := []string{
		"calm 1.2 passes [PYSEC-1]", "moved 2.0 breaks the build [PYSEC-3]", "trap 2.0 not tried [PYSEC-4]", "wire 2.0 passes [PYSEC-5]",
		"calm 1.2, wire 2.0 passes [PYSEC-1 PYSEC-5]",
	}
	if got := verdictsOf(second); !slices.Equal(got, want) || strings.Contains(steps, "upgrading calm") || strings.Contains(steps, "trap to 2.0: ") {
		t.Fatalf("the next night has %q, want %q, after these steps:\n%s", got, want, steps)
	}
	story := storyOf(t, second)
	for _, phrase := range []string{"`pip install calm==1.2 frame==2.0 wire==2.0`. Then put these versions into requirements.txt", "MAL-1 reports trap 2.0 as malicious", "helper"} {
		if !strings.Contains(story, phrase) {
			t.Errorf("the story lacks %q:\n%s", phrase, story)
		}
	}
	if third, _ := night(never); third.Carried == nil {
		t.Error("with all upgrades rehearsed, the night was not quiet")
	}
}
