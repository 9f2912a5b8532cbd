package api

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

// undoes reports whether, going by their names, second should give back what first was given.
func undoes(first, second *types.Func) bool {
	if receiver := source.Receiver(first); receiver != nil && source.Receiver(second) == nil && first.Name() == "String" {
		return slices.Contains([]string{"Parse", "Parse" + receiver.Obj().Name(), "FromString", receiver.Obj().Name() + "FromString"}, second.Name())
	}
	return slices.Contains(search.Inverses(first.Name()), second.Name())
}

// oneToOne returns what a function takes, as its one parameter or as its receiver, and what it gives.
func oneToOne(function *types.Func) (from, to types.Type) {
	signature := function.Signature()
	inputs := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		inputs = append(inputs, signature.Recv())
	}
	if len(inputs) != 1 || signature.Variadic() || signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0 {
		return nil, nil
	}
	return inputs[0].Type(), onlyValue(signature.Results())
}

// fills reports whether a method is like UnmarshalText, and sets a t from an encoded.
func fills(method *types.Func, t, encoded types.Type) bool {
	s := method.Signature()
	return s.Recv() != nil && types.Identical(s.Recv().Type(), types.NewPointer(t)) && s.Params().Len() == 1 &&
		types.Identical(s.Params().At(0).Type(), encoded) && s.Results().Len() == 1 && IsError(s.Results().At(0).Type())
}

// roundTrip plans the property that second undoes first. The search then has to find no input for which it does not.
func roundTrip(first, second Function) (Function, bool) {
	original, encoded := oneToOne(first.Object)
	if encoded == nil || len(first.Columns) != 1 || !types.Identical(first.Columns[0].Type, original) || !undoes(first.Object, second.Object) {
		return first, false
	}
	from, to := oneToOne(second.Object)
	filled := fills(second.Object, original, encoded)
	if !filled && (to == nil || !types.Identical(from, encoded) || !types.Identical(to, original)) {
		return first, false
	}
	apply := func(c Code, name string, function *types.Func, arg string) string {
		if function.Signature().Recv() != nil {
			return declare(c, name, arg+"."+function.Name()+"()", function.Signature().Results())
		}
		return declare(c, name, c.Qualify(function)+"("+arg+")", function.Signature().Results())
	}
	trip := first
	trip.Property, trip.Rejects, trip.Symbol = true, nil, second.Symbol+" of "+source.Name(first.Object)
	trip.Reaches = slices.Concat(first.Reaches, second.Reaches)
	trip.Test = "Test" + strings.ReplaceAll(source.Name(first.Object), ".", "_") + "_RoundTrip"
	trip.Plan = Plan{Columns: []Column{{cmp.Or(first.Columns[0].Name, "value"), original, first.Columns[0].Search}}, RoundTrip: func(c Code) string {
		there := apply(c, "encoded", first.Object, c.Column(0))
		if !filled {
			return apply(c, "decoded", second.Object, there)
		}
		back := c.Local("decoded")
		c.Line("var %s %s", back, c.Spell(original))
		c.Must("", back+"."+second.Object.Name()+"("+there+")")
		return back
	}}
	return trip, true
}

// roundTrips returns at most one property for each function.
func roundTrips(functions []Function) []Function {
	var trips []Function
	for _, first := range functions {
		for _, second := range functions {
			if trip, ok := roundTrip(first, second); ok {
				trips = append(trips, trip)
				break
			}
		}
	}
	return trips
}
