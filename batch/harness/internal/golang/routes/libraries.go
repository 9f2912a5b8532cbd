package routes

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

var (
	methodNames = strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE")
	// These take the methods as an argument or as part of the pattern, or allow any.
	otherNames = strings.Fields("ANY ALL HANDLE HANDLEFUNC HANDLER HANDLERFUNC METHOD METHODFUNC ADD MATCH TO MOUNT")
	// These give a router for all below a path.
	groupNames = strings.Fields("Group Route Party Path PathPrefix")
)

// A registration is a library's function that adds a route. Its texts come before its handler.
type registration struct {
	name      string // in capitals
	handlerAt int    // among the parameters
	variadic  bool   // all but the last of the handlers are middleware
}

// registrationOf is nil for any other function.
func (w *walker) registrationOf(callee types.Object) *registration {
	f, _ := callee.(*types.Func)
	if f == nil || w.own(f) != nil {
		return nil
	}
	name, signature := strings.ToUpper(f.Name()), f.Signature()
	if !slices.Contains(methodNames, name) && !slices.Contains(otherNames, name) ||
		signature.Recv() == nil && (f.Pkg().Path() != "net/http" || !strings.HasPrefix(name, "HANDLE")) {
		return nil
	}
	for i := range signature.Params().Len() {
		t, variadic := signature.Params().At(i).Type(), signature.Variadic() && i == signature.Params().Len()-1
		if list, isList := t.Underlying().(*types.Slice); isList {
			t = list.Elem()
		}
		if basic, _ := t.Underlying().(*types.Basic); basic != nil && basic.Kind() == types.String {
			continue
		}
		// With no text, only a route that has its path already takes a handler.
		if !isHandler(t) || i == 0 && !strings.HasSuffix(signature.Recv().Type().String(), ".Route") {
			return nil
		}
		return &registration{name, i, variadic}
	}
	return nil
}

// isHandler is true of an http.Handler, and of a function of a ResponseWriter or of a library's own context.
func isHandler(t types.Type) bool {
	if serve, _, _ := types.LookupFieldOrMethod(t, true, nil, "ServeHTTP"); serve != nil {
		return true
	}
	signature, _ := t.Underlying().(*types.Signature)
	if signature == nil || signature.Params().Len() == 0 {
		return false
	}
	first := types.Unalias(signature.Params().At(0).Type()).String()
	return first == "net/http.ResponseWriter" ||
		first != "context.Context" && (strings.HasSuffix(first, ".Context") || strings.HasSuffix(first, "Ctx"))
}

// register returns the route, which a library may go on to describe.
func (w *walker) register(f *function, call *ast.CallExpr, how *registration, on *router, args []value) *router {
	route, last := &router{parent: on}, how.handlerAt
	if how.variadic {
		last = len(args) - 1
	}
	if len(args) <= how.handlerAt {
		return route
	}
	delete(w.unfollowed, call)
	texts := textsOf(args[:how.handlerAt])
	if len(texts) > 0 {
		route.prefix, texts = texts[len(texts)-1], texts[:len(texts)-1]
	}
	// A pattern of package http may start with a method.
	if method, path, has := strings.Cut(route.prefix, " "); has && !strings.Contains(method, "/") {
		route.prefix, texts = strings.TrimSpace(path), []string{method}
	}
	if route.methods = methodsIn(texts); slices.Contains(methodNames, how.name) {
		route.methods = []string{how.name}
	}
	handler := args[last]
	if route.below = handler.router; route.below != nil && how.name == "MOUNT" {
		route.below.mount(on, route.prefix)
	} else if route.below != nil {
		route.below.mount(on, handler.stripped)
	}
	at := f.pkg.Position(call.Lparen)
	route.handler = &handler.handler
	route.handler.File, route.handler.Line = at.Filename, at.Line
	w.registered = append(w.registered, route)
	return route
}

// refine gives what another method of a router returns: a group, or the router itself.
func refine(name string, on *router, args []value) *router {
	texts := textsOf(args)
	switch {
	case slices.Contains(groupNames, name) && len(texts) > 0:
		return &router{parent: on, prefix: texts[0]}
	case name == "Methods" && on.handler != nil:
		on.methods = methodsIn(texts)
	case name == "Methods":
		return &router{parent: on, methods: methodsIn(texts)}
	}
	return on
}

func textsOf(values []value) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.texts...)
	}
	return texts
}

func methodsIn(texts []string) (methods []string) {
	for _, text := range texts {
		methods = append(methods, strings.Fields(strings.ReplaceAll(strings.ToUpper(text), ",", " "))...)
	}
	return methods
}
