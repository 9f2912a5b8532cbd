package proof

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

// Each costs a compilation.
const mostReachedChanges = 8

// A reversal is edited code that may hold the fix.
type reversal struct {
	suspects    []*release.Piece
	pointer     string // how the advisory points to it
	onlyFix     bool   // there is no room in it for another change
	amongOthers bool   // the advisory's symbols only reach it, and other changes too
}

func (r reversal) failsAgain() string { return "it fails again when " + r.pointer + " is reverted" }

func (a *attempt) reversalOf(suspects []*release.Piece, pointer string) reversal {
	return reversal{suspects: suspects, pointer: pointer, onlyFix: len(suspects) > 0 && a.holdsOnlyTheFix(suspects, pointer)}
}

// holdsOnlyTheFix reasons by elimination: the fix is in the code, and the code has one change.
func (a *attempt) holdsOnlyTheFix(suspects []*release.Piece, pointer string) bool {
	inTheirPackages := those(a.narrow.Edited(), func(p *release.Piece) bool {
		return slices.ContainsFunc(suspects, func(suspect *release.Piece) bool { return suspect.Package == p.Package })
	})
	all := func(holds func(*release.Piece) bool) bool { return len(those(suspects, holds)) == len(suspects) }
	switch {
	case all(a.ties.explains), a.narrow.OneChange(inTheirPackages):
		return true
	case len(a.ties.subject.kinds) > 0: // an advisory can miss the function that holds the fix, so ask for the symptom where there is one
		return false
	case pointer == byPatch, pointer == byCitation, pointer == byName && all(func(p *release.Piece) bool { return p.Private }):
		return all(a.changedOnce) // each of these has a part of the fix
	}
	return a.narrow.OneChange(suspects)
}

func (a *attempt) changedOnce(p *release.Piece) bool { return a.narrow.OneChange([]*release.Piece{p}) }

// grounds says why a test that cites nothing and fails under the reversal is about the fix, and not about another change to the same code.
// It is empty if nothing does. The less exactly the advisory points to the code, the more it takes.
func (a *attempt) grounds(words, failure string) string {
	if phrase := a.ties.subject.phraseIn(words, subject{}); phrase != "" {
		return `it has the advisory's words "` + phrase + `"`
	}
	if a.onlyFix {
		return "that code shows no change but the fix"
	}
	return when(!a.amongOthers, a.ties.subject.symptom(words, failure))
}

// alternatives are what else to revert when the first reversal ties no test, in the order of trust.
func (a *attempt) alternatives(ctx context.Context, compiled bool) ([]reversal, error) {
	if len(a.suspects) == 0 {
		return a.reachedChanges(ctx)
	}
	var others []reversal
	offer := func(suspects []*release.Piece, pointer string) {
		if len(suspects) > 0 && len(suspects) != len(a.suspects) {
			others = append(others, a.reversalOf(suspects, pointer))
		}
	}
	if !a.onlyFix && len(a.ties.subject.kinds) == 0 {
		offer(those(a.suspects, func(p *release.Piece) bool { return p.Private && a.changedOnce(p) }), a.pointer)
	}
	if a.pointer == byName {
		offer(those(a.narrow.Edited(), a.ties.names), byName)
	}
	if !compiled {
		offer(a.narrow.Entangled(a.suspects), bySignature)
	}
	return others, nil
}

// reachedChanges is for an advisory whose symbols did not change. Where they did, the fix is theirs,
// and a test of what they merely call is of another one.
func (a *attempt) reachedChanges(ctx context.Context) (changes []reversal, err error) {
	if a.Patch != nil || !slices.ContainsFunc(a.Advisory.Imports, func(named runs.AdvisoryImport) bool { return len(named.Symbols) > 0 }) {
		return nil, nil
	}
	reached, err := a.narrow.Reached(ctx, a.ties.names)
	several := !a.narrow.OneChange(reached)
	for _, group := range a.narrow.Changes(reached) {
		changes = append(changes, reversal{suspects: group, pointer: byReach, amongOthers: several})
	}
	// A change that has the advisory's words is the likeliest.
	sounds := func(r reversal) int {
		return len(those(r.suspects, func(p *release.Piece) bool {
			return a.ties.subject.phraseIn(wordsOf(release.Test{Piece: p}), subject{}) != ""
		}))
	}
	slices.SortStableFunc(changes, func(x, y reversal) int { return sounds(y) - sounds(x) })
	return changes[:min(len(changes), mostReachedChanges)], err
}

func those(pieces []*release.Piece, keep func(*release.Piece) bool) []*release.Piece {
	return slices.DeleteFunc(slices.Clone(pieces), func(p *release.Piece) bool { return !keep(p) })
}
