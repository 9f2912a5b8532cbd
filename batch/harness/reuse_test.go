package harness_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

var reuseRounds = flag.Int("reuse-rounds", 1, "how often the test of reuse makes each edit")

// Each file to edit, with the results that depend on it.
var reuseEdits = map[string]map[string][]string{
	"go": {
		"README.md":                       nil,
		"vendor/example.com/rate/rate.go": {"unit priced", "suite priced"},
		"embeds/limit.txt":                {"unit embeds", "suite embeds"},
		"leaf/p.go":                       {"unit leaf", "unit imports", "suite imports"},
		"tested/p_test.go":                {"suite tested"},
		"data/want.txt":                   {"suite reads"},
	},
	"python": {
		"README.md":         nil,
		"limit.txt":         {"unit embeds"},
		"leaf.py":           {"unit leaf", "unit imports"},
		"tests/test_all.py": nil,
	},
}

var editedNumber = regexp.MustCompile(`\b([78][0-5])\b`)

// edit moves a file's number between the seventies and the eighties, which turns its test's outcome around.
func edit(t *testing.T, stream *seed.Stream, file string) {
	t.Helper()
	content, err := os.ReadFile(file)
	must(t, err)
	edited := editedNumber.ReplaceAllFunc(content, func(number []byte) []byte {
		return fmt.Append(nil, map[byte]int{'7': 80, '8': 70}[number[0]]+stream.IntN(6))
	})
	must(t, os.WriteFile(file, edited, 0o600))
}

func reusedIn(run *runs.Run) (names []string) {
	if reuse := run.Packages[0].Results.Reuse; reuse != nil {
		for _, r := range reuse.Reused {
			names = append(names, map[bool]string{true: "unit ", false: "suite "}[r.Unit != ""]+path.Base(r.Unit+r.Suite))
		}
	}
	return names
}

// outcomesOf is all that a run says of its own code, but for which of two tests was the first to kill a mutant.
func outcomesOf(run *runs.Run) string {
	var text strings.Builder
	p := run.Packages[0]
	for _, m := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
		fmt.Fprintln(&text, m.ID, m.File, m.Line, m.After, m.Status, m.KilledBy, m.BaselineStatus, m.BaselineUnreached)
	}
	fmt.Fprintf(&text, "%+v\n%+v\n%+v\n", p.Mutation.Strength, p.Mutation.Baseline.SetAside, p.Results.Tests)
	fmt.Fprintf(&text, "%+v\n%+v\n%s", p.Results.Failing, p.Accounting.Units, p.Patch)
	return text.String()
}

func TestReuseNeverKeepsAStaleResult(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	usePackages(t)
	for language, edits := range reuseEdits {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			h, dir, s := newHarness(t), repositoryFrom(t, "testdata/reuse_"+language+".txtar"), seedtest.Seed(t)
			request := harness.Request{
				Location: dir, Seed: s, ReuseFor: time.Hour, Args: runs.Args{Target: runs.TargetCode, Budget: runs.BudgetReduced},
			}
			last, err := h.Run(t.Context(), request)
			must(t, err)
			stream, files := s.Stream("edits", language), slices.Sorted(maps.Keys(edits))
			for range *reuseRounds {
				seed.Shuffle(stream, files)
				cut := 1 + stream.IntN(len(files)-1)
				for _, edited := range [][]string{files[:cut], files[cut:]} {
					var stale []string
					for _, file := range edited {
						edit(t, stream, filepath.Join(dir, file))
						stale = append(stale, edits[file]...)
					}
					gittest.Commit(t, dir)
					last = checkReuse(t, h, request, last, edited, stale)
				}
			}
		})
	}
}

