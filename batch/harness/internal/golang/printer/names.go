package printer

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// described is what a row's name is made from. hasNext means that a middleware is given a handler, which answers 418.
func (t *table) described(row []value.Value, r naming.Row, hasNext bool) naming.Row {
	// Writing a literal imports what it needs, and a name needs nothing.
	literals := newImports(map[string]bool{})
	cell := func(name string, c column, v value.Value) naming.Cell {
		text := literals.literal(c.typ, v, false)
		if c.search != nil && c.search.Numeric() && !isDuration(c.typ) && len(c.typ.Constants) == 0 {
			text = string(v.Text) // the digits of a big.Int are a string
		}
		return naming.Cell{Name: name, Literal: strings.ReplaceAll(text, " * time.", " "), Zero: isZero(c.typ, v)}
	}
	for i, c := range t.inputs {
		r.Inputs = append(r.Inputs, cell(strings.TrimSuffix(c.name, "Arg"), c, row[i]))
	}
	for i, c := range t.results {
		switch v := row[len(t.inputs)+i]; {
		case hasNext && c.name == "wantStatus" && v.Float() == http.StatusTeapot:
			r.Verb = "calls the next handler"
		case !c.typ.IsError():
			r.Results = append(r.Results, cell(strings.Trim(strings.TrimPrefix(c.name, "want"), "0123456789"), c, v))
		case !v.Nil:
			r.Refusal = cmp.Or(string(v.Text), "an error")
		}
	}
	// A response's body says more than its headers do.
	slices.SortStableFunc(r.Results, func(a, b naming.Cell) int {
		return strings.Count(a.Name, "Headers") - strings.Count(b.Name, "Headers")
	})
	if r.Verb != "" {
		r.Results = slices.DeleteFunc(r.Results, func(c naming.Cell) bool { return c.Zero || strings.HasSuffix(c.Literal, "{}") })
		r.Verb += map[bool]string{true: " and gives"}[len(r.Results) > 0]
	}
	if t.plan.RoundTrip != nil {
		r.Verb, r.When, r.Also, r.Results = "comes back", "", nil, nil
	}
	return r
}
