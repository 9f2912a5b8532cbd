package explore

import (
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// A Focus narrows a search to the routes that a change can affect. The others still get one request each, to find
// out which those are and to set up what they need.
type Focus struct {
	All     bool         // any route may be affected
	Blocks  map[int]bool // by switch
	Affects func(file string, first, last int) bool
}

// matters reports whether a route is searched in depth.
func (e *explorer) matters(r *route) bool {
	f := e.options.Focus
	if f == nil || f.All || f.Affects(r.HandlerFile, r.First, r.Last) || f.Affects(r.File, r.Line, r.Line) {
		return true
	}
	for number := range r.hits {
		if f.Blocks[number] {
			return true
		}
	}
	return slices.ContainsFunc(e.atStart, func(number int) bool { return f.Blocks[number] })
}

func (e *explorer) inFocus() []*route { return those(e.routes, e.matters) }

// noteRan takes what a step ran, once it has been compared with the base.
func (e *explorer) noteRan(symbol string, switches []int) {
	if e.options.Focus == nil {
		return
	}
	if e.result.Ran == nil {
		e.result.Ran = map[string][]int{}
	}
	e.result.Ran[symbol] = distinct(slices.Concat(e.result.Ran[symbol], switches, e.atStart))
}

// spareUnchanged stops aiming at the mutants in code whose routes all answer as they did. It reports whether any is left.
func (e *explorer) spareUnchanged() bool {
	same := map[int]bool{}
	for _, differs := range []bool{false, true} {
		for symbol, switches := range e.result.Ran {
			if differs == slices.ContainsFunc(e.result.Comparison.Differences, func(d runs.Difference) bool { return d.Symbol == symbol }) {
				for _, number := range switches {
					same[number] = !differs
				}
			}
		}
	}
	e.options.Mutants = those(e.options.Mutants, func(m Mutant) bool { return m.Aimed && !same[m.Switch] })
	return len(e.options.Mutants) > 0
}
