package api

import (
	"go/ast"
	"go/types"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// A graph is what refers to what, over a whole module. It errs towards too many edges.
type graph struct {
	nodes         map[string]*node
	methods       map[string][]*node // by name, for calls through the module's own interfaces
	own, imported map[string]bool    // packages
	lazy          map[string]bool    // functions that run once, to set variables up
	reached       map[string]string  // by function, where its arguments can come from
	leads         sync.Map           // what leadsTo has worked out, since every walk asks again
	calls, safe   sync.Map           // likewise for called and for planner.safe, by node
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
	g := &graph{
		nodes: map[string]*node{}, methods: map[string][]*node{}, own: map[string]bool{}, lazy: map[string]bool{},
		imported: map[string]bool{},
	}
	var inits []*node
	for _, p := range m.Packages {
		g.own[p.ImportPath] = true
		for _, imported := range p.Types.Imports() {
			g.imported[imported.Path()] = true
		}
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
		for _, assigned := range init.assigns {
			if n := g.nodes[key(assigned.variable)]; n != nil && n.pkg == init.pkg {
				n.syntax = append(n.syntax, init.syntax...)
				n.uses, n.calls = append(n.uses, init.uses...), append(n.calls, init.calls...)
			}
		}
	}
	for _, n := range g.nodes {
		n.findEffects()
		for _, function := range n.once {
			g.lazy[key(function)] = true
		}
	}
	return g
}

// reach returns start and the nodes that it refers to through nodes that follow allows, nearest first.
func (g *graph) reach(start types.Object, follow func(*node) bool) []*node {
	return g.walk(start, func(n *node) []types.Object { return n.uses }, follow)
}

// called is reach without the functions that are only passed on, as a router's handlers are.
func (g *graph) called(start types.Object) []*node {
	from := g.nodes[key(start)]
	known, ok := g.calls.Load(from)
	if !ok {
		known = slices.Clip(g.walk(start, func(n *node) []types.Object { return n.calls }, everything))
		g.calls.Store(from, known)
	}
	return known.([]*node)
}

func (g *graph) walk(start types.Object, edges func(*node) []types.Object, follow func(*node) bool) []*node {
	found := []*node{g.nodes[key(start)]}
	seen := map[*node]bool{found[0]: true}
	for i := 0; i < len(found); i++ {
		for _, used := range edges(found[i]) {
			for _, n := range g.leadsTo(used) {
				if n != nil && !seen[n] && follow(n) {
					seen[n] = true
					found = append(found, n)
				}
			}
		}
	}
	return found
}

// leadsTo returns the nodes that a use of an object may run. Some may be nil.
func (g *graph) leadsTo(used types.Object) []*node {
	if known, ok := g.leads.Load(used); ok {
		return known.([]*node)
	}
	next := []*node{g.nodes[key(used)]}
	if _, isFunction := used.(*types.Func); isFunction && next[0] == nil && g.own[used.Pkg().Path()] {
		next = g.methods[used.Name()]
	}
	next = slices.Concat(next, g.calledThroughInterfaces(used))
	g.leads.Store(used, next)
	return next
}

// calledThroughInterfaces returns the exported methods of a private type,
// which exist for other packages to call, as io.Copy calls Read.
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

// namesReached names the functions of a package that any of some functions can run.
func (g *graph) namesReached(p *source.Package, starts []*types.Func) []string {
	var names []string
	for _, start := range starts {
		for _, n := range g.reach(start, everything) {
			if function, ok := n.object.(*types.Func); ok && n.pkg == p {
				names = append(names, p.Qualify(source.Name(function)))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// writes reports whether a function or anything that it calls sets a field or an element.
func (g *graph) writes(function *types.Func) bool {
	return slices.ContainsFunc(g.called(function), func(n *node) bool { return n.writes })
}

// fields names the module's fields that a function or anything that it calls mentions.
func (g *graph) fields(function *types.Func) []string {
	var names []string
	for _, n := range g.called(function) {
		for syntax := range ast.Preorder(n.syntax[0]) {
			if name, ok := syntax.(*ast.Ident); ok {
				if field, ok := n.pkg.Info.Uses[name].(*types.Var); ok && field.IsField() && g.own[field.Pkg().Path()] {
					names = append(names, field.Name())
				}
			}
		}
	}
	return names
}

// isHeavy passes over variables, which are set up only once.
func (g *graph) isHeavy(function *types.Func) bool {
	return slices.ContainsFunc(g.called(function), func(n *node) bool {
		_, isFunction := n.object.(*types.Func)
		return isFunction && n.effects[heavy].Reason != ""
	})
}
