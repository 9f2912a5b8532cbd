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

// unfair knows what Go's callers take for granted. What it says of numbers does not hold for one that comes from outside.
func (g *graph) unfair(f *Function) func(search.Crash) string {
	reach, params, function := f.Reach, f.Params, f.Object
	return func(crash search.Crash) string {
		isNegative := func(i int) bool { return params[i].Kind == value.Int && crash.Args[i].Float() < 0 }
		if strings.Contains(crash.Message, "nil pointer") && getsNilError(function, params, crash.Args) {
			return "It is given nil for an error, and its callers have one at hand."
		} else if reach != runs.ReachPublic || !outOfRange.MatchString(crash.Message) {
			return ""
		} else if strings.Contains(crash.Message, "index out of range") && g.takesIndex(function) {
			return "It takes an index, which its caller must keep in range."
		}
		for i := range params {
			if isNegative(i) && !strings.Contains(crash.Message, "index out of range") {
				return "It takes a negative number for a size or a position."
			} else if params[i].Kind == value.List && len(crash.Args[i].Items) == 0 && g.takesTable(function, params[i].Name) {
				return "It takes an empty list where the repository's own code passes a fixed table."
			}
		}
		return ""
	}
}

// getsNilError goes by the column that holds an error's text, which is empty for nil.
func getsNilError(function *types.Func, columns []*value.Type, args []value.Value) bool {
	for param := range function.Signature().Params().Variables() {
		i := slices.IndexFunc(columns, func(column *value.Type) bool { return column.Name == param.Name() })
		if isError(param.Type()) && i >= 0 && args[i].Text == "" {
			return true
		}
	}
	return false
}

// takesTable reports whether the module calls a function, and always with a package's variable for one parameter.
func (g *graph) takesTable(function *types.Func, param string) (always bool) {
	at := slices.IndexFunc(slices.Collect(function.Signature().Params().Variables()), func(v *types.Var) bool { return v.Name() == param })
	for _, n := range g.nodes {
		for syntax := range ast.Preorder(n.syntax[0]) {
			if call, is := syntax.(*ast.CallExpr); is && 0 <= at && at < len(call.Args) && callee(n.pkg.Info, call) == key(function) {
				name, _ := call.Args[at].(*ast.Ident)
				if always = isPackageLevel(n.pkg.Info.Uses[name]); !always {
					return false
				}
			}
		}
	}
	return always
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
