package api

import (
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Each further type parameter multiplies the combinations to try.
const mostTypeParams = 4

var typeCandidates = []types.Type{
	types.Typ[types.Int], types.Typ[types.String], types.Typ[types.Float64], types.Typ[types.Uint],
	types.NewSlice(types.Typ[types.Int]), types.NewSlice(types.Typ[types.String]),
	types.NewMap(types.Typ[types.String], types.Typ[types.Int]),
}

// instantiate returns a function's signature with the simplest types that its constraints allow,
// or nil if there are none.
func instantiate(function *types.Func) (*types.Signature, []types.Type) {
	signature := function.Signature()
	if signature.TypeParams().Len() > 0 {
		instance, args := firstInstance(signature, signature.TypeParams(), nil)
		instantiated, _ := instance.(*types.Signature)
		return instantiated, args
	}
	if signature.RecvTypeParams().Len() == 0 {
		return signature, nil
	}
	generic := source.Receiver(function).Origin()
	if instance, _ := firstInstance(generic, generic.TypeParams(), nil); instance != nil {
		for method := range instance.(*types.Named).Methods() {
			if method.Name() == function.Name() {
				return method.Signature(), nil
			}
		}
	}
	return nil, nil
}

func firstInstance(generic types.Type, params *types.TypeParamList, chosen []types.Type) (types.Type, []types.Type) {
	if len(chosen) == min(params.Len(), mostTypeParams) {
		return instanceOf(generic, params, chosen), chosen
	}
	for _, candidate := range append(slices.Clip(typeCandidates), termsOf(params.At(len(chosen)).Constraint())...) {
		if instance, args := firstInstance(generic, params, append(slices.Clip(chosen), candidate)); instance != nil {
			return instance, args
		}
	}
	return nil, nil
}

// termsOf returns the basic types that a constraint lists, such as those of int64 | float32, and slices of them.
func termsOf(constraint types.Type) (terms []types.Type) {
	switch t := constraint.Underlying().(type) {
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			terms = append(terms, termsOf(embedded)...)
		}
	case *types.Union:
		for term := range t.Terms() {
			terms = append(terms, termsOf(term.Type())...)
		}
	case *types.Basic:
		return []types.Type{constraint}
	case *types.Slice:
		if _, isBasic := t.Elem().(*types.Basic); isBasic {
			return []types.Type{constraint}
		}
	}
	return terms
}

// instanceOf is nil if the arguments do not satisfy the parameters.
func instanceOf(generic types.Type, params *types.TypeParamList, args []types.Type) types.Type {
	if len(args) != params.Len() {
		return nil
	}
	if instance, err := types.Instantiate(nil, generic, args, true); err == nil {
		return instance
	}
	return nil
}
