package figures

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Exposure counts a run's advisories. One that applies to several versions or packages counts once, at its worst.
type Exposure struct {
	// Known is false when there was no successful lookup; the counts then mean nothing.
	Known bool
	// Partial means that some dependencies were not read or not looked up, so there may be more.
	Partial  bool
	Open     int // those that are not cleared
	Affected int // open ones whose named symbols the repository's code uses
	// OldData is the date of the advisory data, if that was too old to rely on.
	OldData   string `json:",omitempty"`
	Cleared   int    `json:",omitempty"` // those drafted as not affected, wherever they apply
	Malicious int    `json:",omitempty"` // open ones that report the package itself as an attack
	Proved    int    `json:",omitempty"` // open ones that a test shows in the version in use
}

// ExposureOf counts a run's advisories.
func ExposureOf(run *runs.Run) Exposure {
	if run.Lookup == nil || run.Lookup.Status != runs.Pass || run.Tested().Worklist == nil {
		return Exposure{}
	}
	all, open, affected, malicious, proved := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{},
		map[string]bool{}
	for _, a := range run.Lookup.Advisories {
		p, draft := ExposureTo(run, a)
		if all[a.ID] = true; IsCleared(a, draft) {
			continue
		}
		if open[a.ID] = true; a.Malicious {
			malicious[a.ID] = true
		} else if draft.Status == runs.VEXAffected {
			affected[a.ID] = true
		}
		if p != nil && p.Attempt(a.ID) != nil && p.Attempt(a.ID).Outcome == runs.Proved {
			proved[a.ID] = true
		}
	}
	return Exposure{
		Known: true, Partial: len(InventoryGaps(run)) > 0, OldData: oldestData(run.Lookup),
		Open: len(open), Cleared: len(all) - len(open), Affected: len(affected), Malicious: len(malicious),
		Proved: len(proved),
	}
}

// OpenAmong counts those of the given advisories that are open in a run.
func OpenAmong(run *runs.Run, ids []string) int {
	if run.Lookup == nil {
		return 0
	}
	open := map[string]bool{}
	for _, a := range run.Lookup.Advisories {
		if !slices.Contains(ids, a.ID) {
			continue
		}
		if _, draft := ExposureTo(run, a); !IsCleared(a, draft) {
			open[a.ID] = true
		}
	}
	return len(open)
}

// IsCleared is never true of a malicious package, which does its harm when it is installed.
func IsCleared(a runs.Advisory, draft runs.Exposure) bool {
	return draft.Status == runs.VEXNotAffected && !a.Malicious
}

// String never reads as zero unless the whole graph was looked up.
func (e Exposure) String() string {
	text := words.Count(e.Open, "open advisory")
	switch {
	case !e.Known, e.Partial && e.Open == 0:
		return "advisories unknown"
	case e.Partial:
		text = "at least " + text
	case e.Open == 0:
		text = "no open advisories"
	}
	if e.Cleared > 0 {
		text += fmt.Sprintf(", %d cleared", e.Cleared)
	}
	return text
}

// Qualified is the count with all that makes it uncertain.
func (e Exposure) Qualified() string {
	text := e.String()
	if e.Partial {
		text += " (partial)"
	}
	if e.OldData != "" && e.Cleared > 0 {
		text += "," // it is not the data that cleared them
	}
	if e.OldData != "" {
		text += " by data of " + e.OldData
	}
	return text
}
