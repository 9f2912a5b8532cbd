package api

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// privateFunctions are those that no other package can call, and that none of some public functions runs whole.
// Their tests go inside the package.
func (g *graph) privateFunctions(p *source.Package, public []Function) (private []Function) {
	reached := map[string]bool{}
	for _, function := range public {
		for _, name := range function.Reaches {
			reached[name] = reached[name] || function.Obstacle.Reason == ""
		}
	}
	for _, file := range p.Files {
		for _, declaration := range file.Syntax.Decls {
			syntax, _ := declaration.(*ast.FuncDecl)
			if syntax == nil || syntax.Body == nil || ast.IsGenerated(file.Syntax) ||
				slices.Contains([]string{"main", "init", "_"}, syntax.Name.Name) {
				continue
			}
			function := Function{Object: p.Info.Defs[syntax.Name].(*types.Func), File: file}
			function.Symbol, function.Private = p.Qualify(source.Name(function.Object)), true
			isPublic := syntax.Name.IsExported() && whyExcluded(p, file, function.Object) == ""
			// One that takes and returns nothing only sets something up.
			isStep := syntax.Type.Params.NumFields()+syntax.Type.Results.NumFields() == 0
			if !isPublic && !isStep && !reached[function.Symbol] && function.plan(g, p, "").Reason == "" {
				private = append(private, function)
			}
		}
	}
	return private
}

// needsSetUp reports whether a function uses a package variable that is nil until some other code sets it, as one for
// a database is.
func (g *graph) needsSetUp(function *types.Func) bool {
	return slices.ContainsFunc(g.called(function), func(n *node) bool {
		declared, isVariable := n.syntax[0].(*ast.ValueSpec)
		if !isVariable || len(declared.Values) > 0 || len(n.syntax) > 1 {
			return false
		}
		switch n.object.Type().Underlying().(type) {
		case *types.Pointer, *types.Interface, *types.Map, *types.Signature, *types.Chan, *types.Struct:
			return n.object.Type().String() != "sync.Mutex" && n.object.Type().String() != "sync.Once"
		}
		return false
	})
}
