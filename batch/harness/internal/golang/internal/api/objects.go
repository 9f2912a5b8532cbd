package api

import (
	"cmp"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

const (
	mostFields    = 6
	mostMutators  = 2
	mostObservers = 4
)

// ownType returns the module's exported type that t is or points to, or nil.
func (p *planner) ownType(t types.Type) (named *types.Named, isPointer bool) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t, isPointer = pointer.Elem(), true
	}
	named, _ = types.Unalias(t).(*types.Named)
	if named == nil || named.Obj().Pkg() == nil || !p.graph.own[named.Obj().Pkg().Path()] || !p.spellable(named) {
		return nil, false
	}
	return named, isPointer
}

// safe reports whether a helper may run in a test, by the rule that holds for the function under test.
func (p *planner) safe(helper *types.Func) bool {
	return helper.Exported() && p.graph.nodes[key(helper)] != nil && p.graph.obstacle(helper).Reason == ""
}

// object makes a value of one of the module's types: by a constructor, or else by setting its fields.
func (p *planner) object(name string, t types.Type) (input, bool) {
	named, wantsPointer := p.ownType(t)
	if named == nil {
		return input{}, false
	}
	name = cmp.Or(name, "v")
	constructors := constructorsOf(named)
	for _, constructor := range constructors {
		before := *p
		if made, ok := p.constructed(name, constructor, wantsPointer); ok {
			return input{make: made, effects: p.observers(t)}, true
		}
		*p = before
	}
	made, ok := p.literal(name, named, wantsPointer, len(constructors) == 0)
	return input{make: made, effects: p.observers(t)}, ok
}

type constructor struct {
	*types.Func
	signature *types.Signature
	typeArgs  []types.Type
	isPointer bool
}

// constructorsOf lists the functions that return the type, those named New first and then the simplest.
func constructorsOf(named *types.Named) []constructor {
	var found []constructor
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		function, ok := scope.Lookup(name).(*types.Func)
		if !ok || !function.Exported() {
			continue
		}
		c := constructor{Func: function, signature: function.Signature()}
		if c.signature.TypeParams().Len() > 0 {
			c.typeArgs = slices.Collect(named.TypeArgs().Types())
			instance, ok := instanceOf(c.signature, c.signature.TypeParams(), c.typeArgs).(*types.Signature)
			if c.signature = instance; !ok {
				continue
			}
		}
		if results := c.signature.Results(); results.Len() == 1 || results.Len() == 2 && IsError(results.At(1).Type()) {
			if c.isPointer = types.Identical(results.At(0).Type(), types.NewPointer(named)); c.isPointer || types.Identical(results.At(0).Type(), named) {
				found = append(found, c)
			}
		}
	}
	rank := func(c constructor) int {
		return slices.IndexFunc([]bool{c.Name() == "New"+named.Obj().Name() || c.Name() == "New", strings.HasPrefix(c.Name(), "New"), true}, func(is bool) bool { return is })
	}
	slices.SortStableFunc(found, func(a, b constructor) int {
		return cmp.Or(rank(a)-rank(b), a.signature.Params().Len()-b.signature.Params().Len())
	})
	return found
}

func (p *planner) constructed(name string, from constructor, wantsPointer bool) (Expression, bool) {
	// Copying what a pointer leads to could copy a lock.
	if from.Func == p.function || !p.safe(from.Func) || from.isPointer && !wantsPointer {
		return nil, false
	}
	inputs, spread, missing := p.params(from.signature)
	p.helpers = append(slices.Clip(p.helpers), from.Func)
	return func(c Code) string {
		var args []string
		for _, in := range inputs {
			args = append(args, in.make(c))
		}
		text, variable := call(functionName(c, from.Func, from.typeArgs), args, spread), c.Local(name)
		if from.signature.Results().Len() == 2 {
			c.Must(variable, text)
		} else {
			c.Line("%s := %s", variable, text)
		}
		if wantsPointer && !from.isPointer {
			return "&" + variable
		}
		return variable
	}, missing == nil
}

// literal sets the plain fields of a struct. With none to set, it serves only a type that has no constructor.
func (p *planner) literal(name string, named *types.Named, wantsPointer, zeroServes bool) (Expression, bool) {
	fields, ok := named.Underlying().(*types.Struct)
	if !ok {
		return nil, false
	}
	var keys []string
	var values []Expression
	for field := range fields.Fields() {
		if search := p.convert(field.Type()); search != nil && field.Exported() && len(keys) < mostFields {
			keys, values = append(keys, field.Name()), append(values, p.column(lowerFirst(field.Name()), field.Type(), search))
		}
	}
	p.partial = true
	return local(name, func(c Code) string {
		pairs := writeAll(c, values)
		for i := range pairs {
			pairs[i] = keys[i] + ": " + pairs[i]
		}
		return map[bool]string{true: "&"}[wantsPointer] + c.Spell(named) + "{" + strings.Join(pairs, ", ") + "}"
	}), len(keys) > 0 || zeroServes
}

