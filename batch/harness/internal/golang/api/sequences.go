package api

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const (
	mostMutators    = 3
	mostOptions     = 6
	mostStepColumns = 4
)

// step returns a planner for the calls inside a loop.
func (p *planner) step() *planner {
	return &planner{typeMapper: p.typeMapper, graph: p.graph, function: p.function, depth: 1, inLoop: true}
}

// loopOver adds the column that holds a step's entries. A step that needs none is counted or, if once, switched on.
func (p *planner) loopOver(name string, step *planner, once bool, call callplan.Call) callplan.Loop {
	loop := callplan.Loop{Column: len(p.Columns), Call: call}
	p.partial, p.helpers = p.partial || step.partial, slices.Concat(p.helpers, step.helpers)
	var column expr
	switch {
	case len(step.Columns) > 0:
		entry, selectors := entryOf(strings.TrimSuffix(name, "First")+"Call", step.Columns)
		list := callplan.Type{Kind: callplan.Slice, Elem: &entry.Type}
		column, loop.Selectors = p.column(name, list, &value.Type{Kind: value.List, Elem: entry.Search}), selectors
	case once:
		column = p.basicColumn(name, types.Bool)
	default:
		column = p.column(name, tabled(types.Typ[types.Int]), &value.Type{Kind: value.Uint, Bits: 4})
	}
	p.optional(loop.Column, column)
	return loop
}

// entryOf returns one column that holds all of some others.
func entryOf(name string, columns []callplan.Column) (entry callplan.Column, selectors []string) {
	if len(columns) == 1 {
		return columns[0], []string{""}
	}
	entry.Type = callplan.Type{Kind: callplan.Record, Name: name, Local: true}
	entry.Search = &value.Type{Kind: value.Record}
	for i, column := range columns {
		field := UpperFirst(column.Name)
		if !token.IsExported(field) || slices.Contains(selectors, "."+field) {
			field = "Arg" + string(rune('A'+i))
		}
		selectors = append(selectors, "."+field)
		entry.Type.Fields = append(entry.Type.Fields, callplan.Field{Name: field, Type: column.Type})
		entry.Search.Fields = append(entry.Search.Fields, column.Search)
	}
	return entry, selectors
}

// receiver also brings an object into a state, by calling what changes it once for each entry of a column.
func (p *planner) receiver(receiver *types.Var) (input, bool) {
	named, _ := p.ownType(receiver.Type())
	if named == nil || p.convert(receiver.Type()) != nil || p.convert(named) != nil {
		return p.input(receiver.Name(), receiver.Type())
	}
	// A method can be called on a pointer, whichever its receiver is.
	in, ok := p.input(receiver.Name(), types.NewPointer(named))
	if !ok {
		return in, false
	}
	sequence := &callplan.Sequence{Object: in.make}
	// A pause lets the shortest of an object's time-outs run out between calls, however coarse the clock is.
	if p.graph.obstacle(p.function, clock).Reason != "" {
		sequence.Pause = new(len(p.Columns))
		p.optional(*sequence.Pause, p.basicColumn("pause", types.Bool))
	}
	for method := range named.Methods() {
		if len(sequence.Steps) == mostMutators || !p.mutates(method) {
			continue
		}
		step := p.step()
		invoked, missing := step.invocation(method, method.Signature())
		isGetter := len(invoked.inputs) == 0 && invoked.Results > 0 && !isError(invoked.results.At(0).Type())
		hasSink := slices.ContainsFunc(invoked.inputs, func(in input) bool { return in.sink })
		if missing != nil || isGetter || len(step.Columns) > mostStepColumns || hasSink {
			continue
		}
		invoked.Receiver, p.helpers = &subject, append(slices.Clip(p.helpers), method)
		loop := p.loopOver(lowerFirst(method.Name())+"First", step, false, invoked.Call)
		sequence.Steps = append(sequence.Steps, loop)
	}
	if len(sequence.Steps) > 0 {
		in.make = expr{Sequence: sequence}
	}
	return in, true
}

var waitsOrEnds = regexp.MustCompile(
	`^(Close|Wait|Run|Start|Stop|Serve|Lock|Send|Recv|Receive|Unmarshal|Scan|Next|Pop|Read|Take|Dequeue|GoString)`)

func (p *planner) mutates(method *types.Func) bool {
	_, onPointer := method.Signature().Recv().Type().(*types.Pointer)
	return onPointer && !waitsOrEnds.MatchString(method.Name()) && p.safe(method) &&
		(method.Signature().Results().Len() == 0 || p.graph.writes(method))
}

// options fills a variadic parameter from the functions that make its elements,
// where they set a field that the function under test uses.
func (p *planner) options(param *types.Var) (input, bool) {
	list, _ := param.Type().(*types.Slice)
	if list == nil || p.inLoop {
		return input{}, false
	}
	named, _ := p.ownType(list.Elem())
	if named == nil {
		return input{}, false
	}
	options := &callplan.Options{Type: mentioned(list)}
	used := p.graph.fields(p.function)
	isUsed := func(field string) bool { return slices.Contains(used, field) }
	for _, option := range p.constructorsOf(named) {
		step, results := p.step(), option.signature.Results()
		inputs, spread, missing := step.params(option.signature)
		if missing != nil || len(options.Loops) == mostOptions || len(step.Columns) > mostStepColumns ||
			results.Len() > 1 || !p.safe(option.Func) || !types.Identical(results.At(0).Type(), list.Elem()) ||
			!slices.ContainsFunc(p.graph.fields(option.Func), isUsed) {
			continue
		}
		loop := p.loopOver(lowerFirst(option.Name()), step, true, option.call(inputs, spread))
		options.Loops, p.helpers = append(options.Loops, loop), append(slices.Clip(p.helpers), option.Func)
	}
	return input{make: expr{Options: options}}, len(options.Loops) > 0
}
