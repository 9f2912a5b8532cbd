package figures

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// InventoryGaps are the reasons why a run's count of advisories may be too low.
func InventoryGaps(run *runs.Run) []runs.Gap {
	var gaps []runs.Gap
	if worklist := run.Tested().Worklist; worklist != nil {
		gaps = slices.Clone(worklist.Gaps)
		// A run that recorded no files put these among the entries that it omitted.
		for _, entry := range worklist.Omitted {
			if len(worklist.Files) == 0 &&
				(strings.HasPrefix(entry.Reason, "a submodule") || strings.HasPrefix(entry.Reason, "it has no lock file")) &&
				!slices.ContainsFunc(gaps, func(gap runs.Gap) bool {
					return gap.Subject == entry.Symbol
				}) && isWithin(entry.Symbol, run.Record.Args.Dir) {
				gaps = append(gaps, runs.Gap{Subject: entry.Symbol, Reason: entry.Reason})
			}
		}
	}
	if run.Lookup != nil {
		gaps = append(gaps, run.Lookup.Gaps...)
	}
	return gaps
}

func isWithin(file, dir string) bool {
	return path.Clean(dir) == "." || strings.HasPrefix(file, dir+"/")
}

const undated = "an unknown date"

// oldestData is the date of the oldest database that a lookup found too old, or empty.
func oldestData(lookup *runs.Lookup) string {
	old := slices.DeleteFunc(slices.Clone(lookup.Databases), func(d runs.Database) bool { return !d.Old })
	if len(old) == 0 {
		return ""
	}
	return DataDate(slices.MinFunc(old, func(a, b runs.Database) int { return a.Newest.Compare(b.Newest) }))
}

// DataDate is the day of a database's data.
func DataDate(d runs.Database) string {
	if d.Newest.IsZero() {
		return undated
	}
	return d.Newest.UTC().Format(time.DateOnly)
}

// IsOld is the clause for advisory data of a day that is too long ago.
func IsOld(date string) string {
	if date == undated {
		return "may be old"
	}
	return "is old"
}
