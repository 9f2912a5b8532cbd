package api

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

var outOfRange = regexp.MustCompile(`out of range|negative`)

// unfair knows what Go's callers take for granted. It does not hold for a number that comes from outside.
func (g *graph) unfair(f *Function) func(search.Crash) string {
	reach, params, indexes := f.Reach, f.Params, g.takesIndex(f.Object)
	return func(crash search.Crash) string {
		isNegative := func(i int) bool { return params[i].Kind == value.Int && crash.Args[i].Float() < 0 }
		if reach != runs.ReachPublic || !outOfRange.MatchString(crash.Message) {
			return ""
		} else if indexes && strings.Contains(crash.Message, "index out of range") {
			return "It takes an index, which its caller must keep in range."
		}
		for i := range params {
			if isNegative(i) && !strings.Contains(crash.Message, "index out of range") {
				return "It takes a negative number for a size or a position."
			}
		}
		return ""
	}
}

// takesIndex reports whether a parameter is itself an index into the receiver or into another parameter, as those of Less are.
func (g *graph) takesIndex(function *types.Func) bool {
	n, signature := g.nodes[key(function)], function.Signature()
	isParam := func(object types.Object) bool {
		variable, _ := object.(*types.Var)
		return variable != nil && (variable == signature.Recv() || slices.Contains(slices.Collect(signature.Params().Variables()), variable))
	}
	for syntax := range ast.Preorder(n.syntax[0]) {
		if element, is := syntax.(*ast.IndexExpr); is && isParam(rootOf(n.pkg.Info, element.X)) {
			_, isMap := n.pkg.Info.TypeOf(element.X).Underlying().(*types.Map)
			if index, isName := element.Index.(*ast.Ident); isName && !isMap && isParam(n.pkg.Info.Uses[index]) {
				return true
			}
		}
	}
	return false
}
