//go:build bench

package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

// TestBenchSwitching edits 100 mutants of the Go module at $REPO into its source, one at a time,
// and compares what the repository's own tests then do with the record.
func TestBenchSwitching(t *testing.T) {
	s, dir := seedtest.Seed(t), filepath.Join(t.TempDir(), "clone")
	mutation := runOn(t, newHarness(t), os.Getenv("REPO"), s, runs.Args{Target: runs.TargetCode}).Packages[0].Mutation
	gittest.Git(t, ".", "clone", "--quiet", os.Getenv("REPO"), dir)
	var setAside []string
	for _, test := range mutation.Baseline.SetAside {
		setAside = append(setAside, nativeName(test.Name))
	}
	// Without -count, the go command runs only the tests that an edit can change.
	args := []string{"test", "-vet=off", "-timeout=30s", "-failfast", "-skip=^(" + strings.Join(setAside, "|") + ")$", "./..."}
	if out, err := goIn(t, dir, args...); err != nil {
		t.Fatalf("the tests fail with no edit:\n%s", out)
	}
	mutants := slices.DeleteFunc(slices.Concat(mutation.Mutants, mutation.Others), func(m runs.Mutant) bool {
		return m.BaselineStatus == ""
	})
	if len(mutants) == 0 {
		t.Fatal("the repository's tests judged no mutant")
	}
	seed.Shuffle(s.Stream("mutants to edit"), mutants)
	agreed := map[string]int{}
	for _, mutant := range mutants[:min(len(mutants), 100)] {
		undo := editInto(t, dir, mutant)
		out, err := goIn(t, dir, args...)
		// One test may hang before the one that fails has its turn.
		if mutant.BaselineStatus == runs.Killed && slices.Contains(statusesOf(out, err), runs.TimedOut) {
			out, err = goIn(t, dir, append(slices.Clip(args), "-run=^"+nativeName(mutant.BaselineKilledBy)+"$")...)
			agreed["of these, only with the killing test alone"]++
		}
		undo()
		if slices.Contains(statusesOf(out, err), mutant.BaselineStatus) {
			agreed[mutant.BaselineStatus]++
		} else {
			t.Errorf("%s:%d %q is recorded as %s, and editing gives:\n%.600s",
				mutant.File, mutant.Line, mutant.After, mutant.BaselineStatus, out)
		}
	}
	t.Logf("agreed with editing and compiling again: %v", agreed)
}

func nativeName(test string) string { return test[strings.LastIndex(test, ".")+1:] }

func editInto(t *testing.T, dir string, mutant runs.Mutant) (undo func()) {
	t.Helper()
	file := filepath.Join(dir, mutant.File)
	original, err := os.ReadFile(file)
	must(t, err)
	lines := strings.SplitAfter(string(original), "\n")
	rest := strings.Replace(strings.Join(lines[mutant.Line-1:], ""), mutant.Before, mutant.After, 1)
	must(t, os.WriteFile(file, []byte(strings.Join(lines[:mutant.Line-1], "")+rest), 0o600))
	return func() { must(t, os.WriteFile(file, original, 0o600)) }
}

// statusesOf returns the records that agree with a `go test`.
func statusesOf(out string, err error) []string {
	switch {
	case err == nil:
		return []string{runs.Survived}
	case strings.Contains(out, "build failed"):
		return nil
	// A runaway that the step limit stops may here use up the stack or the memory first.
	case strings.Contains(out, "test timed out"), strings.Contains(out, "stack overflow"),
		strings.Contains(out, "out of memory"), strings.Contains(out, "signal: killed"):
		return []string{runs.TimedOut}
	case strings.Contains(out, "--- FAIL: "):
		return []string{runs.Killed}
	}
	return []string{runs.Killed, runs.BreaksStartup}
}
