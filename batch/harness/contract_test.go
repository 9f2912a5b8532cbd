package harness_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/toy"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

// TestEveryAdapterKeepsTheContract asks the same of each language. A new adapter adds its twin to the fixture.
func TestEveryAdapterKeepsTheContract(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	addToy(t)
	dir := repositoryFrom(t, "testdata/contract.txtar")
	run := runOn(t, newHarness(t), dir, seedtest.Seed(t), runs.Args{Target: runs.TargetCode})
	if warnings := report.Warnings(run); run.Status() != runs.Finished || len(warnings) > 0 ||
		run.Record.Ecosystem != "go, python, toy" || len(run.Packages) != 3 {
		t.Fatalf("the run of %s is %s: %s %q", run.Record.Ecosystem, run.Status(), run.Record.Error, warnings)
	}
	for _, goal := range report.Assess(run, evidence.Verify(run, nil)).Goals {
		if goal.Verdict == runs.NotMet || goal.Verdict == runs.NotMeasured {
			t.Errorf("%s is %s: %s", goal.ID, goal.Verdict, goal.Measurement)
		}
	}
	for _, own := range run.Packages {
		gittest.Git(t, dir, "apply", "--whitespace=error", filepath.Join(run.Dir, own.Path(runs.PatchFile)))
		t.Run(own.PURL, func(t *testing.T) {
			checkGenerated(t, dir, own)
			checkStrength(t, dir, own)
		})
	}
	t.Run("pages", func(t *testing.T) { checkPages(t, run) })
	t.Run("a replay in a container", func(t *testing.T) {
		sandboxtest.StartEngine(t)
		replayed, err := newHarnessOn(t, "container").Replay(t.Context(), run, dir, t.TempDir(), nil)
		must(t, err)
		if len(replayed.Packages) != len(run.Packages) || replayed.Status() != runs.Finished {
			t.Fatalf("the replay is %s: %s", replayed.Status(), replayed.Record.Error)
		}
		outcomes := func(p *runs.Package) string {
			return fmt.Sprint(p.Mutation.Mutants, p.Mutation.Others, *p.Mutation.Strength, p.Manifest.Crashes)
		}
		for i, own := range run.Packages {
			again := replayed.Packages[i]
			if class := again.Results.Target.Class; class != "container" || !bytes.Equal(own.Patch, again.Patch) ||
				outcomes(own) != outcomes(again) {
				t.Errorf("%s differs in a %s:\n%s%s\n%s%s", own.PURL, class, own.Patch, outcomes(own), again.Patch, outcomes(again))
			}
		}
	})
}

// addToy is all that the third language needs outside its adapter.
func addToy(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	interpreter := filepath.Join(t.TempDir(), "toy")
	if out, err := goIn(t, ".", "build", "-o", interpreter, "./internal/toy/interpreter"); err != nil {
		t.Fatal(out)
	}
	harness.AddAdapter(toy.Adapter{Interpreter: interpreter})
}

// named is the same for a function's twins.
func named(symbol string) string { return strings.ToLower(strings.TrimPrefix(symbol, "m.")) }

func checkGenerated(t *testing.T, patched string, own *runs.Package) {
	var offered, crashes []string
	for _, test := range own.Triage.Tests {
		result := own.Result(test.Name)
		if offered = append(offered, named(result.Symbol)); test.Action != runs.ActionAccept ||
			(result.Negative > 0) != (named(result.Symbol) == "clamp") {
			t.Errorf("%+v, with %d negative cases", test, result.Negative)
		}
	}
	// The repository's own test leaves nothing of twice to kill.
	slices.Sort(offered)
	if c := own.Accounting.Counts; c.Units != 4 || c.Validated != 4 || fmt.Sprint(offered) != "[clamp halvings last]" {
		t.Errorf("%q have tests: %+v", offered, own.Accounting.Units)
	}
	for _, crash := range own.Manifest.Crashes {
		crashes = append(crashes, crash.Kind+" "+strings.NewReplacer("nil", "", "[]", "").Replace(named(crash.Reproducer)))
	}
	if want := []string{"fault last()", "hang halvings(0)"}; !slices.Equal(crashes, want) {
		t.Errorf("crashes %q, want %q", crashes, want)
	}
	if coverage := own.Results.Coverage; *coverage.Baseline != 1 || *coverage.Merged != coverage.Statements {
		t.Errorf("%d and then %d of %d statements", *coverage.Baseline, *coverage.Merged, coverage.Statements)
	}
	tried := map[string]bool{}
	for _, mutant := range own.Mutation.Mutants {
		if kind := mutant.Operator + mutant.Status; !tried[kind] && named(mutant.Function) == "clamp" {
			tried[kind] = true
			checkByEditing(t, patched, own, mutant)
		}
	}
	if len(tried) < 5 {
		t.Errorf("only these kinds of mutant were edited in: %v", tried)
	}
}

