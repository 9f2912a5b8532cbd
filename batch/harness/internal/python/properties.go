package python

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

// onlyArgument returns the parameter of a plain function that needs just one.
func onlyArgument(p *plan.Plan) []plan.Shape {
	if p == nil || p.Method != "" || p.IsAsync || len(p.Watched)+len(p.Tables) > 0 {
		return nil
	}
	if required := slices.DeleteFunc(slices.Clone(p.Params), func(s plan.Shape) bool {
		return s.Optional
	}); len(required) == 1 && !required[0].Keyword && required[0].Key[0] != '*' {
		return required
	}
	return nil
}

// roundTrips guesses from their names which functions of a module undo one another.
// The search then has to find no input for which they do not.
func roundTrips(behaviours []behaviour) []behaviour {
	var trips []behaviour
	for _, first := range behaviours {
		if onlyArgument(first.Plan) == nil {
			continue
		}
		inverses := search.Inverses(camelCase(first.Plan.Path))
		if i := slices.IndexFunc(behaviours, func(second behaviour) bool {
			return second.File == first.File && onlyArgument(second.Plan) != nil &&
				slices.Contains(inverses, camelCase(second.Plan.Path))
		}); i >= 0 {
			trip := *first.Plan
			trip.Params, trip.Inverse = onlyArgument(first.Plan), behaviours[i].Plan.Path
			first.Symbol, first.Plan = behaviours[i].Symbol+" of "+trip.Path, &trip
			trips = append(trips, first)
		}
	}
	return trips
}
