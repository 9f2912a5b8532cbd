package source

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
)

// Structure is a digest of all in the package that decides what can call what. A call graph follows types and
// the flow of values, so this leaves out comments, layout, the values of literals, and which way a comparison goes.
func (p *Package) Structure() string {
	sum := sha256.New()
	for _, file := range p.Files {
		fmt.Fprintln(sum, file.Path, file.Syntax.GoVersion)
		values := map[int]bool{}
		for node := range ast.Preorder(file.Syntax) {
			switch node := node.(type) {
			case *ast.BasicLit:
				_, isValue := p.Info.Types[node] // an import's path and a field's tag are not
				values[p.Position(node.Pos()).Offset] = isValue
			case *ast.ArrayType, *ast.CompositeLit: // here a value may be part of a type
				fmt.Fprintln(sum, p.Info.TypeOf(node.(ast.Expr)))
			}
		}
		var tokens scanner.Scanner
		positions := token.NewFileSet().AddFile(file.Path, -1, len(file.Content))
		tokens.Init(positions, file.Content, nil, 0)
		for at, kind, text := tokens.Scan(); kind != token.EOF; at, kind, text = tokens.Scan() {
			if kind.Precedence() == token.EQL.Precedence() {
				kind = token.EQL
			} else if kind == token.SEMICOLON || values[positions.Offset(at)] {
				text = ""
			}
			fmt.Fprintln(sum, kind, text)
		}
	}
	return fmt.Sprintf("%s %x", p.ImportPath, sum.Sum(nil))
}
