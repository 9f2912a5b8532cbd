// Package api describes a module's public functions: which the generator can
// call, with what inputs, and why it leaves the others alone.
package api

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A Function is a target with what it takes to call and print it.
type Function struct {
	adapter.Target
	Object *types.Func
	File   *source.File
	callplan.Plan
}

// A Package is what can be generated for one package.
type Package struct {
	Functions []Function
	Guards    Guards
	Barred    func() map[string]string
}

// Describe lists a module's behaviours, and what can be generated for each of its packages.
func Describe(m *source.Module) (runs.API, map[*source.Package]Package) {
	described := runs.API{Behaviours: []runs.Behaviour{}, Gaps: m.Broken}
	packages := map[*source.Package]Package{}
	graph := newGraph(m)
	graph.reached = graph.reaches(m)
	barred := sync.OnceValue(func() map[string]string { return graph.barred(m) })
	for _, p := range m.Packages {
		var functions []Function
		for _, file := range p.Files {
			for _, declaration := range file.Syntax.Decls {
				declaration, ok := declaration.(*ast.FuncDecl)
				if !ok || !declaration.Name.IsExported() {
					continue
				}
				object := p.Info.Defs[declaration.Name].(*types.Func)
				symbol := p.Qualify(source.Name(object))
				if reason := whyExcluded(p, file, object); reason != "" {
					described.Excluded = append(described.Excluded, runs.Exclusion{Symbol: symbol, Reason: reason})
					continue
				}
				function := Function{Object: object, File: file}
				function.Symbol = symbol
				obstacle := function.plan(graph, p, declaration.Doc.Text())
				described.Behaviours = append(described.Behaviours, runs.Behaviour{
					Symbol: symbol, File: file.Path, Line: p.Position(declaration.Pos()).Line,
					Signature: signatureOf(object), Helpers: graph.helpers(object), Obstacle: obstacle,
				})
				if obstacle.Reason == "" {
					functions = append(functions, function)
				}
			}
		}
		functions = append(functions, roundTrips(functions)...)
		functions = append(functions, graph.privateFunctions(p, functions)...)
		taken := DeclaredInTests(p)
		for i := range functions {
			functions[i].Test = p.Qualify(FreeName(taken, functions[i].Test))
		}
		packages[p] = Package{functions, graph.guards(p), barred}
	}
	return described, packages
}

// Serving a request or parsing a template can take this many times as long as a call with plain values.
const heavyCost = 200

func (f *Function) plan(graph *graph, p *source.Package, doc string) runs.Obstacle {
	mapper := &typeMapper{module: p.Module.Path, sizes: p.Module.Sizes, imported: graph.imported}
	if f.Private {
		mapper.home = p.Types
	}
	planner := &planner{typeMapper: mapper, graph: graph, function: f.Object}
	f.Obstacle = graph.obstacle(f.Object, network, acting)
	if obstacle := cmp.Or(graph.obstacle(f.Object, hashing), planner.plan()); obstacle.Reason != "" {
		return cmp.Or(f.Obstacle, obstacle)
	}
	f.Plan = planner.Plan
	for _, column := range f.Columns {
		f.Params = append(f.Params, column.Search)
	}
	f.Numbers, f.Texts = graph.constants(f.Object, planner.helpers)
	f.Reaches = graph.namesReached(p, append([]*types.Func{f.Object}, planner.helpers...))
	f.Examples = examples(p, f.Object.Name())
	f.Routes = planner.routes
	if planner.serves || slices.ContainsFunc(append(planner.helpers, f.Object), graph.isHeavy) {
		f.Cost = heavyCost
	}
	if last := len(f.Outputs) - 1; f.Outputs[last].Type.IsError() {
		f.Rejects = func(results []value.Value) bool { return len(results) > last && !results[last].Nil }
		f.Errors = planner.knownErrors()
	}
	f.Test = "Test" + UpperFirst(strings.ReplaceAll(source.Name(f.Object), ".", "_"))
	mayCrash := planner.partial || graph.needsSetUp(f.Object) || strings.HasPrefix(f.Object.Name(), "Must") ||
		strings.Contains(strings.ToLower(doc), "panic")
	f.MayCrash = func([]value.Value) bool { return mayCrash }
	f.Reach = graph.reached[key(f.Object)]
	f.Unfair = graph.unfair(f)
	return runs.Obstacle{}
}

// signatureOf leaves out the names of parameters and results, on which no caller depends.
func signatureOf(function *types.Func) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for variable := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", variable.Type()))
		}
		return types.NewTuple(variables...)
	}
	s := function.Signature()
	s = types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	return types.TypeString(s, (*types.Package).Name)
}

func whyExcluded(p *source.Package, file *source.File, function *types.Func) string {
	switch receiver := source.Receiver(function); {
	case ast.IsGenerated(file.Syntax):
		return "generated code"
	case p.Types.Name() == "main":
		return "part of a command, which no other code can import"
	case receiver != nil && !receiver.Obj().Exported():
		return "a method of an unexported type"
	}
	return ""
}

// DeclaredInTests returns the package-level names of a package's test files.
func DeclaredInTests(p *source.Package) map[string]bool {
	names := map[string]bool{"TestMain": true}
	for _, file := range p.Tests {
		for name := range topLevel(file.Syntax) {
			names[name] = true
		}
	}
	return names
}

// TakenNames returns the names that a new test file must not declare or import, inside the package or outside.
func TakenNames(p *source.Package, inside bool) map[string]bool {
	names := map[string]bool{}
	for _, file := range slices.Concat(p.Files, p.Tests) {
		if (file.Syntax.Name.Name == p.Types.Name()) == inside {
			for name := range topLevel(file.Syntax) {
				names[name] = true
			}
		}
	}
	return names
}

func topLevel(file *ast.File) map[string]ast.Node {
	declared := map[string]ast.Node{}
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			if declaration.Recv == nil {
				declared[declaration.Name.Name] = declaration
			}
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					declared[spec.Name.Name] = spec
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						declared[name.Name] = spec
					}
				}
			}
		}
	}
	return declared
}

// FreeName also takes the name.
func FreeName(taken map[string]bool, base string) string {
	name := base
	for n := 1; taken[name]; n++ {
		name = base + "Cases"
		if n > 1 {
			name += fmt.Sprint(n)
		}
	}
	taken[name] = true
	return name
}
