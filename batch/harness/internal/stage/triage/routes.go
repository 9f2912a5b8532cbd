package triage

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

const bareHandler = "Its handler has no mutant that a request could show."

// routeValidation needs two things of the tests: that they request the route, and that they check its handler.
//
// The route's own generated test does both if it kills a mutant in the handler. A test of the repository may call the
// handler directly, so the suite must also notice a mutant in the line that registers this route alone.
// generated is empty if the patch has none for the route.
func routeValidation(p *runs.Package, mutation *runs.Mutation, generated runs.TestResult, route runs.Route) string {
	test := generated.Name
	var handler, registration []*runs.Mutant
	for _, mutants := range [][]runs.Mutant{mutation.Mutants, mutation.Others} {
		for i := range mutants {
			if m := &mutants[i]; m.File == route.HandlerFile && route.First <= m.Line && m.Line <= route.Last {
				handler = append(handler, m)
			} else if m.File == route.File && m.Line == route.Line {
				registration = append(registration, m)
			}
		}
	}
	// A handler may be a library's, or only pass on an error that no request can cause. A success is then all to check.
	succeeded := p.Manifest != nil && slices.ContainsFunc(p.Manifest.Routes, func(seen runs.SeenRoute) bool {
		return seen.Symbol == route.Symbol && seen.Succeeded
	})
	bare := succeeded && !slices.ContainsFunc(handler, func(m *runs.Mutant) bool { return m.Operator != runs.OperatorDropError })
	byTest := func(m *runs.Mutant) bool { return slices.Contains(m.KilledBy, test) }
	if i := slices.IndexFunc(handler, byTest); i >= 0 {
		return fmt.Sprintf("The generated %s requests it, and killed mutant %s.", test, handler[i].ID)
	} else if i := slices.IndexFunc(registration, byTest); i >= 0 && bare {
		return fmt.Sprintf("The generated %s requests it, and killed mutant %s where it is registered. %s",
			test, registration[i].ID, bareHandler)
	} else if generated.NeedsRoute {
		return fmt.Sprintf("The generated %s requests it with success, and fails once the route is taken out. %s", test, bareHandler)
	}
	byOwn := func(m *runs.Mutant) bool { return m.BaselineStatus == runs.Killed }
	shared := slices.ContainsFunc(p.API.Routes, func(other runs.Route) bool {
		return other != route && other.File == route.File && other.Line == route.Line
	})
	i, j := slices.IndexFunc(registration, byOwn), slices.IndexFunc(handler, byOwn)
	if i < 0 || j < 0 && !bare || shared {
		return ""
	} else if j < 0 {
		return fmt.Sprintf("The repository's own tests killed mutant %s where it is registered. %s", registration[i].ID, bareHandler)
	}
	return fmt.Sprintf("The repository's own tests killed mutant %s where it is registered, and mutant %s in its handler.",
		registration[i].ID, handler[j].ID)
}

func routeOf(p *runs.Package, symbol string) (runs.Route, bool) {
	if i := slices.IndexFunc(p.API.Routes, func(r runs.Route) bool { return r.Symbol == symbol }); i >= 0 {
		return p.API.Routes[i], true
	}
	return runs.Route{}, false
}

// validatesAlone reports whether a test is what shows that its route works, which makes it worth having without a new kill.
func validatesAlone(p *runs.Package, mutation *runs.Mutation, test runs.TestResult) bool {
	route, is := routeOf(p, test.Symbol)
	return is && routeValidation(p, mutation, runs.TestResult{}, route) == "" && routeValidation(p, mutation, test, route) != ""
}
