// Package api describes a module's public functions: which the generator can
// call, with what inputs, and why it leaves the others alone.
package api

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/runs"
)

// A Function is a target with what it takes to call and print it.
type Function struct {
	adapter.Target
	Object *types.Func
	File   *source.File
	Plan
}

// Describe lists a module's behaviours, and for each package the functions that can be generated for.
func Describe(m *source.Module) (runs.API, map[*source.Package][]Function) {
	described := runs.API{Behaviours: []runs.Behaviour{}, Gaps: m.Broken}
	functions := map[*source.Package][]Function{}
	graph := newGraph(m)
	for _, p := range m.Packages {
		taken := declaredInTests(p)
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
				function := Function{Object: object, File: file, Target: adapter.Target{Function: search.Function{Symbol: symbol}}}
				behaviour := runs.Behaviour{
					Symbol: symbol, File: file.Path, Line: p.Position(declaration.Pos()).Line,
					Signature: types.TypeString(object.Type(), (*types.Package).Name), Helpers: graph.helpers(object),
					Obstacle: graph.obstacle(object),
				}
				planner := &planner{typeMapper: &typeMapper{module: m.Path, sizes: m.Sizes}, graph: graph, function: object}
				if behaviour.Obstacle.Reason == "" {
					behaviour.Obstacle = planner.plan()
				}
				described.Behaviours = append(described.Behaviours, behaviour)
				if behaviour.Obstacle.Reason != "" {
					continue
				}
				function.Plan = planner.Plan
				for _, column := range function.Columns {
					function.Params = append(function.Params, column.Search)
				}
				function.Numbers, function.Texts = graph.constants(append([]*types.Func{object}, planner.helpers...))
				function.Examples = examples(p, object.Name())
				function.Test = p.Qualify(freeName(taken, "Test"+strings.ReplaceAll(source.Name(object), ".", "_")))
				function.PanicsByDoc = planner.partial || strings.HasPrefix(object.Name(), "Must") || strings.Contains(strings.ToLower(declaration.Doc.Text()), "panic")
				functions[p] = append(functions[p], function)
			}
		}
	}
	return described, functions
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

// declaredInTests returns the package-level names of a package's test files.
func declaredInTests(p *source.Package) map[string]bool {
	names := map[string]bool{"TestMain": true}
	for _, file := range p.Tests {
		for name := range topLevel(file.Syntax) {
			names[name] = true
		}
	}
	return names
}

// TakenNames returns the names that a new file in the package's external tests must not declare or import.
func TakenNames(p *source.Package) map[string]bool {
	names := map[string]bool{}
	for _, file := range p.Tests {
		if file.Syntax.Name.Name != p.Types.Name() {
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

func freeName(taken map[string]bool, base string) string {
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
