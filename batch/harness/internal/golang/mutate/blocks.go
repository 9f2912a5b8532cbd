package mutate

import (
	"fmt"
	"go/ast"
	"go/token"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// blocks counts a step wherever control can branch or loop, and marks the blocks as `go test -cover` divides them.
func (f *finder) blocks(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.CaseClause:
		f.list(s, s.Colon+1, s.Body)
	case *ast.CommClause:
		f.list(s, s.Colon+1, s.Body)
	case *ast.BranchStmt:
		if s.Tok == token.GOTO {
			f.mark(s, s.Pos(), "Step", nil)
		}
	case *ast.IfStmt:
		if outer, _ := f.parent().(*ast.IfStmt); outer != nil && outer.Else == s {
			elseIf := f.add(s)
			elseIf.block = []ast.Stmt{s}
			elseIf.wrap(fmt.Sprintf("{ %s.Mark(%d); ", hooksName, elseIf.id), " }")
		}
	case *ast.BlockStmt:
		switch f.parent().(type) {
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		default:
			f.list(s, s.Lbrace+1, s.List)
		}
	}
}

// list marks the blocks of the statements that owner holds from start on.
func (f *finder) list(owner ast.Stmt, start token.Pos, statements []ast.Stmt) {
	end := blockLength(statements)
	_, isEntry := f.parent().(*ast.FuncDecl)
	first := f.mark(owner, start, "Step", statements[:end])
	first.isEntry, first.branch = isEntry, f.branchOf(owner)
	for statements = statements[end:]; len(statements) > 0; statements = statements[end:] {
		end = blockLength(statements)
		f.mark(owner, afterLabel(statements[0]), "Mark", statements[:end])
	}
}

func (f *finder) mark(owner ast.Stmt, at token.Pos, hook string, block []ast.Stmt) *site {
	s := f.add(owner)
	s.start, s.end, s.block = f.offset(at), f.offset(at), block
	s.replace(s.start, s.start, fmt.Sprintf("%s.%s(%d);", hooksName, hook, s.id))
	return s
}

// afterLabel is where a goto arrives. A label that break or continue may name has to stay on its statement.
func afterLabel(statement ast.Stmt) token.Pos {
	if labeled, _ := statement.(*ast.LabeledStmt); labeled != nil {
		switch labeled.Stmt.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.LabeledStmt:
		default:
			return labeled.Colon + 1
		}
	}
	return statement.Pos()
}

// blockLength returns how many of the statements always run together with the first.
func blockLength(statements []ast.Stmt) int {
	for i, statement := range statements {
		if _, isLabeled := statement.(*ast.LabeledStmt); isLabeled && i > 0 {
			return i
		}
		if ownEnd(statement) != statement.End() || leaves(statement) {
			return i + 1
		}
	}
	return len(statements)
}

func leaves(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.BranchStmt, *ast.ReturnStmt:
		return true
	case *ast.ExprStmt:
		if call, _ := s.X.(*ast.CallExpr); call != nil {
			name, _ := call.Fun.(*ast.Ident)
			return name != nil && name.Name == "panic"
		}
	}
	return false
}

// ownEnd is where the first block within a statement begins, or else where the statement ends.
func ownEnd(statement ast.Stmt) token.Pos {
	for node := range ast.Preorder(statement) {
		if inner, _ := node.(*ast.BlockStmt); inner != nil {
			return inner.Lbrace
		}
	}
	return statement.End()
}

func (s *site) asBlock(p *source.Package) adapter.Block {
	return adapter.Block{
		File: s.file.Path, Switch: s.id, Statements: len(s.block),
		First: p.Position(s.block[0].Pos()).Line, Last: p.Position(ownEnd(s.block[len(s.block)-1])).Line,
	}
}
