package api

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A table with more columns is not one that people read.
const mostColumns = 12

// A Plan says how a row of plain values becomes a call, and how what the call did becomes plain values.
// The search and the printed test are both written from it, so they cannot come to differ.
type Plan struct {
	Columns []Column
	Args    []Expression // the receiver, if any, and then the parameters
	Call    func(c Code, args []string) string
	Results int
	Outputs []Output // an error is the last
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
	Line(format string, args ...any)
	// Must declares name from a call that also returns an error.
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
	params, spread, missing := p.params(signature)
	if missing != nil {
		return cannotBuild(missing)
	}
	if len(p.Columns) > mostColumns {
		return unsupported("Its inputs would take more than %d columns.", mostColumns)
	}
	inputs = append(inputs, params...)
	for _, in := range inputs {
		p.Args = append(p.Args, in.make)
	}
	p.Call = func(c Code, args []string) string {
		if signature.Recv() != nil {
			return call(strings.TrimPrefix(args[0], "&")+"."+p.function.Name(), args[1:], spread)
		}
		return call(functionName(c, p.function, typeArgs), args, spread)
	}
	if p.planOutputs(signature.Results(), inputs); len(p.Outputs) == 0 {
		return unsupported("It returns and changes nothing that a table can compare.")
	}
	return runs.Obstacle{}
}

func cannotBuild(t types.Type) runs.Obstacle {
	return unsupported("The generator cannot build a value of type %s.", types.TypeString(t, (*types.Package).Name))
}

// params leaves out variadic arguments that it cannot build, such as options. missing is a type that it needs and cannot.
func (p *planner) params(signature *types.Signature) (inputs []input, spread bool, missing types.Type) {
	for i, param := range slices.Collect(signature.Params().Variables()) {
		variadic := signature.Variadic() && i == signature.Params().Len()-1
		if in, ok := p.input(param.Name(), param.Type()); ok {
			inputs, spread = append(inputs, in), variadic
		} else if !variadic {
			return nil, false, param.Type()
		}
	}
	return inputs, spread, nil
}

func call(callee string, args []string, spread bool) string {
	if spread {
		return callee + "(" + strings.Join(args, ", ") + "...)"
	}
	return callee + "(" + strings.Join(args, ", ") + ")"
}

func functionName(c Code, function *types.Func, typeArgs []types.Type) string {
	name := c.Qualify(function)
	if len(typeArgs) == 0 {
		return name
	}
	var spelled []string
	for _, t := range typeArgs {
		spelled = append(spelled, c.Spell(t))
	}
	return name + "[" + strings.Join(spelled, ", ") + "]"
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
	for i, in := range inputs {
		for _, output := range in.effects {
			if in.sink || acts && (p.Results == 0 || i == 0 && p.function.Signature().Recv() != nil) {
				output.Index, output.OfArg = i, true
				p.Outputs = append(p.Outputs, output)
			}
		}
	}
	if fails {
		p.Outputs = append(p.Outputs, Output{Type: results.At(p.Results - 1).Type(), Index: p.Results - 1})
	}
}

// IsError reports whether t is the predeclared error.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
