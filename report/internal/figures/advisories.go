package figures

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/runs"
)

// LeftBehind yields the advisories that applied at the run's base, and do not at its head.
// A quiet night repeats no news, so it has only those whose deferred attempts it made.
func LeftBehind(run *runs.Run) iter.Seq2[*runs.Package, runs.Exposure] {
	return func(yield func(*runs.Package, runs.Exposure) bool) {
		for _, p := range run.Tested().Packages {
			for _, draft := range p.Drafts() {
				news := run.Carried == nil || p.Proofs != nil && slices.Contains(p.Proofs.CaughtUp, draft.ID)
				if draft.Left && news && !yield(p, draft) {
					return
				}
			}
		}
	}
}

// Deferred stands for an attempt at a proof that has not been made yet.
const Deferred = "deferred"

// ProofOf is empty if no attempt is recorded or deferred.
func ProofOf(run *runs.Run, p *runs.Package, advisory string) string {
	if ProofWasPruned(run, p, advisory) {
		return PrunedProof
	}
	if p != nil && p.Deferral(advisory) != nil {
		return Deferred
	}
	return cmp.Or(cmp.Or(p, &runs.Package{}).Attempt(advisory), &runs.Attempt{}).Outcome
}

// ExposureTo returns a nil package for an advisory that was out of the run's scope.
func ExposureTo(run *runs.Run, advisory runs.Advisory) (*runs.Package, runs.Exposure) {
	for _, p := range run.Tested().Packages {
		if p.Exposures != nil && advisory.About(p.Item, p.Version) {
			for _, exposure := range p.Exposures.Advisories {
				if exposure.ID == advisory.ID {
					return p, exposure
				}
			}
		}
	}
	return nil, runs.Exposure{}
}

// DraftStatus gives a draft VEX status its tone.
func DraftStatus(status string) document.Span {
	tone := map[string]document.Tone{runs.VEXAffected: document.Bad, runs.VEXNotAffected: document.Good,
		runs.VEXFixed: document.Good}[status]
	return document.Span{Text: strings.ReplaceAll(cmp.Or(status, "no draft"), "_", " "),
		Tone: cmp.Or(tone, document.Unknown)}
}
