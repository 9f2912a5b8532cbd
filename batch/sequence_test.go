package batch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

func TestBatchesKeepTheirOrderWhateverTheClockSaid(t *testing.T) {
	const day, year = 24 * time.Hour, 365 * 24 * time.Hour
	now := time.Now().UTC().Truncate(time.Millisecond)
	for name, c := range map[string]struct {
		started     []time.Duration // from now, in the order in which they were made
		active      time.Duration
		warning     string
		interrupted bool
	}{
		"a right clock":      {[]time.Duration{-day, -time.Hour}, -time.Hour, "", true},
		"a year ahead":       {[]time.Duration{-day, year}, -day, "is dated after this one", false},
		"a night after that": {[]time.Duration{-2 * day, year, -day}, -day, "", false},
		"a year behind":      {[]time.Duration{-day, -year}, -day, "is dated before the one that it followed", false},
		"a night after this": {[]time.Duration{-2 * day, -year, -day}, -day, "", false},
	} {
		root := t.TempDir()
		for i, offset := range c.started {
			record := runs.Batch{
				Format: runs.BatchFormat, ID: runs.BatchID(now.Add(offset)), Number: 7 + i, Started: now.Add(offset),
				Runs: slices.Repeat([]runs.Entry{{Repository: "more than a heading holds"}}, 200),
			}
			if err := record.Save(root); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(marker(root), []byte(record.ID), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.WriteFile(filepath.Join(root, runs.BatchesFolder, "damaged.json"), []byte(`{"number": [`), 0o600); err != nil {
			t.Fatal(err)
		}
		stored := headings(root)
		if got := nextNumber(stored); got != 7+len(c.started) {
			t.Errorf("%s: the next number is %d", name, got)
		}
		if got := strings.Join(clockWarnings(stored), ""); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
			t.Errorf("%s: the warning is %q, want %q", name, got, c.warning)
		}
		if got := LastActive(root); !got.Equal(now.Add(c.active)) {
			t.Errorf("%s: last active at %s", name, got)
		}
		if got := Interrupted(root) != nil; got != c.interrupted {
			t.Errorf("%s: resumed is %t", name, got)
		}
	}
}
