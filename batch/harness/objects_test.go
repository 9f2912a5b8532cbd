package harness_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// runAndApply checks that only the behaviours in gaps are not validated, and that the patch passes where a team would run it.
func runAndApply(t *testing.T, fixture string, gaps map[string]string) *runs.Package {
	dir := repositoryFrom(t, fixture)
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Keep: runs.KeepAll, Target: runs.TargetCode})
	if warnings := report.Warnings(run); run.Status() != runs.Finished || len(warnings) > 0 {
		t.Fatalf("the run is %s: %s %q", run.Status(), run.Record.Error, warnings)
	}
	own := run.Packages[0]
	for _, unit := range own.Accounting.Units {
		if unit.Reason != gaps[unit.Symbol] {
			t.Errorf("%s is %s (%s: %s), want reason %q", unit.Symbol, unit.State, unit.Reason, unit.Evidence, gaps[unit.Symbol])
		}
	}
	gittest.Git(t, dir, "apply", filepath.Join(run.Dir, own.Path(runs.PatchFile)))
	t.Setenv("TZ", "Asia/Kathmandu")
	for _, args := range [][]string{{"vet", "."}, {"test", "-count=20", "-shuffle=on", "."}} {
		if out, err := goIn(t, dir, args...); err != nil {
			t.Errorf("go %v: %v\n%s\n%s", args, err, out, own.Patch)
		}
	}
	return own
}

func TestInputsThatMustBeBuilt(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	own := runAndApply(t, "testdata/objects.txtar", map[string]string{"Third": runs.ReasonNoTest})
	reproducer := regexp.MustCompile(`^s, err := objects.NewStack\[string\]\(\d+\); if err != nil { panic\(err\) }; objects.Third\(s\)$`)
	if crashes := own.Manifest.Crashes; len(crashes) != 1 || !reproducer.MatchString(crashes[0].Reproducer) {
		t.Errorf("the crashes are %+v", crashes)
	}
}

func TestClocksRoutersStubsAndRoundTrips(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	own := runAndApply(t, "testdata/service.txtar", map[string]string{
		"Holiday": runs.ReasonUnrepeatable, "Ticket": runs.ReasonSideEffects,
		"GET /greet/{name}": runs.ReasonNoTest, "ANY /lucky": runs.ReasonNoTest, // no program serves them
	})
	patch := string(own.Patch)
	for _, want := range []string{`wantErr:\s+"shut"`, `"greet/1"`, `"Drop item:`, `onward`, `func TestEncodeID_RoundTrip`} {
		if !regexp.MustCompile(want).MatchString(patch) {
			t.Errorf("the patch lacks %s", want)
		}
	}
	lucky := regexp.MustCompile(`(?s)func TestServer_Lucky.*?range tests`).FindString(patch)
	if rows := strings.Count(lucky, "name: "); rows == 0 || rows != len(regexp.MustCompile(`safe: |query: +"[^"]*safe=`).FindAllString(lucky, -1)) {
		t.Errorf("a row draws a random number:\n%s", lucky)
	}
	if slices.Contains(own.Accepted(), "TestQuoteWord_RoundTrip") || own.Result("TestNap").Cases != 1 || len(own.Manifest.Crashes) > 0 {
		t.Errorf("a false property, a test that sleeps or a false finding: %+v", own.Manifest.Crashes)
	}
	if trip, decode := own.Result("TestEncodeID_RoundTrip"), own.Result("TestDecodeID"); trip.Category != runs.CategoryProperty || decode.Negative == 0 || decode.Negative == decode.Cases {
		t.Errorf("%+v\n%+v", trip, decode)
	}
	if t.Failed() {
		t.Log(patch)
	}
}
