package api

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

// An invocation is one call and, where that returns a function or a handler, the call of that too.
type invocation struct {
	callplan.Call
	inputs  []input
	results *types.Tuple
}

// callOf lacks a method's receiver.
func callOf(function *types.Func, args []expr, spread bool) callplan.Call {
	call := callplan.Call{Name: function.Name(), Args: args, Spread: spread}
	if function.Signature().Recv() == nil {
		call.Package = packageOf(function.Pkg())
	}
	return call
}

// keeping has a variable take the only value of a call.
func keeping(name string, call callplan.Call, results *types.Tuple) callplan.Call {
	call.Variable, call.Fails = name, results.Len() == 2
	return call
}

// invocation gives as missing a type that the call needs and that cannot be built.
func (p *planner) invocation(function *types.Func, signature *types.Signature) (_ invocation, missing types.Type) {
	inputs, spread, missing := p.params(signature)
	first := invocation{callOf(function, makeAll(inputs), spread), inputs, signature.Results()}
	first.Results = first.results.Len()
	next, method := returnedFunction(first.results)
	if missing != nil || next == nil {
		return first, missing
	}
	before := *p
	later, spreadLater, unbuilt := p.params(next)
	if unbuilt != nil {
		*p = before
		return first, nil
	}
	name := lowerFirst(function.Name())
	if method != "" {
		name = "handler"
	}
	call := keeping(cmp.Or(strings.Trim(first.results.At(0).Name(), "_"), name), first.Call, first.results)
	call.Then = &callplan.Call{Name: method, Args: makeAll(later), Spread: spreadLater}
	call.Results = next.Results().Len()
	return invocation{call, slices.Concat(inputs, later), next.Results()}, nil
}

// onlyValue returns the type of a result that stands alone or before an error, or nil.
func onlyValue(results *types.Tuple) types.Type {
	if results.Len() == 1 || results.Len() == 2 && isError(results.At(1).Type()) {
		return results.At(0).Type()
	}
	return nil
}

func returnedFunction(results *types.Tuple) (_ *types.Signature, method string) {
	t := onlyValue(results)
	if t == nil {
		return nil, ""
	}
	if typeName(t) == "net/http.Handler" {
		return t.Underlying().(*types.Interface).Method(0).Signature(), "ServeHTTP"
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
