package printer

import (
	"fmt"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A body is the statements that set up and make one call. It implements api.Code.
type body struct {
	*table
	columns []string // an expression for each input
	onError string   // what to do when setting up fails
	lines   []string
	locals  map[string]bool
	// Once written: the arguments, and the variables that take the results.
	args, received []string
}

func (t *table) newBody(onError string, column func(i int, c column) string) *body {
	b := &body{table: t, onError: onError, locals: map[string]bool{}}
	for i, c := range t.inputs {
		b.columns = append(b.columns, column(i, c))
	}
	for _, c := range t.results {
		b.locals[c.got] = true
	}
	return b
}

func (b *body) Import(importPath string) string { return b.name(importPath, path.Base(importPath)) }
func (b *body) Qualify(o types.Object) string {
	return b.name(o.Pkg().Path(), o.Pkg().Name()) + "." + o.Name()
}
func (b *body) Spell(t types.Type) string { return b.spell(t) }
func (b *body) Column(i int) string       { return b.columns[i] }

func (b *body) Line(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

func (b *body) Local(preferred string) string {
	name := preferred
	for n := 2; b.locals[name] || b.taken[name] || token.IsKeyword(name); n++ {
		name = fmt.Sprint(preferred, n)
	}
	b.locals[name], b.variables[name] = true, true
	return name
}

func (b *body) Must(name, call string) {
	b.Line("%s, err := %s\nif err != nil {\n%s\n}", name, call, b.onError)
}

// setUp writes all that comes before the call, and returns the call.
func (b *body) setUp() string {
	for _, arg := range b.function.Args {
		b.args = append(b.args, arg(b))
	}
	return b.function.Call(b, b.args)
}

// receive returns the statement that makes the call and keeps what the outputs need of it.
func (b *body) receive(call string) string {
	b.received = slices.Repeat([]string{"_"}, b.function.Results)
	for i, output := range b.function.Outputs {
		switch {
		case output.OfArg || b.received[output.Index] != "_":
		case output.Read == nil:
			b.received[output.Index] = b.results[i].got
		default:
			b.received[output.Index] = b.Local("result")
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(b.received), func(name string) bool { return name == "_" })
	switch declared := slices.ContainsFunc(b.lines, func(line string) bool { return strings.Contains(line, ", err := ") }); {
	case len(fresh) == 0:
		return call
	case declared && slices.Equal(fresh, []string{"err"}):
		return strings.Join(b.received, ", ") + " = " + call
	}
	return strings.Join(b.received, ", ") + " := " + call
}

// eachOutput gives the results that are compared as they are, and then those that must be read out of
// something. After an error that may be nil or half made, so the body returns before reading it.
func (b *body) eachOutput(do func(i int, expression string)) {
	outputs := b.function.Outputs
	fails := api.IsError(outputs[len(outputs)-1].Type)
	if fails {
		do(len(outputs)-1, "err") // first, since the others mean little if it is wrong
	}
	for i, output := range outputs {
		if output.Read == nil && !api.IsError(output.Type) {
			do(i, b.results[i].got)
		}
	}
	for i, output := range outputs {
		if output.Read == nil {
			continue
		}
		if fails {
			b.Line("if err != nil {\nreturn\n}")
			fails = false
		}
		from := b.received
		if output.OfArg {
			from = b.args
		}
		do(i, output.Read(b, from[output.Index]))
	}
}

// Driven returns a file of the package's external tests that registers one function with the driver.
func Driven(function api.Function, module, driverPath string) string {
	im := newImports(nil)
	driver := im.name(driverPath, "driver")
	t := newTable(im, function)
	var params, results []string
	b := t.newBody("panic(err)", func(i int, c column) string {
		params = append(params, fmt.Sprintf("in_%d %s", i, t.spell(c.typ)))
		return fmt.Sprint("in_", i)
	})
	for i, c := range t.results {
		results = append(results, fmt.Sprintf("out_%d %s", i, t.spell(c.typ)))
	}
	call := b.receive(b.setUp())
	b.Line("%[1]s.Calling = true\n%[2]s\n%[1]s.Calling = false", driver, call)
	b.eachOutput(func(i int, expression string) { b.Line("out_%d = %s", i, expression) })
	return fmt.Sprintf("%s\nfunc init() {\n%s.Functions[%q] = func(%s) (%s) {\n%s\nreturn\n}\n}\n",
		im.block(module), driver, function.Symbol, strings.Join(params, ", "), strings.Join(results, ", "), strings.Join(b.lines, "\n"))
}

// Call writes one call as Go on one line, with all that sets it up.
func Call(function api.Function, args []value.Value) string {
	t := newTable(newImports(nil), function)
	// A bare literal serves as an argument, but not as a receiver or to declare a variable.
	trial := newTable(newImports(nil), function).newBody("", func(int, column) string { return "" })
	trial.setUp()
	b := t.newBody("panic(err)", func(i int, c column) string {
		literal := t.literal(c.typ, args[i], false)
		bare := len(trial.lines) == 0 && (i > 0 || function.Object.Signature().Recv() == nil)
		switch {
		case bare, c.typ == types.Typ[types.Int], c.typ == types.Typ[types.String], c.typ == types.Typ[types.Bool]:
			return literal
		case strings.HasSuffix(literal, "}"):
			return "(" + literal + ")"
		}
		return fmt.Sprintf("(%s)(%s)", t.spell(c.typ), literal)
	})
	call := b.setUp()
	return strings.NewReplacer("{\n", "{ ", "\n}", " }", "\n", "; ").Replace(strings.Join(append(b.lines, call), "\n"))
}
