// Package routes lists a module's HTTP routes and gRPC methods from its source.
//
// It follows the code that registers them, in order, and keeps track of only two kinds of value: texts and routers.
// A router is known by the names and signatures of its methods, which nearly all libraries share, and not by its package.
package routes

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// unknown stands for a part of a path that is decided at run time.
const unknown = "…"

type function struct {
	pkg       *source.Package
	syntax    *ast.FuncDecl
	callers   []*function
	registers bool // itself, or through a function that it calls
}

// A router is a mux, a group of one, or a route that is still being described.
type router struct {
	parent  *router
	prefix  string
	methods []string
	handler *runs.Route // with only its place and its handler
	below   *router     // what the handler passes requests on to, if that is a router
}

// List gives the routes in the order of their paths, and the places that register some whose paths are not known.
func List(m *source.Module) (routes []runs.Route, unlisted []runs.Exclusion) {
	w := &walker{
		functions: map[string]*function{}, values: map[types.Object]value{},
		active: map[*ast.BlockStmt]bool{}, unfollowed: map[*ast.CallExpr]*function{},
	}
	all := w.index(m)
	w.enterAll(all)
	routes, unlisted = w.grpcMethods(m, all)
	leaveOut := func(file string, line int, reason string) {
		unlisted = append(unlisted, runs.Exclusion{Symbol: fmt.Sprintf("the routes of %s:%d", file, line), Reason: reason})
	}
	for call, f := range w.unfollowed {
		at := f.pkg.Position(call.Lparen)
		leaveOut(at.Filename, at.Line, "the code that registers them could not be followed")
	}
	for _, r := range w.registered {
		if r.below != nil && slices.ContainsFunc(w.registered, func(other *router) bool { return other.within(r.below) }) {
			continue // those are its routes
		}
		route, path := *r.handler, strings.ReplaceAll(r.path(), "//", "/")
		if strings.Trim(path, "/"+unknown) == "" && strings.Contains(path, unknown) {
			leaveOut(route.File, route.Line, "their paths are decided at run time")
			continue
		} else if !strings.ContainsAny(path, "/"+unknown) { // a name, as of a job or a command
			continue
		}
		for _, route.Method = range r.allowed() {
			route.Path = path
			routes = append(routes, route)
		}
	}
	slices.SortFunc(routes, func(a, b runs.Route) int {
		return cmp.Or(compare(a, b), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	routes = slices.CompactFunc(routes, func(a, b runs.Route) bool { return compare(a, b) == 0 })
	same := map[string]int{}
	for i := range routes {
		symbol := routes[i].Method + " " + routes[i].Path
		if same[symbol]++; same[symbol] > 1 {
			symbol += fmt.Sprint(" #", same[symbol])
		}
		routes[i].Symbol = symbol
	}
	slices.SortFunc(unlisted, func(a, b runs.Exclusion) int { return strings.Compare(a.Symbol+a.Reason, b.Symbol+b.Reason) })
	return routes, slices.Compact(unlisted)
}

// compare is zero for a route that is registered in two places.
func compare(a, b runs.Route) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Method, b.Method),
		strings.Compare(a.HandlerFile, b.HandlerFile), a.First-b.First)
}

// enterAll goes from the outside in. It comes back for a function that its callers only mention, as a command's.
func (w *walker) enterAll(all []*function) {
	entered := func(f *function) bool { _, was := w.active[f.syntax.Body]; return was }
	for progress := true; progress && w.entries <= mostEntries; {
		progress = false
		for _, f := range all {
			if f.registers && !entered(f) && !slices.ContainsFunc(f.callers, func(c *function) bool { return c != f && !entered(c) }) {
				w.enter(f, nil)
				progress = true
			}
		}
	}
}

// index finds the functions that lead to a registration.
func (w *walker) index(m *source.Module) (all []*function) {
	for _, p := range m.Packages {
		for _, file := range p.Files {
			for _, declaration := range file.Syntax.Decls {
				if syntax, ok := declaration.(*ast.FuncDecl); ok && syntax.Body != nil {
					all = append(all, &function{pkg: p, syntax: syntax})
					w.functions[p.Info.Defs[syntax.Name].(*types.Func).FullName()] = all[len(all)-1]
				}
			}
		}
	}
	var queue []*function
	for _, f := range all {
		for node := range ast.Preorder(f.syntax.Body) {
			name, _ := node.(*ast.Ident)
			if callee := w.own(f.pkg.Info.Uses[name]); callee != nil {
				callee.callers = append(callee.callers, f)
			} else if call, ok := node.(*ast.CallExpr); ok && w.registrationOf(typeutil.Callee(f.pkg.Info, call)) != nil {
				queue, w.unfollowed[call] = append(queue, f), f
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if f := queue[0]; !f.registers {
			f.registers, queue = true, append(queue, f.callers...)
		}
	}
	return all
}

// own is nil for all but the module's functions. Another package's are different objects, so this goes by name.
func (w *walker) own(object types.Object) *function {
	if f, ok := object.(*types.Func); ok {
		return w.functions[f.Origin().FullName()]
	}
	return nil
}

func (r *router) within(outer *router) bool {
	return r != nil && (r == outer || r.parent.within(outer))
}

// mount keeps a router where it was first mounted, and so also from lying within itself.
func (r *router) mount(on *router, prefix string) {
	if r.parent == nil && !on.within(r) {
		r.parent, r.prefix = on, prefix+r.prefix
	}
}

func (r *router) path() string {
	if r.parent == nil {
		return r.prefix
	}
	if r.handler != nil {
		return cmp.Or(r.parent.path()+r.prefix, "/")
	}
	return r.parent.path() + r.prefix
}

func (r *router) allowed() []string {
	for ; r != nil; r = r.parent {
		if len(r.methods) > 0 {
			return r.methods
		}
	}
	return []string{runs.AnyMethod}
}
