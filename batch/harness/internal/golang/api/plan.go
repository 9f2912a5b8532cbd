package api

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A table with more columns is not one that people read. Optional ones are printed only if a row needs them.
const mostColumns = 12

// A Plan says how a row of plain values becomes a call, and how what the call did becomes plain values.
// The search and the printed test are both written from it, so they cannot come to differ.
type Plan struct {
	Columns []Column
	Args    []Expression // the receiver, if any, and then the parameters
	Call    func(c Code, args []string) string
	Results int
	Outputs []Output // an error is the last
	// RoundTrip, if set, stands in for all but Columns. It gives a value that must equal the first column.
	RoundTrip Expression
}

// A Column is one input of a table.
type Column struct {
	Name   string
	Type   types.Type
	Search *value.Type
}

// An Expression writes any statements that it needs, and returns its text.
type Expression func(Code) string

// An Output is something that a test asserts.
type Output struct {
	Name  string
	Type  types.Type
	Index int  // of the result that it comes from
	OfArg bool // Index is that of an argument
	// EvenOnError means that a call which fails leaves it meaningful.
	EvenOnError bool
	// Read is nil for a result that is compared as it is.
	Read func(c Code, from string) string
}

// Code is a function body being written.
type Code interface {
	Import(standardPackage string) string
	Qualify(types.Object) string
	Spell(types.Type) string
	Local(preferred string) string
	Column(i int) string
	// Sleep returns the name of the function that lets time pass.
	Sleep() string
	Line(format string, args ...any)
	// Unused reports whether some columns are zero in every row.
	Unused(from, to int) bool
	// Declare adds a declaration to the file, once for each preferred name, and returns the name that it got.
	Declare(preferred string, write func(name string) string) string
	// Must declares name, if there is one, from a call that also returns an error.
	Must(name, call string)
}

// An input is how to make one argument, and what can be seen of it afterwards.
type input struct {
	make    Expression
	effects []Output
	// A sink exists to be written to, so its effects are asserted even beside results.
	sink bool
}

type planner struct {
	Plan
	*typeMapper
	graph    *graph
	function *types.Func
	helpers  []*types.Func // the constructors and methods that set a call up
	depth    int
	inLoop   bool
	spies    []*spy
	routes   bool
	serves   bool // a request
	// partial is set once a value lacks fields that its users may be bound to set. A panic is then no defect.
	partial bool
}

func (p *planner) column(name string, t types.Type, search *value.Type) Expression {
	i := len(p.Columns)
	p.Columns = append(p.Columns, Column{name, t, search})
	return func(c Code) string { return c.Column(i) }
}

func (p *planner) basicColumn(name string, kind types.BasicKind) Expression {
	return p.column(name, types.Typ[kind], p.convert(types.Typ[kind]))
}

// optional lets rows leave out the columns that were added from an index on. It returns a test of whether all do.
func (p *planner) optional(from int) (unused func(Code) bool) {
	to := len(p.Columns)
	for i := from; i < to; i++ {
		search := *p.Columns[i].Search
		search.Optional, p.Columns[i].Search = true, &search
	}
	return func(c Code) bool { return c.Unused(from, to) }
}

func unsupported(format string, args ...any) runs.Obstacle {
	return runs.Obstacle{Reason: runs.ReasonUnsupported, Detail: fmt.Sprintf(format, args...)}
}

// plan fills in the Plan, or says what stands in the way.
func (p *planner) plan() runs.Obstacle {
	signature, typeArgs := instantiate(p.function)
	if signature == nil {
		return unsupported("No basic type, slice or map satisfies its type parameters.")
	}
	var inputs []input
	if receiver := signature.Recv(); receiver != nil {
		in, ok := p.receiver(receiver)
		if !ok {
			return cannotBuild(receiver.Type())
		}
		inputs = append(inputs, in)
	}
	invoked, missing := p.invocation(p.function, signature)
	if missing != nil {
		return cannotBuild(missing)
	}
	if len(slices.DeleteFunc(slices.Clone(p.Columns), func(c Column) bool { return c.Search.Optional })) > mostColumns {
		return unsupported("Its inputs would take more than %d columns.", mostColumns)
	}
	inputs = append(inputs, invoked.inputs...)
	for _, in := range inputs {
		p.Args = append(p.Args, in.make)
	}
	p.Call = func(c Code, args []string) string {
		for _, spy := range p.spies {
			spy.forget(c)
		}
		if signature.Recv() != nil {
			return invoked.write(c, itself(c, args[0])+"."+p.function.Name(), args[1:])
		}
		return invoked.write(c, functionName(c, p.function, typeArgs), args)
	}
	if p.planOutputs(invoked.results, inputs); len(p.Outputs) == 0 {
		return unsupported("It returns and changes nothing that a table can compare.")
	}
	return runs.Obstacle{}
}

func cannotBuild(t types.Type) runs.Obstacle {
	return unsupported("The generator cannot build a value of type %s.", types.TypeString(t, (*types.Package).Name))
}

var onlyChecks = regexp.MustCompile(`^(Validate|Check|Verify)`)

func (p *planner) planOutputs(results *types.Tuple, inputs []input) {
	p.Results = results.Len()
	fails := p.Results > 0 && IsError(results.At(p.Results-1).Type())
	for i := range p.Results {
		result := results.At(i)
		outputs := []Output{{Name: result.Name(), Type: result.Type()}}
		if p.convert(result.Type()) == nil {
			outputs = p.observers(result.Type())
		}
		for _, output := range outputs {
			output.Index = i
			p.Outputs = append(p.Outputs, output)
		}
	}
	// A function that returns no value is there for what it does to its receiver or, with no error either, its arguments.
	acts := len(p.Outputs) == 0 && !onlyChecks.MatchString(p.function.Name())
	if slices.ContainsFunc(inputs, func(in input) bool { return in.sink }) {
		acts = false
	}
	changesReceiver := p.function.Signature().Recv() != nil && (acts || len(inputs) > 1 && len(p.Outputs) > 0 && p.mutates(p.function))
	for i, in := range inputs {
		for _, output := range in.effects {
			if in.sink || acts && p.Results == 0 || i == 0 && changesReceiver {
				output.Index, output.OfArg, output.EvenOnError = i, true, i == 0 && changesReceiver && !acts
				p.Outputs = append(p.Outputs, output)
			}
		}
	}
	for _, spy := range p.spies {
		p.Outputs = append(p.Outputs, spy.calls())
	}
	if fails {
		p.Outputs = append(p.Outputs, Output{Type: results.At(p.Results - 1).Type(), Index: p.Results - 1})
	}
}

// IsError reports whether t is the predeclared error.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
