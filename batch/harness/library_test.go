package harness_test

import (
	"bytes"
	"cmp"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// A libraryRun is one real run on testdata/library.txtar, which many checks then read.
type libraryRun struct {
	*runs.Run
	own     *runs.Package
	archive string
	seed    seed.Seed
}

func TestARunOnALibrary(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	archive, err := os.ReadFile("testdata/library.txtar")
	must(t, err)
	dir := gittest.New(t, string(archive))
	l := libraryRun{archive: string(archive), seed: seedtest.Seed(t)}
	l.Run = runOn(t, newHarness(t), dir, l.seed, runs.Args{Keep: runs.KeepAll})
	if l.Status() != runs.Finished {
		t.Fatalf("the run is %s: %s", l.Status(), l.Record.Error)
	}
	l.own = l.Packages[0]
	if status := gittest.Git(t, dir, "status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("the checkout was written to: %s", status)
	}
	t.Run("goals", l.checkGoals)
	t.Run("accounting", l.checkAccounting)
	t.Run("findings", l.checkFindings)
	t.Run("no machine path", l.checkPublishable)
	t.Run("patch", l.checkPatch)
	t.Run("switching equals editing", l.checkMutants)
	t.Run("same seed", l.checkSameSeed)
	t.Run("gain", l.checkGain)
}

func (l libraryRun) checkGoals(t *testing.T) {
	verification := evidence.Verify(l.Run, nil)
	// G11 is not measured, because the sites of the package that does not build are unknown.
	for _, goal := range report.Assess(l.Run, verification).Goals {
		if want := cmp.Or(map[string]runs.Verdict{"G3": runs.NotApplicable, "G11": runs.NotMeasured}[goal.ID], runs.Met); goal.Verdict != want {
			t.Errorf("%s is %s, want %s: %s", goal.ID, goal.Verdict, want, goal.Measurement)
		}
	}
	for _, entry := range report.Index(l.Run).Catalogue {
		if strings.Contains(entry.Purpose, "does not describe") {
			t.Errorf("the catalogue does not describe %s", entry.Path)
		}
	}
}

func (l libraryRun) checkAccounting(t *testing.T) {
	gaps := map[string]string{
		"Age": runs.ReasonUnrepeatable, "Month": runs.ReasonUnrepeatable, "AnyKey": runs.ReasonUnrepeatable, "Next": runs.ReasonSideEffects, "Clean": runs.ReasonSideEffects,
		"Reachable": runs.ReasonNeedsNetwork, "Apply": runs.ReasonUnsupported,
	}
	for _, unit := range l.own.Accounting.Units {
		if unit.Reason != gaps[unit.Symbol] {
			t.Errorf("%s is %s (%s: %s), want reason %q", unit.Symbol, unit.State, unit.Reason, unit.Evidence, gaps[unit.Symbol])
		}
	}
	if c := l.own.Accounting.Counts; c.Units != 20 || c.ForYourEnvironment != 1 || c.Excluded != 4 {
		t.Errorf("counts %+v, excluded %+v", c, l.own.Accounting.Excluded)
	}
	if gaps := l.own.API.Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, "broken/broken.go:3:28: undefined: missing") {
		t.Errorf("gaps %+v, want the compiler's words", gaps)
	}
	if slices.ContainsFunc(l.own.Mutation.Mutants, func(m runs.Mutant) bool { return m.File == "generated.go" }) {
		t.Error("generated code was mutated")
	}
	if reason := l.own.Mutation.Baseline.Reason; !strings.Contains(reason, "TestNeedsAWritableCheckout") {
		t.Errorf("the baseline does not say which test it lacks: %q", reason)
	}
	if nested := l.Packages[1]; nested.Package != "example.com/staging" || !slices.Equal(nested.Accepted(), []string{"TestLargest", "TestPeak"}) {
		t.Errorf("the nested module %s got %v", nested.Package, nested.Accepted())
	}
}

func (l libraryRun) checkFindings(t *testing.T) {
	var defects []string
	for _, finding := range l.own.Triage.Findings {
		if finding.Class == runs.ClassDefect {
			defects = append(defects, finding.Reproducers...)
		}
	}
	want := []string{"library.Last(nil)", `library.Remember(nil, "")`, "library.Steps(0)"}
	if !slices.Equal(defects, want) {
		t.Errorf("defects %q\nwant %q", defects, want)
	}
	// The advisory for example.com/staging must not apply: that module is replaced by a folder.
	if advisories := l.Lookup.Advisories; len(advisories) != 1 || "go"+advisories[0].Version != runtime.Version() {
		t.Fatalf("advisories %+v, want only that of the toolchain in use", advisories)
	}
	if standard := l.Packages[2]; standard.VEX.Statements[0].Status != runs.VEXAffected || standard.Exposures.Advisories[0].CallSites[0].File != "outside.go" {
		t.Errorf("exposures %+v", standard.Exposures)
	}
}

