package demo_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/demo"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
)

func created(t *testing.T) string {
	dir := t.TempDir()
	if _, err := demo.Create(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// stateOf gives each repository's commit, and the decisions.
func stateOf(t *testing.T, dir string) string {
	heads, err := exec.CommandContext(t.Context(), "sh", "-ec", `for r in "$0"/estate/*; do git -C "$r" rev-parse HEAD; done`, dir).Output()
	decisions, readErr := os.ReadFile(filepath.Join(dir, "decisions.yaml"))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(decisions), "until")
	return string(heads) + before + strings.Repeat("decided", strings.Count(string(decisions), "until"))
}

func TestAHistoryThatIsStoppedOnEveryNightEndsAsAWholeOneDoes(t *testing.T) {
	dir, stopped := created(t), errors.New("stopped")
	var nights []int
	night := func(n demo.Night) error {
		if back := time.Since(wallclock.Now()).Round(time.Hour); back != time.Duration(n.DaysAgo)*24*time.Hour {
			t.Errorf("%d days ago, the calendar is %s back", n.DaysAgo, back)
		}
		if slices.Contains(nights, n.DaysAgo) {
			return nil
		}
		nights = append(nights, n.DaysAgo)
		return stopped
	}
	for err := stopped; err != nil; err = demo.History(t.Context(), dir, night) {
		if !errors.Is(err, stopped) || wallclock.Simulated() {
			t.Fatalf("%v, and the calendar is simulated: %t", err, wallclock.Simulated())
		}
	}
	whole := created(t)
	untouched := stateOf(t, whole)
	for _, want := range []bool{true, false} {
		if made, err := demo.NextDay(t.Context(), whole); made != want || err != nil {
			t.Errorf("NextDay = %t, %v, want %t", made, err, want)
		}
	}
	if got := stateOf(t, dir); len(nights) != 21 || got != stateOf(t, whole) || got == untouched {
		t.Errorf("the nights %v left\n%s", nights, got)
	}
}
