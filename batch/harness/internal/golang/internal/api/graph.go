package api

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
)

// A node is a function or a package-level variable or constant of the module.
type node struct {
	pkg     *source.Package
	object  types.Object
	syntax  []ast.Node // for a variable, its declaration and the init functions that set it
	uses    []types.Object
	assigns []types.Object // package-level variables
}

// A graph is what refers to what, over a whole module. It errs towards too many edges.
type graph struct {
	nodes   map[string]*node
	methods map[string][]*node // by name, for calls through the module's own interfaces
	own     map[string]bool
}

// Objects from source and from export data are different values, so nodes go by name.
func key(object types.Object) string {
	if function, ok := object.(*types.Func); ok {
		return object.Pkg().Path() + "." + source.Name(function.Origin())
	}
	return object.Pkg().Path() + "." + object.Name()
}

func isPackageLevel(object types.Object) bool {
	if object == nil || object.Pkg() == nil {
		return false
	}
	_, isFunction := object.(*types.Func)
	return isFunction || object.Parent() == object.Pkg().Scope()
}

func newGraph(m *source.Module) *graph {
	g := &graph{nodes: map[string]*node{}, methods: map[string][]*node{}, own: map[string]bool{}}
	var inits []*node
	for _, p := range m.Packages {
		g.own[p.ImportPath] = true
		for _, file := range p.Files {
			ast.Inspect(file.Syntax, func(syntax ast.Node) bool {
				switch syntax := syntax.(type) {
				case *ast.FuncDecl:
					n := newNode(p, p.Info.Defs[syntax.Name], syntax)
					if syntax.Recv != nil {
						g.methods[syntax.Name.Name] = append(g.methods[syntax.Name.Name], n)
					} else if syntax.Name.Name == "init" {
						inits = append(inits, n)
					}
					g.nodes[key(n.object)] = n
					return false
				case *ast.ValueSpec:
					for _, name := range syntax.Names {
						g.nodes[key(p.Info.Defs[name])] = newNode(p, p.Info.Defs[name], syntax)
					}
					return false
				}
				return true
			})
		}
	}
	for _, init := range inits {
		for _, variable := range init.assigns {
			if n := g.nodes[key(variable)]; n != nil && n.pkg == init.pkg {
				n.syntax, n.uses = append(n.syntax, init.syntax...), append(n.uses, init.uses...)
			}
		}
	}
	return g
}

func newNode(p *source.Package, object types.Object, syntax ast.Node) *node {
	n := &node{pkg: p, object: object, syntax: []ast.Node{syntax}}
	ast.PreorderStack(syntax, nil, func(syntax ast.Node, stack []ast.Node) bool {
		var targets []ast.Expr
		switch syntax := syntax.(type) {
		case *ast.Ident:
			if used := p.Info.Uses[syntax]; isPackageLevel(used) {
				n.uses = append(n.uses, used)
			}
		case *ast.AssignStmt:
			if syntax.Tok != token.DEFINE {
				targets = syntax.Lhs
			}
		case *ast.IncDecStmt:
			targets = []ast.Expr{syntax.X}
		case *ast.CallExpr:
			if name, ok := syntax.Fun.(*ast.Ident); ok && len(syntax.Args) > 0 && slices.Contains([]string{"copy", "delete", "clear"}, name.Name) {
				targets = syntax.Args[:1]
			}
		}
		for _, target := range targets {
			if variable := rootVariable(p.Info, target); variable != nil && !runsOnce(p.Info, stack) {
				n.assigns = append(n.assigns, variable)
			}
		}
		return true
	})
	return n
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
	name, _ := ast.Unparen(call.Fun).(*ast.Ident)
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		name = selector.Sel
	}
	switch object := info.Uses[name]; {
	case object == nil:
		return ""
	case object.Pkg() == nil:
		return object.Name()
	default:
		return key(object)
	}
}

// reach returns start and the nodes that it leads to through nodes that follow allows, nearest first.
func (g *graph) reach(start types.Object, follow func(*node) bool) []*node {
	found := []*node{g.nodes[key(start)]}
	seen := map[*node]bool{found[0]: true}
	for i := 0; i < len(found); i++ {
		for _, used := range found[i].uses {
			next := []*node{g.nodes[key(used)]}
			if _, isFunction := used.(*types.Func); isFunction && next[0] == nil && g.own[used.Pkg().Path()] {
				next = g.methods[used.Name()]
			}
			next = append(next, g.calledThroughInterfaces(used)...)
			for _, n := range next {
				if n != nil && !seen[n] && follow(n) {
					seen[n] = true
					found = append(found, n)
				}
			}
		}
	}
	return found
}

// calledThroughInterfaces returns the exported methods of a private type, which exist for other packages to call, as io.Copy calls Read.
func (g *graph) calledThroughInterfaces(used types.Object) []*node {
	var methods []*node
	if _, isType := used.(*types.TypeName); isType && !used.Exported() {
		if named, ok := types.Unalias(used.Type()).(*types.Named); ok {
			for method := range named.Methods() {
				if method.Exported() && method.Pkg() != nil {
					methods = append(methods, g.nodes[key(method)])
				}
			}
		}
	}
	return methods
}

func everything(*node) bool { return true }

// helpers names the private functions of its own package that a function reaches.
func (g *graph) helpers(function *types.Func) []string {
	var names []string
	private := func(n *node) bool { return n.object.Pkg() == function.Pkg() && !n.object.Exported() }
	for _, n := range g.reach(function, private)[1:] {
		if helper, ok := n.object.(*types.Func); ok {
			names = append(names, n.pkg.Qualify(source.Name(helper)))
		}
	}
	slices.Sort(names)
	return names
}
