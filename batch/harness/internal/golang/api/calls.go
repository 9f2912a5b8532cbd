package api

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// An invocation is one call and, where that returns a function or a handler, the call of that too.
type invocation struct {
	inputs  []input
	results *types.Tuple
	// write returns the last call, after writing any before it.
	write func(c Code, callee string, args []string) string
}

// invocation gives as missing a type that the call needs and that cannot be built.
func (p *planner) invocation(function *types.Func, signature *types.Signature) (_ invocation, missing types.Type) {
	inputs, spread, missing := p.params(signature)
	first := invocation{inputs, signature.Results(), func(_ Code, callee string, args []string) string { return call(callee, args, spread) }}
	next, selector := returnedFunction(first.results)
	if missing != nil || next == nil {
		return first, missing
	}
	before := *p
	later, spreadLater, unbuilt := p.params(next)
	if unbuilt != nil {
		*p = before
		return first, nil
	}
	name := cmp.Or(strings.Trim(first.results.At(0).Name(), "_"), map[bool]string{true: "handler"}[selector != ""], lowerFirst(function.Name()))
	return invocation{slices.Concat(inputs, later), next.Results(), func(c Code, callee string, args []string) string {
		returned := declare(c, name, first.write(c, callee, args[:len(inputs)]), first.results)
		return call(returned+selector, args[len(inputs):], spreadLater)
	}}, nil
}

// onlyValue returns the type of a result that stands alone or before an error, or nil.
func onlyValue(results *types.Tuple) types.Type {
	if results.Len() == 1 || results.Len() == 2 && IsError(results.At(1).Type()) {
		return results.At(0).Type()
	}
	return nil
}

// declare keeps the only value of a call.
func declare(c Code, name, call string, results *types.Tuple) string {
	variable := c.Local(name)
	if results.Len() == 2 {
		c.Must(variable, call)
	} else {
		c.Line("%s := %s", variable, call)
	}
	return variable
}

func returnedFunction(results *types.Tuple) (_ *types.Signature, selector string) {
	t := onlyValue(results)
	if t == nil {
		return nil, ""
	}
	if typeName(t) == "net/http.Handler" {
		return t.Underlying().(*types.Interface).Method(0).Signature(), ".ServeHTTP"
	}
	signature, _ := t.Underlying().(*types.Signature)
	return signature, ""
}

// params leaves out variadic arguments that it cannot build. missing is a type that it needs and cannot.
func (p *planner) params(signature *types.Signature) (inputs []input, spread bool, missing types.Type) {
	for i, param := range slices.Collect(signature.Params().Variables()) {
		variadic := signature.Variadic() && i == signature.Params().Len()-1
		in, ok := p.input(param.Name(), param.Type())
		if !ok && variadic {
			in, ok = p.options(param)
		}
		if ok {
			inputs, spread = append(inputs, in), variadic
		} else if !variadic {
			return nil, false, param.Type()
		}
	}
	return inputs, spread, nil
}

func makeAll(c Code, inputs []input) []string {
	var args []string
	for _, in := range inputs {
		args = append(args, in.make(c))
	}
	return args
}

// call leaves out a last argument that is empty, as options are when no row has any.
func call(callee string, args []string, spread bool) string {
	if spread && args[len(args)-1] != "" {
		return callee + "(" + strings.Join(args, ", ") + "...)"
	}
	return callee + "(" + strings.TrimSuffix(strings.Join(args, ", "), ", ") + ")"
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
