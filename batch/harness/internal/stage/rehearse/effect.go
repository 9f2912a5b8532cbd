package rehearse

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
)

// movesBetween compares the dependencies of one ecosystem in two graphs.
func movesBetween(ecosystem string, before, after []runs.Item) (moves []runs.Move) {
	only := func(in, other []runs.Item) []runs.Item {
		return slices.DeleteFunc(slices.Clone(in), func(item runs.Item) bool {
			return item.Ecosystem != ecosystem || slices.ContainsFunc(other, func(o runs.Item) bool { return o.PURL == item.PURL })
		})
	}
	gone := only(before, after)
	for _, item := range only(after, before) {
		move := runs.Move{Package: item.Package, To: item.Version, Unimported: item.Reachable == runs.NotReachable}
		if at := slices.IndexFunc(gone, func(old runs.Item) bool { return sameName(old.Package, item.Package) }); at >= 0 {
			move.Package, move.From = gone[at].Package, gone[at].Version
			gone = slices.Delete(gone, at, at+1)
		}
		if !slices.ContainsFunc(moves, func(m runs.Move) bool { return m.Package == move.Package && m.To == move.To && move.From == "" }) {
			moves = append(moves, move)
		}
	}
	for _, old := range gone {
		moves = append(moves, runs.Move{Package: old.Package, From: old.Version})
	}
	slices.SortStableFunc(moves, func(a, b runs.Move) int { return cmp.Compare(a.Package, b.Package) })
	return moves
}

func sameName(a, b string) bool { return adapter.Canonical(a) == adapter.Canonical(b) }

// An effect is what an upgrade does to the repository's advisories.
type effect struct {
	closes, gains []string
	ends          []flaw // also those whose advisory stays open through another package
	malicious     *runs.Advisory
}

// effectOf looks up the new versions. It is a passing error if that gives no whole answer.
func (r *rehearser) effectOf(ctx context.Context, ecosystem string, moves []runs.Move) (e effect, _ error) {
	var items []runs.Item
	for _, move := range moves {
		if move.To != "" {
			items = append(items, runs.Item{Package: move.Package, Version: move.To, Ecosystem: ecosystem})
		}
	}
	lookup := r.env.LookUp(ctx, items)
	if slices.ContainsFunc(items, func(item runs.Item) bool { return !advisory.Answers(lookup, item) }) {
		return e, adapter.FailedDownload(fault.Passing(errors.New("the advisories of the new versions could not be looked up")))
	}
	before, after := r.env.Run.Lookup.Advisories, slices.Clone(lookup.Advisories)
	for _, a := range before {
		moved := a.Ecosystem == ecosystem && slices.ContainsFunc(moves, func(m runs.Move) bool { return m.Package == a.Package && m.From == a.Version })
		if !moved {
			after = append(after, a)
		} else if !slices.ContainsFunc(lookup.Advisories, func(b runs.Advisory) bool { return b.Package == a.Package && advisory.SameIssue(a, b) }) {
			e.ends = append(e.ends, flaw{a.ID, a.Package, a.Version})
		}
	}
	if i := slices.IndexFunc(after, func(a runs.Advisory) bool { return a.Malicious && a.Ecosystem == ecosystem }); i >= 0 {
		e.malicious = &after[i]
	}
	e.closes = absentFrom(after, before)
	e.gains = absentFrom(before, slices.DeleteFunc(lookup.Advisories, func(a runs.Advisory) bool {
		return slices.ContainsFunc(moves, func(m runs.Move) bool { return m.Package == a.Package && m.To == a.Version && m.Unimported })
	}))
	return e, nil
}

// absentFrom gives the ids of those advisories that a list does not have under any name.
func absentFrom(list, advisories []runs.Advisory) (ids []string) {
	for _, a := range advisories {
		if !slices.ContainsFunc(list, func(b runs.Advisory) bool { return advisory.SameIssue(a, b) }) {
			ids = append(ids, a.ID)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
