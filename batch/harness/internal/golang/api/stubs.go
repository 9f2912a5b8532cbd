package api

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

const mostStubMethods = 8

func resultName(of string, result *types.Var) string {
	if isError(result.Type()) {
		return of + "Err"
	}
	return of + cmp.Or(UpperFirst(strings.Trim(result.Name(), "_")), "Result")
}

// stub is a function that ignores its arguments, and returns what the row says.
func (p *planner) stub(name string, t types.Type) (input, bool) {
	signature, ok := t.Underlying().(*types.Signature)
	if !ok || !p.spellable(signature) {
		return input{}, false
	}
	var results []input
	for result := range signature.Results().Variables() {
		in, ok := p.input(resultName(cmp.Or(name, "f"), result), result.Type())
		if !ok {
			return input{}, false
		}
		results = append(results, in)
	}
	made := &callplan.Source{Format: "%s {}", Types: []callplan.Type{mentioned(signature)}, Args: makeAll(results)}
	if len(results) > 0 {
		made.Format = "%s { return %s" + strings.Repeat(", %s", len(results)-1) + " }"
	}
	return input{make: local(cmp.Or(name, "f"), expr{Source: made})}, true
}

// stubType implements an interface of the module or of a dependency in the same way, with a field for each result.
func (p *planner) stubType(name string, t types.Type) (input, bool) {
	named, isPointer := p.ownType(t)
	if named == nil {
		named, isPointer = p.foreignType(t)
	}
	if named == nil || isPointer || !types.IsInterface(named) {
		return input{}, false
	}
	methods := slices.Collect(named.Underlying().(*types.Interface).Methods())
	hidden := func(method *types.Func) bool { return !p.visible(method) || !p.spellable(method.Signature()) }
	if len(methods) > mostStubMethods || slices.ContainsFunc(methods, hidden) {
		return input{}, false
	}
	stub := &callplan.Stub{Interface: UpperFirst(named.Obj().Name()), Variable: cmp.Or(name, "stub")}
	var fields []*types.Var
	for _, method := range methods {
		stubbed := callplan.StubMethod{Name: method.Name(), Signature: mentioned(method.Signature())}
		for result := range method.Signature().Results().Variables() {
			field := resultName(lowerFirst(method.Name()), result)
			for slices.Contains(stubbed.Returns, field) {
				field += "Next"
			}
			fields = append(fields, types.NewField(0, nil, field, result.Type(), false))
			stubbed.Returns = append(stubbed.Returns, field)
		}
		stub.Methods = append(stub.Methods, stubbed)
	}
	// Its answers may break what the interface promises.
	p.partial = true
	if stub.Fields = p.keyed(fields); !p.inLoop {
		stub.Spy, p.spies = new(len(p.spies)), append(slices.Clip(p.spies), stub.Variable)
	}
	return input{make: expr{Stub: stub}}, true
}

// callsOf asserts what a spy noted, however deep in the inputs it lies.
func callsOf(spy int, name string) callplan.Output {
	return callplan.Output{
		Name: name + "Calls", Type: callplan.Type{Kind: callplan.Slice, Elem: &stringType},
		OfArg: true, EvenOnError: true, Read: new(written("%s.calls", expr{Spy: &spy})),
	}
}

// keyed plans those of a struct's fields that can be built. Plain ones are written only if some row sets them.
func (p *planner) keyed(fields []*types.Var) (keyed []callplan.Keyed) {
	const mostFields = 10
	for _, field := range fields {
		if _, isFunction := field.Type().Underlying().(*types.Signature); isFunction || len(keyed) == mostFields {
			continue
		}
		from := len(p.Columns)
		in, ok := p.input(lowerFirst(field.Name()), field.Type())
		if !ok {
			continue
		}
		if p.convert(field.Type()) != nil || isError(field.Type()) {
			in.make = p.optional(from, in.make)
		}
		keyed = append(keyed, callplan.Keyed{Name: field.Name(), Value: in.make})
	}
	return keyed
}
