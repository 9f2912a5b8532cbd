package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// guarded gives each guard to the innermost statement, or right side of && or ||, that a call can be put before.
func guarded(p *source.Package, file *source.File, guards api.Guards) map[ast.Node][]string {
	before := map[ast.Node][]string{}
	ast.PreorderStack(file.Syntax, nil, func(node ast.Node, stack []ast.Node) bool {
		hook := guards.Before[node.Pos()]
		if _, isExpression := node.(ast.Expr); !isExpression || hook == "" {
			return true
		}
		for _, parent := range slices.Backward(stack) {
			statement, isStatement := node.(ast.Stmt)
			logic, _ := parent.(*ast.BinaryExpr)
			if isStatement && inList(statement, parent) ||
				logic != nil && logic.Y == node && (logic.Op == token.LAND || logic.Op == token.LOR) &&
					p.Info.Types[logic].Value == nil {
				if !slices.Contains(before[node], hook) {
					before[node] = append(before[node], hook)
				}
				break
			}
			node = parent
		}
		return true
	})
	return before
}

func (f *finder) guard(node ast.Node) {
	for _, hook := range f.before[node] {
		s := f.unnumbered(node)
		if _, isExpression := node.(ast.Expr); isExpression {
			s.wrap("("+hooksName+"."+hook+" == (0 == 0) && (", "))")
		} else {
			s.end = s.start
			s.replace(s.start, s.start, hooksName+"."+hook+";")
		}
	}
}

func (f *finder) standIn(function *ast.SelectorExpr) {
	if hook := f.guards.StandIns[function.Sel.Pos()]; hook != "" {
		f.unnumbered(function).wrap(hooksName+"."+hook+"(", ")")
	}
}

// conversion watches a float that becomes an integer, since processors differ on one that does not fit.
func (f *finder) conversion(call *ast.CallExpr) {
	if target := f.pkg.Info.Types[call.Fun]; target.IsType() && len(call.Args) == 1 {
		to, _ := target.Type.Underlying().(*types.Basic)
		from, _ := f.pkg.Info.TypeOf(call.Args[0]).Underlying().(*types.Basic)
		if to != nil && from != nil && to.Info()&types.IsInteger != 0 && from.Info()&types.IsFloat != 0 {
			hook := map[bool]string{true: "Unsigned", false: "Signed"}[to.Info()&types.IsUnsigned != 0]
			f.unnumbered(call.Args[0]).wrap(fmt.Sprintf("%s.%s(%d, ", hooksName, hook, 8*f.pkg.Module.Sizes.Sizeof(to)), ")")
		}
	}
}
