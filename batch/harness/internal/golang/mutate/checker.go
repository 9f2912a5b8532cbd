package mutate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// A checker decides whether an edit would compile. It type-checks only the
// edited function, which takes a fraction of a millisecond where the package would take many.
type checker struct {
	pkg     *source.Package
	file    *source.File
	imports map[*types.PkgName][]int // the offsets at which the file uses each
}

func newChecker(p *source.Package, file *source.File) *checker {
	c := &checker{pkg: p, file: file, imports: map[*types.PkgName][]int{}}
	for node := range ast.Preorder(file.Syntax) {
		if identifier, ok := node.(*ast.Ident); ok {
			if name, ok := p.Info.Uses[identifier].(*types.PkgName); ok {
				c.imports[name] = append(c.imports[name], c.offset(identifier.Pos()))
			}
		}
	}
	return c
}

func (c *checker) offset(pos token.Pos) int { return int(pos - c.file.Syntax.FileStart) }

func (c *checker) compiles(function *ast.FuncDecl, e edit) bool {
	if function == nil || function.Body == nil || e.start < c.offset(function.Body.Lbrace) {
		return true // never switched on, so never counted as killed
	}
	if e.operator == opNegate || e.operator == opBoundary || e.operator == opLogic {
		return true // these change no type and remove no name
	}
	if !e.kept && c.dropsAnImport(e) {
		return false
	}
	return c.checks(function, e)
}

// checks type-checks the edited function as a literal in its file's scope.
func (c *checker) checks(function *ast.FuncDecl, e edit) bool {
	text := func(from, to token.Pos) string { return string(c.file.Content[c.offset(from):c.offset(to)]) }
	literal := "func" + text(function.Type.Params.Pos(), c.file.Syntax.FileStart+token.Pos(e.start)) + e.text +
		text(c.file.Syntax.FileStart+token.Pos(e.end), function.Body.End())
	scope := c.file.Syntax.Name.Pos()
	signature := c.pkg.Info.Defs[function.Name].(*types.Func).Signature()
	switch {
	case signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0:
		scope = function.Body.Lbrace // only there can its type parameters be named
	case function.Recv != nil:
		literal = "func" + text(function.Recv.Pos(), function.Recv.End()) + " { _ = " + literal + " }"
	}
	parsed, err := parser.ParseExprFrom(c.pkg.Fset, "", literal, parser.SkipObjectResolution)
	return err == nil && types.CheckExpr(c.pkg.Fset, c.pkg.Types, scope, parsed, nil) == nil
}

// dropsAnImport reports whether an edit removes the file's last use of an import.
func (c *checker) dropsAnImport(e edit) bool {
	for _, uses := range c.imports {
		if uses[0] >= e.start && uses[len(uses)-1] < e.end {
			return true
		}
	}
	return false
}
