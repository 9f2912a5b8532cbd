package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/focus"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// results adds what the calls at both commits showed. Generation has kept only the crashes that are new.
func (c *conclusion) results(p *runs.Package, work *stage.Work) {
	crashing := map[string]bool{}
	comparison := cmp.Or(p.Manifest.Comparison, &runs.Comparison{})
	for _, f := range p.Triage.Findings {
		if f.Class != runs.ClassDefect {
			continue
		}
		found := runs.ChangeFinding{Kind: runs.KindDefect, Class: f.Class, Package: p.Package, Subject: f.Subject, Reproducer: f.Reproducers[0], File: f.File, Line: f.Line}
		if found.Detail = strings.TrimPrefix(f.Summary, f.Subject+" "); !c.env.Focus.Changed(f.File, f.Line) {
			found.File, found.Line = c.placeOf(p, f.Subject)
		}
		if slices.ContainsFunc(p.Manifest.Routes, func(seen runs.SeenRoute) bool { return seen.Unguarded == found.Reproducer }) {
			found.Kind = runs.KindAccess
		}
		crashing[f.Subject] = found.Kind == runs.KindDefect
		c.add(found)
	}
	for _, d := range comparison.Differences {
		found := runs.ChangeFinding{Kind: runs.KindBehaviour, Subject: d.Symbol, Before: d.Old, After: d.New, Reproducer: d.Reproducer}
		if found.File, found.Line = c.placeOf(p, d.Symbol); d.Verdict == runs.VerdictOpened {
			found.Kind = runs.KindAccess
		}
		if !crashing[d.Symbol] || d.Verdict != runs.VerdictNowCrashes {
			c.add(found)
		}
	}
	for _, symbol := range p.API.Changes.Removed {
		if isCalledFromOutside(work, symbol) {
			c.add(runs.ChangeFinding{Kind: runs.KindBehaviour, Subject: symbol})
		}
	}
	for _, calls := range comparison.Inputs {
		c.record.Compared, c.record.Calls = c.record.Compared+1, c.record.Calls+calls
	}
	for _, name := range slices.Sorted(maps.Keys(work.Now.Units)) {
		for _, gap := range work.Now.Units[name].Generated.Gaps { // a service that does not start
			c.unknown(runs.ChangeGap{Gap: gap, Hides: []runs.ChangeKind{runs.KindAccess}})
		}
	}
	for _, gap := range comparison.Gaps {
		c.unknown(runs.ChangeGap{Gap: gap, Hides: needsBoth})
	}
}

// isCalledFromOutside is true of a route, and of a library's public function. The callers of any other have changed with it.
func isCalledFromOutside(work *stage.Work, symbol string) bool {
	for _, unit := range work.Base.Units {
		for _, target := range unit.Targets() {
			if target.Symbol == symbol && target.Reach == runs.ReachPublic {
				return true
			}
		}
	}
	return slices.ContainsFunc(work.Base.API.Routes, func(route runs.Route) bool { return route.Symbol == symbol })
}

// placeOf is the changed line that is nearest to a function or a route, or else where that is declared.
func (c *conclusion) placeOf(p *runs.Package, symbol string) (file string, line int) {
	var edit *focus.Edit
	for _, b := range p.API.Behaviours {
		if b.Symbol == symbol {
			file, line, edit = b.File, b.Line, c.env.Focus.EditAt(b.File, b.Line, b.Line)
		}
	}
	for _, route := range p.API.Routes {
		if route.Symbol == symbol {
			edit = cmp.Or(c.env.Focus.EditAt(route.HandlerFile, route.First, route.Last), edit)
		}
	}
	if edit = cmp.Or(edit, c.env.Focus.RunBy(symbol)); edit != nil {
		return edit.File, edit.Line()
	}
	return file, line
}

// uncompared names the changed code that no call ran at both commits.
func (c *conclusion) uncompared() {
	f := c.env.Focus
	for _, edit := range f.Edits {
		if line := f.Uncompared(edit, c.blocks[edit.File]); line > 0 {
			gap := runs.Gap{Subject: edit.Name, Reason: runs.NotCompared}
			c.unknown(runs.ChangeGap{Gap: gap, File: edit.File, Line: line})
		}
	}
	for _, file := range f.Others {
		c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: file, Reason: runs.NotFollowed}, File: file})
	}
	if len(f.Dependencies) > 0 && c.record.Compared == 0 && slices.ContainsFunc(f.Dependencies, func(item runs.Item) bool { return item.Reachable != runs.NotReachable }) {
		c.unknown(runs.ChangeGap{Gap: runs.Gap{Subject: "the changed dependencies", Reason: "no code that uses them could be called at both commits"}})
	}
}
