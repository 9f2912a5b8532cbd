package evidence

import (
	"iter"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// Open yields the runs in a folder that runs.Find returned, each with its verification: one run, or the nights of a fold.
// A fold that does not verify is yielded itself, and gives no night.
func (p Policy) Open(dir string) iter.Seq2[*runs.Run, runs.Verification] {
	return func(yield func(*runs.Run, runs.Verification) bool) {
		run := runs.Examine(dir)
		if verification := p.Verify(run); run.Fold == nil || !verification.Holds() {
			yield(run, verification)
		} else {
			p.Nights(run, verification)(yield)
		}
	}
}

// Nights yields those of a fold that matches its signature. Like any quiet night, each is only as good as the run that it carries.
func (p Policy) Nights(fold *runs.Run, verification runs.Verification) iter.Seq2[*runs.Run, runs.Verification] {
	return func(yield func(*runs.Run, runs.Verification) bool) {
		sources, verified := map[string]*runs.Run{}, map[string]runs.Verification{}
		verifyOnce := func(source *runs.Run) runs.Verification {
			if _, done := verified[source.Dir]; !done {
				verified[source.Dir] = p.Verify(source)
			}
			return verified[source.Dir]
		}
		for _, folded := range fold.OwnNights() {
			night := fold.Unfold(folded, sources)
			v := &verifier{run: night, policy: p, faulted: map[string]bool{}}
			v.result = runs.Verification{Statements: slices.Clone(verification.Statements), Pruned: night.Pruned != nil}
			if folded.Signer == runs.DevelopmentKey { // a better key on the fold does not make the night better
				v.result.Statements[0].Kind = folded.Signer
			}
			v.checkSourceWith(verifyOnce)
			v.result.Trust, v.result.Untrusted = v.trust(), verification.Untrusted || v.result.Source != nil && v.result.Source.Untrusted
			if !yield(night, v.result) {
				return
			}
		}
	}
}
