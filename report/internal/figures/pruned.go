package figures

import (
	"cmp"

	"github.com/fleetproof/fleetproof/runs"
)

// asBeforePruning puts back the figures that rest on removed files.
func (s Summary) asBeforePruning(run *runs.Run) Summary {
	pruned := run.Tested().Pruned
	if pruned == nil {
		return s
	}
	f, facts := pruned.Figures, cmp.Or(pruned.Facts, &runs.PrunedFacts{})
	s.Offered, s.Defects, s.Gaps = f.Offered, f.Defects, f.Gaps
	s.Strength = Strength{
		Killed: f.Killed, Valid: f.Valid, Sites: f.Sites, SitesTotal: f.SitesTotal,
		Compared: facts.Compared, BaselineKilled: facts.BaselineKilled, MergedKilled: facts.MergedKilled, Gain: facts.Gain,
		Unscored: facts.Unscored,
	}
	return s
}

// Forgotten reports whether the first release pruned the run that holds the test evidence, and so its findings.
func Forgotten(run *runs.Run) bool {
	pruned := run.Tested().Pruned
	return pruned != nil && pruned.Facts == nil
}

// PrunedProof stands for an attempt whose record the first release pruned.
const PrunedProof = "pruned"

// ProofWasPruned reports whether pruning removed the record of any attempt at an advisory.
func ProofWasPruned(run *runs.Run, p *runs.Package, advisory string) bool {
	// An attempt never changes once it is made, so one that is still on record holds.
	if p == nil || p.Attempt(advisory) != nil {
		return false
	}
	file := p.Path(runs.ProofsFile)
	removedFrom := func(r *runs.Run) bool { return r.Pruned != nil && r.Pruned.Files[file] != "" }
	return !run.Has(file) && (removedFrom(run) || removedFrom(run.Tested()))
}
