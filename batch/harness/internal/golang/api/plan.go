package api

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A table with more columns is not one that people read. Optional ones are printed only if a row needs them.
const mostColumns = 12

// An input is how to make one argument, and what can be seen of it afterwards.
type input struct {
	make    expr
	effects []callplan.Output
	// A sink exists to be written to, so its effects are asserted even beside results.
	sink bool
}

type planner struct {
	callplan.Plan
	*typeMapper
	graph    *graph
	function *types.Func
	helpers  []*types.Func // the constructors and methods that set a call up
	depth    int
	inLoop   bool
	spies    []string // their names
	routes   bool
	serves   bool // a request
	// partial is set once a value lacks fields that its users may be bound to set. A panic is then no defect.
	partial bool
}

func (p *planner) column(name string, t callplan.Type, search *value.Type) expr {
	named := *search
	named.Name = name
	p.Columns = append(p.Columns, callplan.Column{Name: name, Type: t, Search: &named})
	return expr{Column: new(len(p.Columns) - 1)}
}

func (p *planner) basicColumn(name string, kind types.BasicKind) expr {
	return p.column(name, tabled(types.Typ[kind]), p.convert(types.Typ[kind]))
}

// optional lets rows leave out the columns that were added from an index on. Where all do, made is left out too.
func (p *planner) optional(from int, made expr) expr {
	for i := from; i < len(p.Columns); i++ {
		search := *p.Columns[i].Search
		search.Optional, p.Columns[i].Search = true, &search
	}
	return expr{Optional: &callplan.Optional{From: from, To: len(p.Columns), Value: made}}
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
	p.planVariables()
	isOptional := func(c callplan.Column) bool { return c.Search.Optional }
	if len(slices.DeleteFunc(slices.Clone(p.Columns), isOptional)) > mostColumns {
		return unsupported("Its inputs would take more than %d columns.", mostColumns)
	}
	p.Package, p.Name, p.Spies = packageOf(p.function.Pkg()), source.Name(p.function), len(p.spies)
	p.Inside = p.home != nil
	invoked.TypeArgs = mentionedAll(typeArgs)
	p.Call = invoked.Call
	if len(inputs) > 0 {
		p.Call.Receiver = new(inputs[0].make)
	}
	inputs = append(inputs, invoked.inputs...)
	if p.planOutputs(invoked.results, inputs); len(p.Outputs) == 0 {
		return unsupported("It returns and changes nothing that a table can compare.")
	}
	return runs.Obstacle{}
}

func cannotBuild(t types.Type) runs.Obstacle {
	name := types.TypeString(t, (*types.Package).Name)
	return unsupported("The generator cannot build a value of type %s.", name)
}

var onlyChecks = regexp.MustCompile(`^(Validate|Check|Verify)`)

func (p *planner) planOutputs(results *types.Tuple, inputs []input) {
	for i := range results.Len() {
		result := results.At(i)
		var outputs []callplan.Output
		if p.convert(result.Type()) == nil {
			outputs = p.observers(result.Type())
		} else {
			outputs = append(outputs, callplan.Output{Name: result.Name(), Type: tabled(result.Type())})
		}
		for _, output := range outputs {
			output.Index = i
			p.Outputs = append(p.Outputs, output)
		}
	}
	// A function that returns no value is there for what it does to its receiver.
	// With no error either, it is also there for what it does to its arguments.
	acts := len(p.Outputs) == 0 && !onlyChecks.MatchString(p.function.Name())
	if slices.ContainsFunc(inputs, func(in input) bool { return in.sink }) {
		acts = false
	}
	changesReceiver := p.function.Signature().Recv() != nil &&
		(acts || len(inputs) > 1 && len(p.Outputs) > 0 && p.mutates(p.function))
	for i, in := range inputs {
		for _, output := range in.effects {
			if in.sink || acts && results.Len() == 0 || i == 0 && changesReceiver {
				output.Index, output.OfArg, output.EvenOnError = i, true, i == 0 && changesReceiver && !acts
				p.Outputs = append(p.Outputs, output)
			}
		}
	}
	for i, name := range p.spies {
		p.Outputs = append(p.Outputs, callsOf(i, name))
	}
	if last := results.Len() - 1; last >= 0 && isError(results.At(last).Type()) {
		p.Outputs = append(p.Outputs, callplan.Output{Type: tabled(results.At(last).Type()), Index: last})
	}
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
