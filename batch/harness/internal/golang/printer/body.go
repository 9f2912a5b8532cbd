package printer

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A body is the statements that set up and make one call.
type body struct {
	*table
	column     func(i int) string // the expression for an input
	rows       [][]value.Value    // nil if any are possible
	onError    string             // what to do when setting up fails
	driver     string             // the name of its package, in a driven file
	everyLocal string             // if set, the one name that all variables are numbered from
	lines      []string
	locals     map[string]bool
	spies      map[int]string // their variables
	// Once written: the inputs that it reads, the arguments, and the variables that take the results.
	read           map[int]bool
	args, received []string
	hasErr         bool
}

func (t *table) newBody(onError string, rows [][]value.Value, column func(i int) string) *body {
	b := &body{
		table: t, onError: onError, rows: rows, column: column,
		locals: map[string]bool{}, spies: map[int]string{}, read: map[int]bool{},
	}
	for _, c := range t.results {
		b.locals[c.got] = true
	}
	return b
}

func (b *body) input(i int) string {
	b.read[i] = true
	return b.column(i)
}

// unused reports whether some columns are zero in every row.
func (b *body) unused(from, to int) bool {
	return b.rows != nil && !slices.ContainsFunc(b.rows, func(row []value.Value) bool {
		for i := from; i < to; i++ {
			if row[i].Key() != b.inputs[i].search.Zero().Key() {
				return true
			}
		}
		return false
	})
}

func (b *body) line(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

func (b *body) local(preferred string) string {
	preferred = cmp.Or(b.everyLocal, preferred)
	name := preferred
	for n := 2; b.locals[name] || b.taken[name] || token.IsKeyword(name); n++ {
		name = fmt.Sprint(preferred, n)
	}
	b.locals[name], b.variables[name] = true, true
	return name
}

// setUp sets the variables and builds the arguments.
func (b *body) setUp() {
	for _, variable := range b.plan.Variables {
		b.line("%s.Setenv(%q, %s)", cmp.Or(b.driver, "t"), variable.Name, b.input(variable.Column))
	}
	b.args = scope{body: b}.writeAll(b.plan.Call.Inputs())
}

// planned returns the call itself, after writing what must come right before it.
func (b *body) planned() string {
	for spy := range b.plan.Spies {
		b.line("%s.calls = nil", b.spies[spy])
	}
	return scope{body: b}.callWith(b.plan.Call, b.args)
}

// receive returns the statement that makes the call and keeps what the outputs need of it.
func (b *body) receive() string {
	call := b.planned()
	b.received = slices.Repeat([]string{"_"}, b.plan.Call.Results)
	for i, output := range b.plan.Outputs {
		switch {
		case output.OfArg || b.received[output.Index] != "_":
		case output.Read == nil:
			b.received[output.Index] = b.results[i].got
		default:
			b.received[output.Index] = b.local("result")
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(b.received), func(name string) bool { return name == "_" })
	switch {
	case len(fresh) == 0:
		return call
	case b.hasErr && slices.Equal(fresh, []string{"err"}):
		return strings.Join(b.received, ", ") + " = " + call
	}
	return strings.Join(b.received, ", ") + " := " + call
}

// eachOutput gives the results that are compared as they are, and then those that must be read out of
// something. After an error that may be nil or half made, so the body returns before reading it.
func (b *body) eachOutput(do func(i int, expression string)) {
	outputs := b.plan.Outputs
	fails := outputs[len(outputs)-1].Type.IsError()
	if fails {
		do(len(outputs)-1, "err") // first, since the others mean little if it is wrong
	}
	for _, late := range []bool{false, true} {
		for i, output := range outputs {
			if output.Type.IsError() || late != (output.Read != nil && !output.EvenOnError) {
				continue
			}
			if late && fails {
				b.line("if err != nil {\nreturn\n}")
				fails = false
			}
			switch {
			case output.Read == nil:
				do(i, b.results[i].got)
			case output.OfArg:
				do(i, scope{body: b, subject: b.args[output.Index]}.write(*output.Read))
			default:
				do(i, scope{body: b, subject: b.received[output.Index]}.write(*output.Read))
			}
		}
	}
}
