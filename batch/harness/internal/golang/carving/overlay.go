// Package carving makes a package's functions record their arguments, and fits what they recorded to the rows of a plan.
package carving

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Overlay returns the package's files, with a call of sealed/record at the start of each function that is wanted.
func Overlay(p *source.Package, wanted func(*types.Func) bool) map[string][]byte {
	overlay := map[string][]byte{}
	for _, file := range p.Files {
		content := slices.Clone(file.Content)
		for _, declaration := range slices.Backward(file.Syntax.Decls) {
			syntax, _ := declaration.(*ast.FuncDecl)
			if syntax == nil || syntax.Body == nil {
				continue
			}
			if function := p.Info.Defs[syntax.Name].(*types.Func); wanted(function) {
				content = slices.Insert(content, int(syntax.Body.Lbrace+1-file.Syntax.FileStart), recording(function)...)
			}
		}
		if len(content) > len(file.Content) {
			imports := fmt.Appendf(nil, "; import _fleetproof %q", sealed.ImportPath(p.Module.Path, sealed.Record))
			overlay[file.Path] = slices.Insert(content, int(file.Syntax.Name.End()-file.Syntax.FileStart), imports...)
		}
	}
	return overlay
}

func recording(function *types.Func) []byte {
	params := slices.Collect(function.Signature().Params().Variables())
	if receiver := function.Signature().Recv(); receiver != nil {
		params = slices.Insert(params, 0, receiver)
	}
	args := []string{fmt.Sprintf("%q", source.Name(function))}
	for _, param := range params {
		args = append(args, map[bool]string{true: "nil", false: param.Name()}[param.Name() == "" || param.Name() == "_"])
	}
	return fmt.Appendf(nil, "_fleetproof.Call(%s);", strings.Join(args, ", "))
}