func (l libraryRun) checkPublishable(t *testing.T) {
	for _, file := range l.Files {
		content, err := os.ReadFile(filepath.Join(l.Dir, file))
		must(t, err)
		if bytes.Contains(content, []byte(os.TempDir()+"/")) {
			t.Errorf("%s names a path of this machine", file)
		}
	}
}

// patched returns a checkout with the run's patch applied, and the pattern that selects its tests.
func (l libraryRun) patched(t *testing.T) (dir, tests string) {
	dir = gittest.New(t, l.archive)
	gittest.Git(t, dir, "apply", "--whitespace=error", filepath.Join(l.Dir, l.own.Path(runs.PatchFile)))
	return dir, "-run=^(" + strings.Join(l.own.Accepted(), "|") + ")$"
}

func (l libraryRun) checkPatch(t *testing.T) {
	dir, tests := l.patched(t)
	for _, record := range l.own.Provenance.Records {
		content, err := os.ReadFile(filepath.Join(dir, record.File))
		formatted, formatErr := format.Source(content)
		must(t, err, formatErr)
		if runs.Digest(content) != record.FileDigest || !bytes.Equal(formatted, content) {
			t.Errorf("%s is not formatted, or not the file that was attested", record.File)
		}
		if onLinux := bytes.HasPrefix(content, []byte("//go:build linux\n")); onLinux != strings.HasPrefix(record.File, "double_linux") {
			t.Errorf("%s has the wrong build constraint", record.File)
		}
	}
	for _, args := range [][]string{{"vet", "."}, {"test", "-count=5", "-shuffle=on", tests, "."}} {
		if out, err := goIn(t, dir, args...); err != nil {
			t.Errorf("go %v: %v\n%s", args, err, out)
		}
	}
}

func (l libraryRun) checkMutants(t *testing.T) {
	dir, _ := l.patched(t)
	mutants := slices.Clone(l.own.Mutation.Mutants)
	seed.Shuffle(l.seed.Stream("mutants to edit"), mutants)
	tried := map[string]bool{}
	for _, mutant := range mutants {
		// One of each operator and outcome.
		kind := mutant.Operator + " " + mutant.Status
		if tried[kind] || mutant.Status == runs.TimedOut {
			continue
		}
		tried[kind] = true
		checkByEditing(t, dir, l.own, mutant)
	}
	if len(tried) < 9 {
		t.Errorf("only %d kinds of mutant were tried: %v", len(tried), tried)
	}
}

func (l libraryRun) checkSameSeed(t *testing.T) {
	// From another folder, and with another number of workers.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)%4 + 1))
	again := runOn(t, newHarness(t), gittest.New(t, l.archive), l.seed, runs.Args{Keep: runs.KeepAll})
	for i, p := range l.Packages[:2] {
		if !bytes.Equal(p.Patch, again.Packages[i].Patch) {
			t.Errorf("the patches of %s differ:\n%s\n%s", p.Package, p.Patch, again.Packages[i].Patch)
		}
		if fmt.Sprint(p.Mutation.Mutants, p.Manifest.Crashes) != fmt.Sprint(again.Packages[i].Mutation.Mutants, again.Packages[i].Manifest.Crashes) {
			t.Errorf("the mutants or the crashes of %s differ", p.Package)
		}
	}
}

func (l libraryRun) checkGain(t *testing.T) {
	dir, _ := l.patched(t)
	gittest.Commit(t, dir)
	merged := runOn(t, newHarness(t), dir, l.seed, runs.Args{Target: runs.TargetCode})
	own := merged.Packages[0]
	if before, after := l.own.Mutation.Strength, own.Mutation.Strength; len(merged.Packages) != 2 ||
		after.Own != before.WithPatch || after.Sites != before.Sites {
		t.Errorf("%d packages in scope; the patch promised %+v, and gives %+v", len(merged.Packages), before, after)
	}
	// The merged tests are new examples, so the search may still find a little more; never the same again.
	for _, test := range own.Triage.Tests {
		gain := len(own.Mutation.PerTest[test.Name].Gain) > 0
		if gain != (test.Action == runs.ActionAccept) || !regexp.MustCompile(`Cases\d*$`).MatchString(test.Name) || test.Class == runs.ClassTestBug {
			t.Errorf("%+v, with gain %v", test, gain)
		}
	}
}
