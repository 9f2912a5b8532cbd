package api

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const (
	mostMutators    = 3
	mostOptions     = 6
	mostStepColumns = 4
)

// A loop writes statements once for each entry of a column.
type loop struct {
	unused func(Code) bool
	write  func(c Code, body func(Code))
}

// eachEntry is the Code inside a loop, where the columns are those of one entry.
type eachEntry struct {
	Code
	columns []string
}

func (e eachEntry) Column(i int) string { return e.columns[i] }
func (eachEntry) Unused(_, _ int) bool  { return false }
func (e eachEntry) Must(name, call string) {
	e.Line("%s, err := %s\nif err != nil {\ncontinue\n}", name, call)
}

// step returns a planner for the calls inside a loop.
func (p *planner) step() *planner {
	return &planner{typeMapper: p.typeMapper, graph: p.graph, function: p.function, depth: 1, inLoop: true}
}

// loopOver adds the column that holds a step's entries. A step that needs none is counted or, if once, switched on.
func (p *planner) loopOver(name string, step *planner, once bool) loop {
	from, each := len(p.Columns), step.Columns
	p.partial, p.helpers = p.partial || step.partial, slices.Concat(p.helpers, step.helpers)
	if len(each) == 0 {
		header, column := "for i := 0; i < %s; i++ {", Expression(nil)
		if once {
			header, column = "if %s {", p.basicColumn(name, types.Bool)
		} else {
			column = p.column(name, types.Typ[types.Int], &value.Type{Kind: value.Uint, Bits: 4})
		}
		return loop{p.optional(from), func(c Code, body func(Code)) {
			c.Line(header, column(c))
			body(eachEntry{Code: c})
			c.Line("}")
		}}
	}
	entry, search, selectors := entryOf(strings.TrimSuffix(name, "First")+"Call", each)
	column := p.column(name, types.NewSlice(entry), &value.Type{Kind: value.List, Elem: search})
	return loop{p.optional(from), func(c Code, body func(Code)) {
		inner, variable := eachEntry{Code: c}, "each"
		for _, selector := range selectors {
			inner.columns = append(inner.columns, variable+selector)
		}
		c.Line("for _, %s := range %s {", variable, column(c))
		body(inner)
		c.Line("}")
	}}
}

// entryOf returns one type that holds all of some columns. A struct belongs to no package, and the test declares it.
func entryOf(name string, columns []Column) (_ types.Type, _ *value.Type, selectors []string) {
	if len(columns) == 1 {
		return columns[0].Type, columns[0].Search, []string{""}
	}
	var fields []*types.Var
	search := &value.Type{Kind: value.Record}
	for i, column := range columns {
		field := UpperFirst(column.Name)
		if !token.IsExported(field) || slices.Contains(selectors, "."+field) {
			field = "Arg" + string(rune('A'+i))
		}
		fields, selectors = append(fields, types.NewField(token.NoPos, nil, field, column.Type, false)), append(selectors, "."+field)
		search.Fields = append(search.Fields, column.Search)
	}
	return types.NewNamed(types.NewTypeName(token.NoPos, nil, name, nil), types.NewStruct(fields, nil), nil), search, selectors
}

// receiver also brings an object into a state, by calling what changes it once for each entry of a column.
func (p *planner) receiver(receiver *types.Var) (input, bool) {
	named, _ := p.ownType(receiver.Type())
	if named == nil || p.convert(receiver.Type()) != nil || p.convert(named) != nil {
		return p.input(receiver.Name(), receiver.Type())
	}
	// A method can be called on a pointer, whichever its receiver is.
	in, ok := p.input(receiver.Name(), types.NewPointer(named))
	mutators, pause := 0, func(Code) {}
	if ok && p.graph.obstacle(p.function, clock).Reason != "" {
		pause = p.pause()
	}
	for method := range named.Methods() {
		if !ok || mutators == mostMutators || !p.mutates(method) {
			continue
		}
		step := p.step()
		invoked, missing := step.invocation(method, method.Signature())
		isGetter := len(invoked.inputs) == 0 && invoked.results.Len() > 0 && !IsError(invoked.results.At(0).Type())
		if missing != nil || isGetter || len(step.Columns) > mostStepColumns || slices.ContainsFunc(invoked.inputs, func(in input) bool { return in.sink }) {
			continue
		}
		mutators, p.helpers = mutators+1, append(slices.Clip(p.helpers), method)
		calls, earlier := p.loopOver(lowerFirst(method.Name())+"First", step, false), in.make
		in.make = func(c Code) string {
			object := earlier(c)
			if !calls.unused(c) {
				calls.write(c, func(inner Code) {
					text := invoked.write(inner, itself(c, object)+"."+method.Name(), makeAll(inner, invoked.inputs))
					if n := invoked.results.Len(); n > 0 {
						text = strings.Repeat("_, ", n-1) + "_ = " + text
					}
					inner.Line("%s", text)
					pause(c)
				})
			}
			return object
		}
	}
	return in, ok
}

// pause lets the shortest of an object's time-outs run out between calls, however coarse the clock is.
func (p *planner) pause() func(Code) {
	each := p.loopOver("pause", p.step(), true)
	return func(c Code) {
		if !each.unused(c) {
			each.write(c, func(c Code) { c.Line("%s(%s.Millisecond)", c.Sleep(), c.Import("time")) })
		}
	}
}

var waitsOrEnds = regexp.MustCompile(`^(Close|Wait|Run|Start|Stop|Serve|Lock|Send|Recv|Receive|Unmarshal|Scan|Next|Pop|Read|Take|Dequeue|GoString)`)

func (p *planner) mutates(method *types.Func) bool {
	_, onPointer := method.Signature().Recv().Type().(*types.Pointer)
	return onPointer && !waitsOrEnds.MatchString(method.Name()) && p.safe(method) &&
		(method.Signature().Results().Len() == 0 || p.graph.writes(method))
}

// options fills a variadic parameter from the functions that make its elements, where they set a field that the function under test uses.
func (p *planner) options(param *types.Var) (input, bool) {
	list, _ := param.Type().(*types.Slice)
	if list == nil || p.inLoop {
		return input{}, false
	}
	named, _ := p.ownType(list.Elem())
	if named == nil {
		return input{}, false
	}
	var loops []loop
	var calls []Expression
	used := p.graph.fields(p.function)
	for _, option := range constructorsOf(named) {
		step := p.step()
		inputs, spread, missing := step.params(option.signature)
		if missing != nil || len(loops) == mostOptions || len(step.Columns) > mostStepColumns || option.signature.Results().Len() > 1 || !p.safe(option.Func) ||
			!types.Identical(option.signature.Results().At(0).Type(), list.Elem()) || !slices.ContainsFunc(p.graph.fields(option.Func), func(f string) bool { return slices.Contains(used, f) }) {
			continue
		}
		loops, p.helpers = append(loops, p.loopOver(lowerFirst(option.Name()), step, true)), append(slices.Clip(p.helpers), option.Func)
		calls = append(calls, func(c Code) string {
			return call(functionName(c, option.Func, option.typeArgs), makeAll(c, inputs), spread)
		})
	}
	return input{make: func(c Code) (variable string) {
		for i, each := range loops {
			if each.unused(c) {
				continue
			}
			if variable == "" {
				variable = c.Local("options")
				c.Line("var %s %s", variable, c.Spell(list))
			}
			each.write(c, func(c Code) { c.Line("%s = append(%[1]s, %s)", variable, calls[i](c)) })
		}
		return variable
	}}, len(loops) > 0
}
