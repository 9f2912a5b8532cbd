package figures

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Warnings says, in a line each, what a run could not do.
func Warnings(run *runs.Run) []string {
	var warnings []string
	if cause := LostSource(run); cause != "" {
		warnings = append(warnings, "advisories and tests are unknown: "+cause)
	}
	if run.Record.CheckoutDiffers {
		warnings = append(warnings,
			"the checkout is not on its default branch; the run is of "+run.Record.Branch+", and `ref` in the fleet file "+
				"chooses another")
	}
	if run.Lookup != nil && run.Lookup.Status != runs.Pass {
		warnings = append(warnings, "advisories are unknown: "+run.Lookup.Error)
	}
	for _, d := range cmp.Or(run.Lookup, &runs.Lookup{}).Databases {
		if d.Old {
			warnings = append(warnings, fmt.Sprintf("the advisory data for %s is of %s, and %s; run `fleetproof db update`",
				d.Ecosystem, DataDate(d), IsOld(DataDate(d))))
		}
	}
	if run.Carried != nil {
		return append(warnings, quietWarnings(run)...)
	}
	for _, gap := range GapsOf(run) {
		warnings = append(warnings, "left out "+gap.Subject+": "+words.FirstLine(gap.Reason))
	}
	return warnings
}

// quietWarnings counts what the carried run has already spelt out.
func quietWarnings(run *runs.Run) (warnings []string) {
	own := citeGaps(cmp.Or(run.Lookup, &runs.Lookup{}).Gaps, runs.LookupFile)
	for _, gap := range own {
		warnings = append(warnings, words.Clipped("left out "+gap.Subject+": "+words.FirstLine(gap.Reason)))
	}
	var subjects []string
	for _, gap := range slices.DeleteFunc(GapsOf(run.Tested()), func(gap CitedGap) bool {
		return gap.File == runs.LookupFile
	}) {
		subjects = append(subjects, gap.Subject)
	}
	if len(subjects) > 0 {
		warnings = append(warnings, words.Clipped("left out, as in the carried run: "+words.Some(subjects, ", ")))
	}
	return warnings
}
