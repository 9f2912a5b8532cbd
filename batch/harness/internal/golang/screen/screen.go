// Package screen makes a Go test file of a model's code, or refuses it.
package screen

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Rules are what a draft is held to.
type Rules struct {
	Package string            // the name of the one under test
	Own     map[string]string // the names of the module's packages, by import path
	// Barred says what is wrong with using one of their names: by "path.Name", or by ".Name" for methods and fields.
	Barred map[string]string
	Suffix string // for all that the file declares, so that no other file's name is taken or hidden
	Keep   func(test string) bool
}

var (
	runnable = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)(\P{Ll}|$)`)
	failing  = regexp.MustCompile(`^(Error|Fatal)f?$|^Fail(Now)?$`)
)

// Screen leaves the file's path to the caller. Comments are dropped, since some are commands to the toolchain.
func (r Rules) Screen(text string) adapter.Screened {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "answer.go", text, 0)
	if err != nil {
		return adapter.Screened{Refusal: fmt.Sprintf("it does not parse: %.200s", err)}
	}
	if refusal := r.refusal(file); refusal != "" {
		return adapter.Screened{Refusal: refusal}
	}
	var screened adapter.Screened
	file.Name.Name = r.Package + "_test"
	r.rename(file)
	file.Decls = slices.DeleteFunc(slices.Clone(file.Decls), func(declaration ast.Decl) bool {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || function.Recv != nil || !runnable.MatchString(function.Name.Name) {
			return false
		}
		name := function.Name.Name
		switch {
		case !strings.HasPrefix(name, "Test"):
			screened.Cut = append(screened.Cut, runs.Cut{Test: name, Reason: "it is no test"})
		case !asserts(function, map[ast.Node]bool{}):
			screened.Cut = append(screened.Cut, runs.Cut{Test: name, Reason: adapter.AssertsNothing})
		case r.Keep == nil || r.Keep(name):
			screened.File.Tests = append(screened.File.Tests, name)
			return false
		}
		return true
	})
	if len(screened.File.Tests) == 0 {
		return adapter.Screened{Refusal: adapter.HasNoTest}
	}
	r.dropUnusedImports(fset, file)
	var content bytes.Buffer
	if err = format.Node(&content, fset, file); err == nil {
		screened.File.Content, err = format.Source(content.Bytes())
	}
	if err != nil {
		return adapter.Screened{Refusal: fmt.Sprintf("it does not parse: %.200s", err)}
	}
	return screened
}

// declarationOf goes by the parser's own resolution, which needs no types and is exact for all but the keys of
// literals.
func declarationOf(name *ast.Ident) ast.Node {
	if name.Obj == nil {
		return nil
	}
	declaration, _ := name.Obj.Decl.(ast.Node)
	return declaration
}

func (r Rules) rename(file *ast.File) {
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok && name.Obj != nil && name.Obj == file.Scope.Lookup(name.Name) {
			name.Name += r.Suffix
		}
	}
}

// asserts reports whether a function, or a helper that it names, can fail its test.
func asserts(function ast.Node, seen map[ast.Node]bool) bool {
	seen[function] = true
	for node := range ast.Preorder(function) {
		switch node := node.(type) {
		case *ast.CallExpr:
			// An error's own Error method takes nothing.
			if method, ok := node.Fun.(*ast.SelectorExpr); ok && failing.MatchString(method.Sel.Name) &&
				(len(node.Args) > 0 || method.Sel.Name != "Error") && types.ExprString(method.X) != "fmt" {
				return true
			}
		case *ast.Ident:
			if helper, ok := declarationOf(node).(*ast.FuncDecl); ok && !seen[helper] && asserts(helper, seen) {
				return true
			}
		}
	}
	return false
}

func (r Rules) dropUnusedImports(fset *token.FileSet, file *ast.File) {
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && declarationOf(name) == nil {
				used[name.Name] = true
			}
		}
	}
	for _, spec := range slices.Clone(file.Imports) {
		if importPath, name := r.importOf(spec); !used[name] {
			astutil.DeleteNamedImport(fset, file, cmp.Or(spec.Name, &ast.Ident{}).Name, importPath)
		}
	}
}
