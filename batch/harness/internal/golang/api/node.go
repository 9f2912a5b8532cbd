package api

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// A node is a function or a package-level variable or constant of the module.
type node struct {
	pkg    *source.Package
	object types.Object
	syntax []ast.Node // for a variable, its declaration and the init functions that set it
	uses   []types.Object
	// calls is uses without the functions that are only passed on as values.
	calls   []types.Object
	once    []types.Object // functions given to sync.Once
	assigns []assignment
	writes  bool // to a field or an element of something that is not the package's
	effects map[*effect]runs.Obstacle
}

// An assignment changes a package-level variable.
type assignment struct {
	variable types.Object
	at       token.Pos
}

func newNode(p *source.Package, object types.Object, syntax ast.Node) *node {
	n := &node{pkg: p, object: object, syntax: []ast.Node{syntax}}
	_, isFunction := object.(*types.Func)
	called := map[*ast.Ident]bool{}
	ast.PreorderStack(syntax, nil, func(syntax ast.Node, stack []ast.Node) bool {
		if call, ok := syntax.(*ast.CallExpr); ok {
			called[nameOf(call.Fun)] = true
		}
		if name, ok := syntax.(*ast.Ident); ok && isPackageLevel(p.Info.Uses[name]) {
			used := p.Info.Uses[name]
			_, usesFunction := used.(*types.Func)
			if n.uses = append(n.uses, used); called[name] || !usesFunction || !isFunction {
				n.calls = append(n.calls, used)
			}
			if usesFunction && runsOnce(p.Info, stack) {
				n.once = append(n.once, used)
			}
		}
		for _, target := range assigned(p.Info, syntax) {
			variable := rootVariable(p.Info, target)
			if _, isName := target.(*ast.Ident); variable == nil {
				n.writes = n.writes || !isName
			} else if !runsOnce(p.Info, stack) {
				n.assigns = append(n.assigns, assignment{variable, target.Pos()})
			}
		}
		return true
	})
	return n
}

func (n *node) findEffects() {
	n.effects = map[*effect]runs.Obstacle{}
	for _, used := range slices.Backward(n.uses) {
		for _, e := range append(effects, heavy, hashing) {
			if found := e.through(used); found.Reason != "" {
				n.effects[e] = found
			}
		}
	}
}

// sharedWrite matches the functions and methods that change a variable which goroutines share.
var sharedWrite = regexp.MustCompile(`^(sync/atomic\.(\w+\.)?|sync\.Map\.)(Store|Add|And|Or|Swap|CompareAnd|LoadOr|LoadAnd|Delete|Clear)`)

func assigned(info *types.Info, syntax ast.Node) []ast.Expr {
	switch syntax := syntax.(type) {
	case *ast.AssignStmt:
		if syntax.Tok != token.DEFINE {
			return syntax.Lhs
		}
	case *ast.IncDecStmt:
		return []ast.Expr{syntax.X}
	case *ast.CallExpr:
		name, ok := syntax.Fun.(*ast.Ident)
		if ok && len(syntax.Args) > 0 && slices.Contains([]string{"copy", "delete", "clear"}, name.Name) {
			return syntax.Args[:1]
		}
		if method, is := syntax.Fun.(*ast.SelectorExpr); is && sharedWrite.MatchString(callee(info, syntax)) {
			if info.Uses[method.Sel].(*types.Func).Signature().Recv() != nil {
				return []ast.Expr{method.X}
			}
			return syntax.Args[:1]
		}
	}
	return nil
}

// rootVariable returns the package-level variable that an assignment to target changes, or nil.
func rootVariable(info *types.Info, target ast.Expr) types.Object {
	switch target := target.(type) {
	case *ast.Ident:
		if variable, ok := info.Uses[target].(*types.Var); ok && isPackageLevel(variable) {
			return variable
		}
	case *ast.SelectorExpr:
		if variable := rootVariable(info, target.Sel); variable != nil {
			return variable
		}
		return rootVariable(info, target.X)
	case *ast.IndexExpr:
		return rootVariable(info, target.X)
	case *ast.SliceExpr:
		return rootVariable(info, target.X)
	case *ast.UnaryExpr:
		return rootVariable(info, target.X)
	case *ast.StarExpr:
		return rootVariable(info, target.X)
	case *ast.ParenExpr:
		return rootVariable(info, target.X)
	}
	return nil
}

// runsOnce reports whether code is lazy initialisation, which no caller can observe.
func runsOnce(info *types.Info, stack []ast.Node) bool {
	return slices.ContainsFunc(stack, func(syntax ast.Node) bool { return callee(info, syntax) == "sync.Once.Do" })
}

// callee returns the key of the function that syntax calls, or the name of a built-in, or nothing.
func callee(info *types.Info, syntax ast.Node) string {
	call, ok := syntax.(*ast.CallExpr)
	if !ok {
		return ""
	}
	switch object := info.Uses[nameOf(call.Fun)]; {
	case object == nil:
		return ""
	case object.Pkg() == nil:
		return object.Name()
	default:
		return key(object)
	}
}

// nameOf returns the last name in f, p.f or f[T], or nil.
func nameOf(function ast.Expr) *ast.Ident {
	switch function := ast.Unparen(function).(type) {
	case *ast.Ident:
		return function
	case *ast.SelectorExpr:
		return function.Sel
	case *ast.IndexExpr:
		return nameOf(function.X)
	case *ast.IndexListExpr:
		return nameOf(function.X)
	}
	return nil
}
