package api

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

// undoes reports whether, going by their names, second should give back what first was given.
func undoes(first, second *types.Func) bool {
	receiver := source.Receiver(first)
	if receiver != nil && source.Receiver(second) == nil && first.Name() == "String" {
		name := receiver.Obj().Name()
		return slices.Contains([]string{"Parse", "Parse" + name, "FromString", name + "FromString"}, second.Name())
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
		types.Identical(s.Params().At(0).Type(), encoded) &&
		s.Results().Len() == 1 && isError(s.Results().At(0).Type())
}

// roundTrip plans the property that second undoes first. The search then has to find no input for which it does not.
func roundTrip(first, second Function) (Function, bool) {
	original, encoded := oneToOne(first.Object)
	if encoded == nil || len(first.Columns) != 1 || !undoes(first.Object, second.Object) ||
		first.Columns[0].Type.String() != mentioned(original).String() {
		return first, false
	}
	from, to := oneToOne(second.Object)
	filled := fills(second.Object, original, encoded)
	if !filled && (to == nil || !types.Identical(from, encoded) || !types.Identical(to, original)) {
		return first, false
	}
	trip := first
	trip.Property, trip.Rejects, trip.Symbol = true, nil, second.Symbol+" of "+first.Name
	trip.Reaches = slices.Concat(first.Reaches, second.Reaches)
	trip.Test = "Test" + strings.ReplaceAll(first.Name, ".", "_") + "_RoundTrip"
	column := first.Columns[0]
	column.Name = cmp.Or(column.Name, "value")
	trip.Plan = callplan.Plan{Package: first.Package, Name: first.Name, Columns: []callplan.Column{column}}
	trip.RoundTrip = &callplan.RoundTrip{
		There: appliedTo(expr{Column: new(0)}, first.Object, "encoded"),
		Back:  appliedTo(subject, second.Object, "decoded"),
	}
	if filled {
		trip.RoundTrip.Back, trip.RoundTrip.Fills = callplan.Call{Name: second.Object.Name()}, true
	}
	return trip, true
}

// appliedTo calls a function that takes one value, as its parameter or as its receiver.
func appliedTo(arg expr, function *types.Func, variable string) callplan.Call {
	call := callOf(function, []expr{arg}, false)
	if function.Signature().Recv() != nil {
		call.Receiver, call.Args = &arg, nil
	}
	return keeping(variable, call, function.Signature().Results())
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
