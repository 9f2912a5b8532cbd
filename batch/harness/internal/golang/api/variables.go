package api

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

var variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)

// planVariables gives a column to each variable of the environment that the function reads by name, itself or through
// a helper of its package. A call that reads any other is dropped.
func (p *planner) planVariables() {
	const mostVariables = 6
	reads := func(used types.Object) bool { return key(used) == "os.Getenv" || key(used) == "os.LookupEnv" }
	var names []string
	for _, n := range p.graph.called(p.function) {
		if _, isFunction := n.object.(*types.Func); !isFunction || n.object.Pkg() != p.function.Pkg() {
			continue
		}
		for syntax := range ast.Preorder(n.syntax[0]) {
			call, _ := syntax.(*ast.CallExpr)
			if call == nil || len(call.Args) == 0 {
				continue
			}
			callee, name := n.pkg.Info.Uses[nameOf(call.Fun)], n.pkg.Info.Types[call.Args[0]].Value
			if !isPackageLevel(callee) || name == nil || name.Kind() != constant.String {
				continue
			}
			helper := p.graph.nodes[key(callee)]
			if text := constant.StringVal(name); variableName.MatchString(text) && !slices.Contains(names, text) &&
				(reads(callee) || helper != nil && helper.pkg == n.pkg && slices.ContainsFunc(helper.uses, reads)) {
				names = append(names, text)
			}
		}
	}
	for i := 0; i < len(names) && len(names) <= mostVariables; i++ {
		column := p.basicColumn(identifier("env "+strings.ToLower(names[i])), types.String)
		p.Variables = append(p.Variables, callplan.Variable{Name: names[i], Column: *column.Column})
	}
}
