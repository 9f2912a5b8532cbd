package printer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
)

var zeros = []string{`""`, `b""`, "0", "False", "None", "[]", "{}", "()", "set()"}

func cell(name, literal string) naming.Cell {
	return naming.Cell{Name: name, Literal: literal, Zero: slices.Contains(zeros, literal)}
}

// stateCells names each of several things that are asserted after a call, as the test's own variables do.
func stateCells(watched []string, after expression) (cells []naming.Cell) {
	if len(watched) < 2 || len(watched) != len(after.items) {
		return []naming.Cell{cell("", after.String())}
	}
	for i, variable := range watched {
		if !isIdentifier(variable) {
			variable = "files"
		}
		cells = append(cells, cell(strings.TrimPrefix(variable, "new_"), after.items[i].String()))
	}
	return cells
}

// described is what a row's name is made from. names has nothing for a column that no row sets.
func (t *table) described(names, watched []string, row []expression, r naming.Row) naming.Row {
	columns := t.plan.Columns()
	for i, column := range columns {
		switch {
		case names[i] == "" || isEmpty(column, row[i]):
		case column.Kind == "arguments" || column.Role == plan.Environment:
			for _, entry := range row[i].items {
				key, rest, _ := strings.Cut(entry.String()[1:], `": `)
				r.Inputs = append(r.Inputs, naming.Cell{Name: key, Literal: rest, Named: true})
			}
		default:
			r.Inputs = append(r.Inputs, cell(names[i], row[i].String()))
		}
	}
	first, second := row[len(columns)].String(), row[len(columns)+1].String()
	switch {
	case t.plan.Inverse != "":
		r.Verb, r.When, r.Also = "comes back", "", nil
	case t.raising && second == "None":
		r.Refusal = first
	case t.raising:
		r.Refusal = cmp.Or(strings.ReplaceAll(second[1:len(second)-1], `\"`, `"`), first)
	case first == "None" && second != "[]":
		r.Verb, r.Results = "leaves", stateCells(watched, row[len(columns)+1])
	default:
		number := strings.TrimPrefix(strings.TrimPrefix(first, "pytest.approx"), "Near")
		r.Results = []naming.Cell{cell("", map[bool]string{true: first, false: strings.Trim(number, "()")}[number == first])}
	}
	return r
}
