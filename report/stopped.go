package report

import (
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// stoppedNotice heads every document about a run whose work is partial. It is empty for any other.
func stoppedNotice(run *runs.Run) Line {
	undone := run.Record.Stopped
	if len(undone) == 0 {
		return nil
	}
	return line(Span{Text: "Stopped at its deadline.", Tone: Unknown}, " The run left ", link(Count(len(undone), "part"), runs.RecordFile),
		" of its work undone, and its figures are of the rest alone. ")
}

// undoneGaps returns the work that a run left undone, in some packages or in all.
func undoneGaps(run *runs.Run, packages ...*runs.Package) (gaps []citedGap) {
	for _, part := range run.Record.Stopped {
		if len(packages) == 0 || slices.ContainsFunc(packages, func(p *runs.Package) bool { return p.Folder == part.Folder }) {
			gaps = append(gaps, citedGap{part.Gap, runs.RecordFile})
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

// caughtUp counts the attempts that a quiet night added to those of the run that it carries.
func caughtUp(run *runs.Run) (n int) {
	for _, p := range run.Tested().Packages {
		if p.Proofs != nil {
			n += len(p.Proofs.CaughtUp)
		}
	}
	return n
}
