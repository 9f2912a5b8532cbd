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

// routeDefects makes one finding of the requests that fail in the same place.
func routeDefects(p *runs.Package) (found []runs.Finding) {
	placed := map[string]int{}
	for _, crash := range p.Manifest.Crashes {
		fault := crash.At + numbers.ReplaceAllString(crash.Message, "")
		if !crash.Route {
			continue
		} else if i, known := placed[fault]; known && crash.At != "" {
			found[i].Reproducers = append(found[i].Reproducers, crash.Reproducer)
			continue
		}
		// A route may be there to end the service.
		confidence, what := 0.9, "panics"
		switch crash.Kind {
		case runs.CrashExit:
			confidence, what = map[bool]float64{true: 0.5, false: 0.9}[crash.At == ""], "ends the service"
		case runs.CrashStatus:
			confidence, what = 0.8, "answers with a server error"
		}
		if crash.At != "" {
			what += " at " + crash.At
		}
		if crash.Kind != runs.CrashExit || crash.At != "" {
			what += ": " + crash.Message
		}
		f := finding(runs.ClassDefect, crash.Symbol, confidence, toTeam, p.Path(runs.ManifestFile), crash.Symbol+" "+what+".")
		f.Reproducers, placed[fault] = []string{crash.Reproducer}, len(found)
		found = append(found, f)
	}
	for _, seen := range p.Manifest.Routes {
		if seen.Unguarded != "" {
			f := finding(runs.ClassDefect, seen.Symbol, 0.6, toSecurity, p.Path(runs.ManifestFile),
				seen.Symbol+" lets one user change what another has made, though other routes refuse that.")
			f.Reproducers = []string{seen.Unguarded}
			found = append(found, f)
		}
	}
	return found
}
