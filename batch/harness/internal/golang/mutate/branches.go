package mutate

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// branchOf says under which condition the statements of an if, an else or a case run. It is nil for any others.
func (f *finder) branchOf(owner ast.Stmt) *adapter.Branch {
	line := func(node ast.Node) int { return f.pkg.Position(node.Pos()).Line }
	b := &adapter.Branch{File: f.file.Path, Holds: true, Line: line(owner), Last: f.pkg.Position(owner.End()).Line}
	b.First = b.Line + 1
	if choice, is := f.parent().(*ast.IfStmt); is {
		b.Condition, b.Holds, b.Line = types.ExprString(choice.Cond), choice.Body == owner, line(choice.Cond)
		return b
	}
	clause, _ := owner.(*ast.CaseClause)
	if clause == nil || len(clause.List) == 0 {
		return nil
	}
	var alternatives []string
	for _, e := range clause.List {
		switch choice := f.stack[len(f.stack)-2].(type) {
		case *ast.SwitchStmt:
			if alternatives = append(alternatives, types.ExprString(e)); choice.Tag != nil {
				alternatives[len(alternatives)-1] = types.ExprString(choice.Tag) + " == " + types.ExprString(e)
			}
		default:
			return nil
		}
	}
	b.Condition = strings.Join(alternatives, " || ")
	return b
}
