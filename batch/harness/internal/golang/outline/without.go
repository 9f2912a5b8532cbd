package outline

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

// Without returns a file without the imports and other declarations that lie on some lines, or nil if none does.
func Without(content []byte, lines []int) []byte {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "", content, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var cut []byte
	blank := func(node ast.Node) {
		from, to := fset.PositionFor(node.Pos(), false), fset.PositionFor(node.End(), false)
		if slices.ContainsFunc(lines, func(line int) bool { return from.Line <= line && line <= to.Line }) {
			if cut == nil {
				cut = slices.Clone(content)
			}
			copy(cut[from.Offset:], bytes.Repeat([]byte(" "), to.Offset-from.Offset))
		}
	}
	for _, declaration := range syntax.Decls {
		if group, ok := declaration.(*ast.GenDecl); ok && group.Lparen.IsValid() && group.Tok != token.CONST {
			for _, spec := range group.Specs {
				blank(spec)
			}
		} else {
			blank(declaration)
		}
	}
	return cut
}
