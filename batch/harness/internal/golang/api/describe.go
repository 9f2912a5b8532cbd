package api

import (
	"go/types"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

var stringType = tabled(types.Typ[types.String])

// tabled describes a type that a table holds. The typeMapper has covered it, so it is not recursive.
func tabled(t types.Type) callplan.Type { return describe(t, true) }

// mentioned describes a type that a test only has to name.
func mentioned(t types.Type) callplan.Type { return describe(t, false) }

func mentionedAll(list []types.Type) (described []callplan.Type) {
	for _, t := range list {
		described = append(described, mentioned(t))
	}
	return described
}

func packageOf(p *types.Package) callplan.Package {
	return callplan.Package{Path: p.Path(), Name: p.Name()}
}

func describe(t types.Type, withParts bool) callplan.Type {
	described := callplan.Type{Kind: kindOf(t)}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		described.Name = t.Name()
	case *types.Named:
		if described.Name = t.Obj().Name(); t.Obj().Pkg() == nil {
			return described
		}
		described.Package = packageOf(t.Obj().Pkg())
		for arg := range t.TypeArgs().Types() {
			described.TypeArgs = append(described.TypeArgs, mentioned(arg))
		}
		if !withParts {
			return described
		}
		described.Constants = constantsOf(t)
	}
	addParts(&described, t.Underlying(), withParts)
	return described
}

func addParts(described *callplan.Type, t types.Type, withParts bool) {
	if container, ok := t.(interface{ Elem() types.Type }); ok {
		described.Elem = new(describe(container.Elem(), withParts))
	}
	switch t := t.(type) {
	case *types.Array:
		described.Len = t.Len()
	case *types.Map:
		described.Key = new(describe(t.Key(), withParts))
	case *types.Chan:
		arrows := [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}
		described.Arrow = arrows[t.Dir()]
	case *types.Signature:
		described.Params, described.Variadic = mentionedAll(typesOf(t.Params())), t.Variadic()
		described.Results = mentionedAll(typesOf(t.Results()))
	case *types.Struct:
		for i := range t.NumFields() {
			field := t.Field(i)
			described.Fields = append(described.Fields, callplan.Field{
				Name: field.Name(), Type: describe(field.Type(), withParts), Tag: t.Tag(i), Embedded: field.Embedded(),
			})
		}
	}
}

func typesOf(tuple *types.Tuple) (list []types.Type) {
	for variable := range tuple.Variables() {
		list = append(list, variable.Type())
	}
	return list
}

func kindOf(t types.Type) callplan.Kind {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return basicKindOf(t)
	case *types.Slice:
		return callplan.Slice
	case *types.Array:
		return callplan.Array
	case *types.Map:
		return callplan.Map
	case *types.Struct:
		return callplan.Record
	case *types.Pointer:
		return callplan.Pointer
	case *types.Signature:
		return callplan.Function
	case *types.Chan:
		return callplan.Channel
	}
	return callplan.Interface
}

func basicKindOf(t *types.Basic) callplan.Kind {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return callplan.Bool
	case info&types.IsInteger != 0:
		return callplan.Integer
	case info&types.IsString != 0:
		return callplan.String
	case t.Kind() == types.Float32:
		return callplan.Float32
	case t.Kind() == types.Float64:
		return callplan.Float64
	}
	return callplan.Other
}

// constantsOf returns the exported numbers or strings of a named type, in the order of their names.
func constantsOf(t *types.Named) (constants []callplan.Constant) {
	scope := t.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Exported() && types.Identical(c.Type(), t) {
			if v, ok := constantValue(c.Val()); ok {
				constants = append(constants, callplan.Constant{Name: name, Text: v.Text})
			}
		}
	}
	return constants
}
