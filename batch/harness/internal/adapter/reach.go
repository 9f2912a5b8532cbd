package adapter

import (
	"cmp"
	"slices"
)

// Reach is what a call graph says of some functions. The zero value means that all code was read, and none calls them.
type Reach struct {
	Chain      []Call // from an entry point
	Doubt      string // a clause that says what, outside the call graph, may lead there
	Unanalysed string // a clause that says why the call graph, or part of it, is missing
}

// A Call is one step of a chain.
type Call struct {
	Function string
	Guessed  bool // it is called through an interface or a function value, so the callee is inferred
}

// Guessed reports whether any step of the chain is.
func (r Reach) Guessed() bool {
	return slices.ContainsFunc(r.Chain, func(c Call) bool { return c.Guessed })
}

// Or joins two answers, and keeps the surer chain.
func (r Reach) Or(other Reach) Reach {
	if r.Chain == nil || r.Guessed() && other.Chain != nil && !other.Guessed() {
		r.Chain = other.Chain
	}
	r.Doubt, r.Unanalysed = cmp.Or(r.Doubt, other.Doubt), cmp.Or(r.Unanalysed, other.Unanalysed)
	return r
}