// receiver also brings an object into a state, by calling what changes it once for each entry of a column.
func (p *planner) receiver(receiver *types.Var) (input, bool) {
	named, _ := p.ownType(receiver.Type())
	if named == nil || p.convert(receiver.Type()) != nil || p.convert(named) != nil {
		return p.input(receiver.Name(), receiver.Type())
	}
	// A method can be called on a pointer, whichever its receiver is.
	in, ok := p.input(receiver.Name(), types.NewPointer(named))
	made, mutators := in.make, 0
	for method := range named.Methods() {
		if !ok || mutators == mostMutators || !p.mutates(method) {
			continue
		}
		element, args := p.argumentsOf(method.Signature())
		list := types.NewSlice(element)
		calls, earlier := p.column(lowerFirst(method.Name())+"First", list, p.convert(list)), made
		mutators, p.helpers = mutators+1, append(slices.Clip(p.helpers), method)
		made = func(c Code) string {
			object, each := earlier(c), c.Local("each")
			discard := map[int]string{1: "_ = "}[method.Signature().Results().Len()]
			c.Line("for _, %s := range %s {\n%s%s.%s(%s)\n}", each, calls(c), discard, strings.TrimPrefix(object, "&"), method.Name(), strings.ReplaceAll(args, "$", each))
			return object
		}
	}
	in.make = made
	return in, ok
}

var waitsOrEnds = regexp.MustCompile(`^(Close|Wait|Run|Start|Stop|Serve|Lock|Send|Recv|Receive|Unmarshal|Scan|Next|Pop|Read|Take|Dequeue|GoString)`)

func (p *planner) mutates(method *types.Func) bool {
	signature := method.Signature()
	_, onPointer := signature.Recv().Type().(*types.Pointer)
	results := signature.Results()
	return onPointer && signature.Params().Len() > 0 && !signature.Variadic() && (results.Len() == 0 || results.Len() == 1 && IsError(results.At(0).Type())) &&
		!slices.ContainsFunc(slices.Collect(signature.Params().Variables()), func(param *types.Var) bool { return p.convert(param.Type()) == nil }) &&
		!waitsOrEnds.MatchString(method.Name()) && p.safe(method)
}

// argumentsOf returns one type that holds all of a call's arguments, and those arguments with $ for a value of it.
func (p *planner) argumentsOf(signature *types.Signature) (types.Type, string) {
	params := signature.Params()
	if params.Len() == 1 {
		return params.At(0).Type(), "$"
	}
	var fields []*types.Var
	var args []string
	for i := range params.Len() {
		name := UpperFirst(params.At(i).Name())
		if !token.IsExported(name) || slices.Contains(args, "$."+name) {
			name = "Arg" + string(rune('A'+i))
		}
		fields, args = append(fields, types.NewField(token.NoPos, p.function.Pkg(), name, params.At(i).Type(), false)), append(args, "$."+name)
	}
	return types.NewStruct(fields, nil), strings.Join(args, ", ")
}

// observers are the ways to see what a value that is not plain holds.
func (p *planner) observers(t types.Type) []Output {
	text := types.Typ[types.String]
	switch typeName(t) {
	case "time.Time":
		return []Output{{Type: text, Read: func(c Code, from string) string { return from + ".UTC().Format(" + c.Import("time") + ".RFC3339Nano)" }}}
	case "*math/big.Int", "*math/big.Float", "*math/big.Rat", "*net/url.URL":
		return []Output{selects("", text, "String()")}
	}
	named, _ := p.ownType(t)
	if named == nil {
		return nil
	}
	var outputs []Output
	for method := range named.Methods() {
		if s := method.Signature(); s.Params().Len() == 0 && s.Results().Len() == 1 && p.convert(s.Results().At(0).Type()) != nil &&
			!waitsOrEnds.MatchString(method.Name()) && p.safe(method) {
			outputs = append(outputs, selects(method.Name(), s.Results().At(0).Type(), method.Name()+"()"))
		}
	}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() && p.convert(field.Type()) != nil {
				outputs = append(outputs, selects(field.Name(), field.Type(), field.Name()))
			}
		}
	}
	return outputs[:min(len(outputs), mostObservers)]
}

func selects(name string, t types.Type, selector string) Output {
	return Output{Name: name, Type: t, Read: func(c Code, from string) string { return itself(c, from) + "." + selector }}
}
