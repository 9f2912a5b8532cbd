package service

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// A FunctionClue mirrors reading/clues.py.
type FunctionClue struct {
	Symbol, File string
	First, Last  int
	Clue         scenario.Clue
	Mentions     []string
}

func isName(name plan.Name) bool { return printer.IsName(name.Module) && printer.IsName(name.Path) }

func isWhole(shapes ...*scenario.Shape) bool {
	return !slices.ContainsFunc(shapes, func(s *scenario.Shape) bool {
		return s == nil || s.Kind == scenario.List && len(s.Parts) == 0 || !isWhole(s.Parts...)
	})
}

// dropUnsound leaves out what could not be printed or searched. Only a project that tampers with the answer has such.
func (a *Application) dropUnsound() {
	maps.DeleteFunc(a.Forms, func(_ string, form *scenario.Shape) bool { return !isWhole(form) })
	a.Routes = slices.DeleteFunc(a.Routes, func(r Route) bool {
		return r.Clue == nil || !isWhole(slices.Concat(r.Clue.Bodies, r.Clue.Inputs)...) || !printer.IsName(r.Method) ||
			r.File != "" && !fs.ValidPath(r.File) || r.HandlerFile != "" && !fs.ValidPath(r.HandlerFile)
	})
	a.Models = slices.DeleteFunc(a.Models, func(m plan.Model) bool {
		return !isName(m.Where) || !isWhole(m.Fields...) ||
			slices.ContainsFunc(m.Fields, func(f *scenario.Shape) bool { return f.Format == "hash" && !isName(m.Hasher) })
	})
	a.Functions = slices.DeleteFunc(a.Functions, func(f plan.Function) bool {
		_, reserved := plan.DjangoLogins[f.Symbol]
		return reserved || !isName(f.Where) || (f.Method != "" || f.IsProperty) && (!printer.IsName(f.Method) || len(f.Parameters) == 0) ||
			slices.ContainsFunc(f.Parameters, func(p plan.Parameter) bool { return !isWhole(p.Shape) || p.Becomes == "object" && !isName(p.Of) })
	})
	account := slices.IndexFunc(a.Models, func(m plan.Model) bool { return m.Account })
	for _, name := range slices.Sorted(maps.Keys(plan.DjangoLogins)) {
		if a.Logins[name] != "" && account >= 0 {
			user := &scenario.Shape{Name: "user", Refers: a.Models[account].Name}
			if i := slices.IndexFunc(a.Models[account].Fields, func(f *scenario.Shape) bool { return f.Name == a.Models[account].Key }); i >= 0 {
				user.Kind = a.Models[account].Fields[i].Kind
			}
			a.Functions = append(a.Functions, plan.Function{Symbol: name, Parameters: []plan.Parameter{{Shape: user, Becomes: "row"}}})
		}
	}
}

// NameRoutes gives each route its symbol. file is where those lie that a library registers.
func (a *Application) NameRoutes(file string) (routes []runs.Route) {
	seen := map[string]int{}
	for i := range a.Routes {
		r := &a.Routes[i]
		if r.Symbol = r.Method + " " + r.Path; r.File == "" {
			r.File, r.Line = file, 1
		}
		if seen[r.Symbol]++; seen[r.Symbol] > 1 {
			r.Symbol += fmt.Sprint(" #", seen[r.Symbol])
		}
		routes = append(routes, r.Route)
	}
	return routes
}

// ForSearch joins what the source and the running application have shown.
func (a *Application) ForSearch(clues []FunctionClue, blocks []adapter.Block, unstarted runs.Obstacle) scenario.Application {
	known := &scenario.InProcess{Settings: a.Settings, Unstarted: unstarted, CSRF: a.CSRF}
	app := scenario.Application{Symbol: "the application", Clues: map[int]*scenario.Clue{}, InProcess: known}
	within := func(file string, first, last int) (switches []int) {
		for _, block := range blocks {
			if block.File == file && first <= block.First && block.First <= last {
				switches = append(switches, block.Switch)
			}
		}
		return switches
	}
	places := map[string]runs.Route{}
	for _, found := range clues {
		clue := a.withForms(found)
		places[found.Symbol] = runs.Route{HandlerFile: found.File, First: found.First, Last: found.Last}
		for _, number := range within(found.File, found.First, found.Last) {
			app.Clues[number] = clue
		}
	}
	for _, r := range a.Routes {
		route := scenario.Route{Route: r.Route, Template: r.Template, Clue: r.Clue}
		if !r.IsClass {
			route.Blocks = within(r.HandlerFile, r.First, r.Last)
		}
		app.Routes = append(app.Routes, route)
	}
	for _, m := range a.Models {
		known.Models = append(known.Models, m.Model)
	}
	for _, f := range a.Functions {
		place, arguments := places[f.Symbol], &scenario.Shape{Kind: scenario.Object}
		for _, p := range f.Parameters {
			if !strings.HasSuffix(p.Becomes, "session") {
				arguments.Parts = append(arguments.Parts, p.Shape)
			}
		}
		place.Symbol, place.Method, place.Path = f.Symbol, scenario.Call, f.Symbol
		known.Functions = append(known.Functions, scenario.Function{Scheme: a.Logins[f.Symbol], Route: scenario.Route{
			Route: place, Blocks: within(place.HandlerFile, place.First, place.Last), Clue: &scenario.Clue{Bodies: []*scenario.Shape{arguments}},
		}})
	}
	return app
}

var queryForm = regexp.MustCompile(`(Search|Filter|Query)\w*$`)

// withForms adds the forms and serializers that a function names. One for a search is filled from the query.
func (a *Application) withForms(found FunctionClue) *scenario.Clue {
	clue := found.Clue
	clue.Bodies, clue.Keys = nil, slices.Clone(clue.Keys)
	for _, name := range found.Mentions {
		switch form := a.Forms[name]; {
		case form == nil:
		case form.Form && queryForm.MatchString(name):
			for _, field := range form.Parts {
				clue.Keys = append(clue.Keys, scenario.Key{In: scenario.Query, Name: field.Name})
			}
		case a.Framework != plan.ASGI || form.Form: // FastAPI has declared the body, and other models are for responses
			clue.Bodies = append(clue.Bodies, form)
		}
	}
	clue.Bodies = append(clue.Bodies, found.Clue.Bodies...)
	return &clue
}
