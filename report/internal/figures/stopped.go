package figures

import (
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// UndoneGaps returns the work that a run left undone, in some packages or in all.
func UndoneGaps(run *runs.Run, packages ...*runs.Package) (gaps []CitedGap) {
	for _, part := range run.Record.Stopped {
		if len(packages) == 0 || slices.ContainsFunc(packages, func(p *runs.Package) bool {
			return p.Folder == part.Folder
		}) {
			gaps = append(gaps, CitedGap{part.Gap, runs.RecordFile})
		}
	}
	return gaps
}

// deferredProofs counts the advisories that still wait for an attempt.
func deferredProofs(run *runs.Run) (n int) {
	for _, p := range run.Tested().Packages {
		if p.Proofs != nil {
			n += len(p.Proofs.Deferred)
		}
	}
	return n
}

// CaughtUp counts the attempts that a quiet night added to those of the run that it carries.
func CaughtUp(run *runs.Run) (n int) {
	for _, p := range run.Tested().Packages {
		if p.Proofs != nil {
			n += len(p.Proofs.CaughtUp)
		}
	}
	return n
}