// checkStrength counts again from the mutants. The repository's one test kills all of twice, and runs nothing else.
func checkStrength(t *testing.T, patched string, own *runs.Package) {
	var want runs.Strength
	for _, mutant := range slices.Concat(own.Mutation.Mutants, own.Mutation.Others) {
		want.Sites++
		if named(mutant.Function) != "twice" {
			if want.Unreached++; mutant.Status == runs.Killed {
				want.WithPatch++
			}
			if mutant.BaselineStatus != runs.Survived || !mutant.BaselineUnreached {
				t.Errorf("no test reaches %+v", mutant)
			}
			continue
		}
		want.Own, want.WithPatch = want.Own+1, want.WithPatch+1
		if mutant.BaselineStatus != runs.Killed || !strings.HasSuffix(named(mutant.BaselineKilledBy), "twice") {
			t.Errorf("the repository's test kills %+v", mutant)
		} else if want.Own == 1 {
			if status, out := statusByEditing(t, patched, mutant, mutant.BaselineKilledBy); status != runs.Killed {
				t.Errorf("editing in %+v gives:\n%s", mutant, out)
			}
		}
	}
	got := *own.Mutation.Strength
	if fmt.Sprint(got) != fmt.Sprint(want) || got.Sites != own.Mutation.SitesTotal ||
		got.Own < 2 || got.WithPatch <= got.Sites/2 || got.WithPatch == got.Sites {
		t.Errorf("of %d mutants, the strength is %+v, want %+v", own.Mutation.SitesTotal, got, want)
	}
}

// checkPages uses the command as it is shipped, which has never heard of the toy.
func checkPages(t *testing.T, run *runs.Run) {
	out := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "run", "../../cmd/fleetproof",
		"site", "--runs", filepath.Join(run.Dir, "../.."), "--out", out)
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	page := filepath.Join("runs", run.Record.Repository, filepath.Base(run.Dir))
	has := func(pattern, text string) bool {
		files, err := filepath.Glob(filepath.Join(out, pattern))
		must(t, err)
		return slices.ContainsFunc(files, func(file string) bool {
			content, err := os.ReadFile(file)
			return err == nil && bytes.Contains(content, []byte(text))
		})
	}
	for language := range strings.SplitSeq(run.Record.Ecosystem, ", ") {
		if !has("languages/"+language+".html", "repositories/"+run.Record.Repository) {
			t.Errorf("the page of %s lacks the repository", language)
		}
	}
	for _, own := range run.Packages {
		s := own.Mutation.Strength
		for pattern, text := range map[string]string{
			"index.html":    own.Manifest.Crashes[0].Symbol,
			"packet-*.html": fmt.Sprintf("%d and %d of %d mutants", s.Own, s.WithPatch, s.Sites),
			"files/" + own.Path(runs.PatchFile) + ".txt": string(own.Patch),
		} {
			if !has(filepath.Join(page, pattern), text) {
				t.Errorf("of %s, %s lacks %q", own.PURL, pattern, text)
			}
		}
	}
	for _, entry := range report.Index(run).Catalogue {
		if strings.Contains(entry.Purpose, "does not describe") {
			t.Errorf("the catalogue does not describe %s", entry.Path)
		}
	}
}
