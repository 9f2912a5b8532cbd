package report

import "github.com/fleetproof/fleetproof/runs"

// Exposure counts a run's advisories.
type Exposure struct {
	// Known is false when there was no successful lookup; the counts then mean nothing.
	Known bool
	// Partial means that some dependencies were not read or not looked up, so there may be more.
	Partial  bool
	Open     int
	Affected int // those whose named symbols the repository's code uses
	// OldData is the date of the advisory data, if that was too old to rely on.
	OldData string `json:",omitempty"`
}

func exposureOf(run *runs.Run) Exposure {
	tested := run.Tested()
	if run.Lookup == nil || run.Lookup.Status != runs.Pass || tested.Worklist == nil {
		return Exposure{}
	}
	e := Exposure{Known: true, Partial: len(inventoryGaps(run)) > 0, Open: len(run.Lookup.Advisories), OldData: oldestData(run.Lookup)}
	for _, p := range tested.Packages {
		if p.Exposures != nil {
			e.Affected += count(p.Exposures.Advisories, func(x runs.Exposure) bool { return x.Status == runs.VEXAffected })
		}
	}
	return e
}

// String never reads as zero unless the whole graph was looked up.
func (e Exposure) String() string {
	switch {
	case !e.Known, e.Partial && e.Open == 0:
		return "advisories unknown"
	case e.Partial:
		return "at least " + Count(e.Open, "open advisory")
	case e.Open == 0:
		return "no open advisories"
	}
	return Count(e.Open, "open advisory")
}

// qualified is the count with all that makes it uncertain.
func (e Exposure) qualified() string {
	text := e.String()
	if e.Partial {
		text += " (partial)"
	}
	if e.OldData != "" {
		text += " by data of " + e.OldData
	}
	return text
}