func checkReuse(t *testing.T, h *harness.Harness, request harness.Request, last *runs.Run, edited, stale []string) *runs.Run {
	t.Helper()
	reusing, err := h.Run(t.Context(), request)
	must(t, err)
	request.Runs, request.ReuseFor = t.TempDir(), 0
	fresh, err := h.Run(t.Context(), request)
	must(t, err)
	if got, want := outcomesOf(reusing), outcomesOf(fresh); got != want {
		t.Errorf("after edits of %q, with reuse:\n%s\nfrom nothing:\n%s", edited, got, want)
	} else if len(stale) > 0 && got == outcomesOf(last) {
		t.Errorf("edits of %q change no outcome, so they show nothing", edited)
	}
	reused := reusedIn(reusing)
	if slices.ContainsFunc(stale, func(name string) bool { return slices.Contains(reused, name) }) {
		t.Errorf("after edits of %q it reused %q", edited, reused)
	}
	// No edit but that of its test touches this unit.
	if !slices.ContainsFunc(edited, func(file string) bool { return strings.HasPrefix(file, "test") }) &&
		!slices.Contains(reused, "unit tested") {
		t.Errorf("after edits of %q it reused only %q", edited, reused)
	}
	return reusing
}

func TestANightReusesWhatACommitLeftAloneAndStillReplays(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	h, dir, s := newHarness(t), gittest.New(t, packagesNamed("a", "b")), seedtest.Seed(t)
	request := harness.Request{Location: dir, Seed: s, Args: runs.Args{Target: runs.TargetCode, Budget: runs.BudgetReduced}}
	first, err := h.Run(t.Context(), request)
	must(t, err, os.WriteFile(filepath.Join(dir, "b/p.go"), []byte("package b\n\nfunc Next(n int) int { return n + 2 }\n"), 0o600))
	gittest.Commit(t, dir)
	request.Seed[15]++
	request.Previous, request.ReuseFor = filepath.Base(first.Dir), time.Hour
	second, err := h.Run(t.Context(), request)
	must(t, err)

	own := second.Packages[0]
	if !slices.Equal(reusedIn(second), []string{"unit a"}) || own.Results.Reuse.Reused[0].RunID != first.Record.RunID {
		t.Fatalf("it reused %+v", own.Results.Reuse)
	}
	if c := own.Manifest.Comparison; len(c.Differences) != 1 || len(c.Unchanged) != 1 || len(own.Accepted()) != 2 {
		t.Errorf("it accepted %q, and against the base found %+v", own.Accepted(), c)
	}
	if problems := evidence.Verify(second, nil).Problems; len(problems) > 0 || goalOf(second, "G5").Verdict != runs.Met {
		t.Errorf("%+v, and G5 is %+v", problems, goalOf(second, "G5"))
	}
	replayed, err := h.Replay(t.Context(), second, dir, t.TempDir(), nil)
	must(t, err)
	if c := report.Compare(second, replayed); len(c.Differences) > 0 || reusedIn(replayed) != nil {
		t.Errorf("a replay reused %q, and differs in %q", reusedIn(replayed), c.Differences)
	}
}

func TestOnlyRecentResultsOfARunThatVerifiesAreReused(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	h, dir := newHarness(t), gittest.New(t, packagesNamed("a"))
	request := harness.Request{Location: dir, Seed: seedtest.Seed(t), Args: runs.Args{Target: runs.TargetCode, Budget: runs.BudgetReduced}}
	request.Runs = t.TempDir()
	first, err := h.Run(t.Context(), request)
	must(t, err)
	request.Previous = filepath.Base(first.Dir)
	reuses := func(by *harness.Harness, age time.Duration) bool {
		request.ReuseFor = age
		run, err := by.Run(t.Context(), request)
		must(t, err)
		return len(reusedIn(run)) > 0
	}
	if !reuses(h, time.Hour) || reuses(h, time.Millisecond) {
		t.Error("a result's age does not decide")
	}
	if reuses(newHarness(t), time.Hour) {
		t.Error("it reused what another key signed")
	}
	file := filepath.Join(first.Dir, first.Packages[0].Path(runs.UnitsFile))
	stored, err := os.ReadFile(file)
	must(t, err, os.WriteFile(file, bytes.Replace(stored, []byte("{"), []byte("{ "), 1), 0o600))
	if reuses(h, time.Hour) {
		t.Error("it reused an edited store")
	}
}
