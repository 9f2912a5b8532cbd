package rehearse

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/runs"
)

// A flaw is an advisory of one version of one package.
type flaw struct{ advisory, name, version string }

// A candidate is an upgrade that is worth a rehearsal, unless earlier ones have left none of its flaws.
type candidate struct {
	item  runs.Item
	to    string
	flaws []runs.Exposure
}

func (c candidate) upgrade() adapter.Upgrade {
	return adapter.Upgrade{Ecosystem: c.item.Ecosystem, Moves: []runs.Move{{Package: c.item.Package, From: c.item.Version, To: c.to}}}
}

// risk weighs as the site does, as far as a run knows the facts.
func (c candidate) risk() (points int) {
	const reached = 3
	for _, x := range c.flaws {
		if points += x.Severity.Rank(); x.Status == runs.VEXAffected {
			points += reached
		}
	}
	return points
}

// fixable returns a candidate without a version for each installed dependency that has an open advisory with a fix.
func fixable(run *runs.Run) (all []candidate) {
	for _, p := range run.Packages {
		c := candidate{item: p.Item}
		for _, x := range p.Drafts() {
			if !x.Left && x.Status != runs.VEXNotAffected && nextFix(x.Advisory) != "" {
				c.flaws = append(c.flaws, x)
			}
		}
		if len(c.flaws) > 0 && !p.OnlyListed && !p.Unreleased && adapter.PlainInShell(p.Package) {
			all = append(all, c)
		}
	}
	return all
}

// nextFix is the lowest fixed version above the one that has the advisory, or nothing.
func nextFix(a runs.Advisory) (lowest string) {
	for _, fixed := range a.Fixed {
		if advisory.Older(a.Ecosystem, a.Version, fixed) && adapter.PlainInShell(fixed) &&
			(lowest == "" || advisory.Older(a.Ecosystem, fixed, lowest)) {
			lowest = fixed
		}
	}
	return lowest
}

// plan puts first what closes the most. Of two that close the same, that of a direct dependency comes first.
func (r *rehearser) plan(ctx context.Context, own []candidate) ([]candidate, error) {
	for i := range own {
		own[i].to = r.firstClean(ctx, own[i].item, own[i].item.Version)
	}
	own = slices.DeleteFunc(own, func(c candidate) bool { return c.to == c.item.Version })
	all, err := r.throughDirect(ctx, own)
	all = append(all, own...)
	slices.SortStableFunc(all, func(a, b candidate) int { return b.risk() - a.risk() })
	return all, err
}

// firstClean rises from a version until one has no advisory with a fix, beside those that the run has cleared.
func (r *rehearser) firstClean(ctx context.Context, item runs.Item, version string) string {
	for {
		item.Version = version
		advisories := r.env.Run.Lookup.Advisories
		if !slices.ContainsFunc(advisories, func(a runs.Advisory) bool { return a.About(item, version) }) {
			advisories = r.env.LookUp(ctx, []runs.Item{item}).Advisories // a failure shows when the rehearsal looks up
		}
		for _, a := range advisories {
			if fix := nextFix(a); a.About(item, item.Version) && !r.cleared(a) && fix != "" && advisory.Older(item.Ecosystem, version, fix) {
				version = fix
			}
		}
		if version == item.Version {
			return version
		}
	}
}

func (r *rehearser) cleared(a runs.Advisory) bool {
	return slices.ContainsFunc(r.env.Run.Packages, func(p *runs.Package) bool {
		return p.Package == a.Package && slices.ContainsFunc(p.Drafts(), func(x runs.Exposure) bool {
			return x.Status == runs.VEXNotAffected && advisory.SameIssue(x.Advisory, a)
		})
	})
}

// throughDirect returns, for each direct dependency that can, the upgrade that also brings the fixes of indirect ones.
func (r *rehearser) throughDirect(ctx context.Context, own []candidate) (wide []candidate, _ error) {
	for _, indirect := range own {
		direct, known := r.directOf(indirect.item)
		if !known {
			continue
		}
		version, err := adapter.LowestBringing(ctx, r.env.Project, direct, indirect.upgrade().Moves[0])
		if _, fatal := adapter.Fault(err); fatal != nil {
			return nil, fatal
		} else if !adapter.PlainInShell(version) { // the indirect one's own upgrade remains
			continue
		}
		isDirect := func(c candidate) bool { return c.item.PURL == direct.PURL }
		at := slices.IndexFunc(wide, isDirect)
		if at < 0 {
			at, wide = len(wide), append(wide, candidate{item: direct, to: direct.Version})
			if i := slices.IndexFunc(own, isDirect); i >= 0 {
				wide[at] = own[i]
			}
		}
		if wide[at].flaws = slices.Concat(wide[at].flaws, indirect.flaws); advisory.Older(direct.Ecosystem, wide[at].to, version) {
			wide[at].to = r.firstClean(ctx, direct, version)
		}
	}
	return wide, nil
}

// directOf follows an indirect dependency's shortest path back to its start.
func (r *rehearser) directOf(item runs.Item) (_ runs.Item, known bool) {
	items := r.env.Run.Worklist.Items
	for ; item.Via != ""; known = true {
		at := slices.IndexFunc(items, func(other runs.Item) bool { return other.PURL == item.Via })
		if at < 0 {
			return item, false
		}
		item = items[at]
	}
	return item, known && adapter.PlainInShell(item.Package)
}

// together asks for the highest version that any of some rehearsals gave each of their packages, so that none undoes another.
func together(rehearsals []runs.Rehearsal) adapter.Upgrade {
	joined := adapter.Upgrade{Ecosystem: rehearsals[0].Ecosystem}
	for _, one := range rehearsals {
		move := one.Asked[0]
		for _, other := range rehearsals {
			for _, moved := range other.Moved {
				if moved.Package == move.Package && moved.To != "" && advisory.Older(joined.Ecosystem, move.To, moved.To) {
					move.To = moved.To
				}
			}
		}
		if !slices.Contains(joined.Moves, move) {
			joined.Moves = append(joined.Moves, move)
		}
	}
	slices.SortFunc(joined.Moves, func(a, b runs.Move) int { return cmp.Compare(a.Package, b.Package) })
	return joined
}
