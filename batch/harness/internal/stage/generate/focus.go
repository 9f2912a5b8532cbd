package generate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario/explore"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// This file is what a check does otherwise: it searches only what the change can affect, and keeps only what is news.

// focused returns the part of a unit that a check searches, or nil.
func (g *generation) focused(u adapter.Unit) *searched {
	f, inputs := g.env.Focus, u.Inputs()
	night := g.work.Earlier.Units[u.Name()]
	s := &searched{Unit: u, kills: map[string][]string{}, newCrashes: map[string]bool{}}
	// Only a night knows which files a unit opens as it runs. A service may well open any.
	if night != nil {
		s.whole = f.Beneath(inputs, night.Reads)
	} else {
		s.whole = f.Beneath(inputs, nil) || adapter.Serves(u) && len(f.Others) > 0
	}
	if !s.whole && !f.Reaches(inputs) {
		return nil
	}
	if adapter.Serves(u) {
		s.whole = s.whole || f.Reshapes(inputs)
		return s
	}
	affected := g.affectedFunctions(u)
	s.targets = slices.DeleteFunc(slices.Clone(u.Targets()), func(target adapter.Target) bool {
		reaches := slices.ContainsFunc(append([]string{target.Symbol}, target.Reaches...), func(name string) bool { return affected[name] })
		return !reaches && (!s.whole || target.Private || target.Property)
	})
	if len(s.targets) == 0 {
		return nil
	}
	if night != nil && g.env.Replayed == nil {
		for _, test := range night.Generated.Tests {
			for _, c := range test.Cases {
				g.kept[test.Symbol] = append(g.kept[test.Symbol], c.Args)
			}
		}
	}
	return s
}

// affectedFunctions has the names by which a unit's targets know them.
func (g *generation) affectedFunctions(u adapter.Unit) map[string]bool {
	affected := map[string]bool{}
	mutants, _ := u.Mutants() // a unit that has none to give says why when it is searched
	for _, m := range mutants.Switchable {
		affected[m.Function] = affected[m.Function] || g.env.Focus.Affects(m.File, m.Line, m.Line)
	}
	for _, b := range g.pkg.API.Behaviours {
		affected[b.Symbol] = affected[b.Symbol] || g.env.Focus.Affects(b.File, b.Line, b.Line)
	}
	return affected
}

// aimed are the mutants that a search of functions tries to kill. In a check those are all of the changed lines,
// since an input that tells a line from its mutant is also the likeliest to tell it from the base's.
func (g *generation) aimed(s *searched) []*mutation.Site {
	if g.env.Focus == nil {
		return g.env.Aimed(g.work, s.Unit)
	}
	return slices.DeleteFunc(g.work.SitesOf(s.Unit), func(site *mutation.Site) bool { return site.Switch == 0 })
}

// nightsCalls are the real calls that the night saw, if the tests that make them are the same.
func (g *generation) nightsCalls(s *searched) map[string][]value.Value {
	if night := g.work.Earlier.Units[s.Name()]; g.env.Focus != nil && !g.env.Focus.TestsChanged && night != nil {
		return night.Generated.Real
	}
	return nil
}

// didNotStartAtNight spares a check the build of a service that has no answers to compare with.
func (g *generation) didNotStartAtNight(s *searched) (runs.Gap, bool) {
	gaps := g.work.Earlier.Unstarted
	if i := slices.IndexFunc(gaps, func(gap runs.Gap) bool { return gap.Subject == s.Name() }); i >= 0 && g.env.Focus != nil {
		return runs.Gap{Subject: s.Name(), Reason: "It was not tried, because of what the night's run saw. " + gaps[i].Reason}, true
	}
	return runs.Gap{}, false
}

// serviceFocus has the switches of the code that the change can affect.
func (g *generation) serviceFocus(s *searched) *explore.Focus {
	if g.env.Focus == nil {
		return nil
	}
	f := &explore.Focus{All: s.whole, Blocks: map[int]bool{}, Affects: g.env.Focus.Affects}
	for _, name := range adapter.Reached(s.Unit) {
		for _, block := range g.work.Sites.Blocks[name] {
			f.Blocks[block.Switch] = g.env.Focus.Affects(block.File, block.First, block.First)
		}
	}
	return f
}

// noteRan takes the switches that the compared calls of a function or a route ran.
func (g *generation) noteRan(s *searched, symbol string, switches []int) {
	if g.env.Focus == nil {
		return
	}
	differs := slices.ContainsFunc(s.Comparison.Differences, func(d runs.Difference) bool { return d.Symbol == symbol })
	blocks := g.work.Sites.BlocksOf(switches)
	g.env.Focus.Note(symbol, blocks, differs)
	s.evidence.Note(symbol, blocks, differs)
}

// keepNews drops the crashes that the base has too, and the tests that catch nothing which the change leaves untested.
func (g *generation) keepNews(s *searched) {
	if g.env.Focus == nil {
		return
	}
	found, added := &s.Generated, g.pkg.API.Changes.Added
	found.Crashes = slices.DeleteFunc(found.Crashes, func(crash runs.Crash) bool {
		return !slices.Contains(added, crash.Symbol) && !g.isNew(s, crash)
	})
	for i, seen := range found.Routes {
		if !slices.Contains(added, seen.Symbol) {
			found.Routes[i].Unguarded = ""
		}
	}
	wanted := map[string]bool{}
	for _, site := range g.env.Aimed(g.work, s.Unit) {
		if !s.evidence.Kept(site.File, site.Line) {
			wanted[site.ID] = true
		}
	}
	found.Tests = slices.DeleteFunc(found.Tests, func(test adapter.Test) bool {
		return !slices.ContainsFunc(slices.Concat(test.Claims, s.kills[test.Symbol]), func(id string) bool { return wanted[id] })
	})
}

// isNew goes by the place of a crash only where the base could not be asked.
func (g *generation) isNew(s *searched, crash runs.Crash) bool {
	if s.Comparison != nil && s.Comparison.Inputs[crash.Symbol] > 0 && crash.Kind != runs.CrashHang {
		return s.newCrashes[crash.Reproducer] || crash.Route && slices.ContainsFunc(s.Comparison.Differences, func(d runs.Difference) bool {
			return d.Symbol == crash.Symbol && d.Verdict == runs.VerdictNowCrashes
		})
	}
	file, number, _ := strings.Cut(crash.At, ":")
	line, _ := strconv.Atoi(number) // a crash without a place is on no changed line
	return g.env.Focus.Changed(file, line)
}
