package routes

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// Functions that each call the next twice would otherwise be entered without end, and texts doubled.
const mostEntries, longestText = 20_000, 1000

// A value is what is known of an expression.
type value struct {
	texts    []string // a text, or a list of them
	router   *router
	stripped string     // what a handler takes off the path before its router sees it
	handler  runs.Route // the module's code that serves
	wrapped  bool       // that code was passed through middleware
	function *function  // of a function value, or that in which a literal stands
	literal  *ast.FuncLit
}

type walker struct {
	functions  map[string]*function // by full name
	values     map[types.Object]value
	registered []*router
	active     map[*ast.BlockStmt]bool     // the bodies that were entered, and whether that is still under way
	unfollowed map[*ast.CallExpr]*function // the registrations that have not been come to
	entries    int
}

func (w *walker) enter(f *function, args []value) value {
	return w.follow(f, f.syntax.Type, f.syntax.Body, args)
}

// follow goes through a function with some arguments, and gives the first router that it returns.
func (w *walker) follow(f *function, signature *ast.FuncType, body *ast.BlockStmt, args []value) (result value) {
	if w.entries++; w.active[body] || w.entries > mostEntries {
		return value{}
	}
	w.active[body] = true
	defer func() { w.active[body] = false }()
	var names []*ast.Ident
	for _, field := range signature.Params.List {
		names = append(names, field.Names...)
	}
	for i, name := range names {
		if delete(w.values, f.pkg.Info.Defs[name]); i < len(args) {
			w.values[f.pkg.Info.Defs[name]] = args[i]
		}
	}
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, right := range node.Rhs {
				if v := w.evaluate(f, right); node.Tok != token.ADD_ASSIGN {
					w.assign(f, node.Lhs[i], v)
				}
			}
		case *ast.ValueSpec:
			for i, right := range node.Values {
				w.assign(f, node.Names[i], w.evaluate(f, right))
			}
		case *ast.ReturnStmt:
			for _, returned := range node.Results {
				if v := w.evaluate(f, returned); result.router == nil {
					result = v
				}
			}
		case ast.Expr:
			w.evaluate(f, node)
		default:
			return true
		}
		return false
	})
	return result
}

func objectOf(f *function, e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return f.pkg.Info.ObjectOf(e)
	case *ast.SelectorExpr:
		return f.pkg.Info.ObjectOf(e.Sel)
	}
	return nil
}

func (w *walker) assign(f *function, to ast.Expr, v value) {
	if object := objectOf(f, to); object != nil {
		w.values[object] = v
	}
}

func (w *walker) evaluate(f *function, e ast.Expr) value {
	known := f.pkg.Info.Types[e]
	if known.Value != nil && known.Value.Kind() == constant.String {
		return value{texts: []string{constant.StringVal(known.Value)}}
	}
	v := w.evaluateParts(f, ast.Unparen(e))
	if known.Type == nil {
		return v
	}
	if basic, _ := known.Type.Underlying().(*types.Basic); basic != nil && basic.Kind() == types.String {
		text := strings.ReplaceAll(strings.Join(v.texts, ""), unknown+unknown, unknown)
		if len(v.texts) == 0 || len(text) > longestText {
			text = unknown
		}
		return value{texts: []string{text}}
	} else if _, isList := known.Type.Underlying().(*types.Slice); !isList {
		v.texts = nil
	}
	// A value of the module's own type is served by its ServeHTTP, unless it was made around a handler.
	serve, _, _ := types.LookupFieldOrMethod(known.Type, true, nil, "ServeHTTP")
	if w.own(serve) != nil && !isFunction(known.Type) && !v.wrapped {
		v.handler = handlerOf(w.own(serve))
	} else if !isHandler(known.Type) {
		v.handler = runs.Route{}
	}
	return v
}

func (w *walker) evaluateParts(f *function, e ast.Expr) (v value) {
	switch e := e.(type) {
	case *ast.CallExpr:
		return w.call(f, e)
	case *ast.BinaryExpr:
		return value{texts: slices.Concat(w.evaluate(f, e.X).texts, w.evaluate(f, e.Y).texts)}
	case *ast.UnaryExpr:
		return w.evaluate(f, e.X)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				w.assign(f, pair.Key, w.evaluate(f, pair.Value))
			} else {
				v.texts = append(v.texts, w.evaluate(f, element).texts...)
			}
		}
	case *ast.FuncLit:
		return value{function: f, literal: e, handler: handlerAt(f, e, "")}
	default:
		if method, is := e.(*ast.SelectorExpr); is && method.Sel.Name == "ServeHTTP" {
			if v = w.evaluate(f, method.X); v.wrapped {
				return v
			}
		}
		object := objectOf(f, e)
		if own := w.own(object); own != nil {
			return value{function: own, handler: handlerOf(own)}
		}
		v = w.values[object]
	}
	return v
}

func handlerOf(f *function) runs.Route {
	return handlerAt(f, f.syntax, f.pkg.Qualify(source.Name(f.pkg.Info.Defs[f.syntax.Name].(*types.Func))))
}

func handlerAt(f *function, code ast.Node, name string) runs.Route {
	first := f.pkg.Position(code.Pos())
	return runs.Route{Handler: name, HandlerFile: first.Filename, First: first.Line, Last: f.pkg.Position(code.End()).Line}
}

func (w *walker) call(f *function, call *ast.CallExpr) value {
	callee := typeutil.Callee(f.pkg.Info, call)
	var receiver value
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if selector != nil {
		receiver = w.evaluate(f, selector.X)
	}
	var args []value
	for _, arg := range call.Args {
		args = append(args, w.evaluate(f, arg))
	}
	declared, _ := callee.(*types.Func)
	how, own := w.registrationOf(callee), w.own(callee)
	switch isMethod := declared != nil && declared.Signature().Recv() != nil; {
	case own != nil:
		return w.callOwn(own, args)
	case how != nil:
		return value{router: w.register(f, call, how, w.routerOf(f, selector, receiver), args)}
	case isMethod && (receiver.router != nil || slices.Contains(groupNames, declared.Name()) || declared.Name() == "Methods"):
		group := refine(declared.Name(), w.routerOf(f, selector, receiver), args)
		w.callBack(args, value{router: group})
		return value{router: group}
	case declared != nil && declared.FullName() == "net/http.StripPrefix" && len(args) == 2:
		args[1].stripped = args[0].texts[0] + args[1].stripped
	case declared == nil && !f.pkg.Info.Types[call.Fun].IsType(): // a function value
		w.callBack([]value{w.evaluate(f, call.Fun)}, args...)
	default:
		w.callBack(args)
	}
	return passedOn(args)
}

// routerOf gives a router to a variable or a field when it is first used as one.
func (w *walker) routerOf(f *function, selector *ast.SelectorExpr, receiver value) *router {
	if receiver.router == nil {
		if receiver.router = new(router); selector != nil {
			w.assign(f, selector.X, receiver)
		}
	}
	return receiver.router
}

// callBack follows the functions among some values, which their receiver may call.
func (w *walker) callBack(values []value, args ...value) {
	for _, v := range values {
		if v.literal != nil {
			w.follow(v.function, v.literal.Type, v.literal.Body, args)
		} else if v.function != nil && v.function.registers {
			w.enter(v.function, args)
		}
	}
}

// callOwn takes a function that registers nothing for middleware, for the maker of a handler, or for one that
// puts a prefix before a path.
func (w *walker) callOwn(own *function, args []value) value {
	if own.registers {
		for i := range args {
			if args[i].texts == nil && args[i].function == nil { // it may get its first route there
				args[i].router = cmp.Or(args[i].router, new(router))
			}
		}
		return w.enter(own, args)
	}
	w.callBack(args)
	v := passedOn(args)
	if !wraps(own) {
		v.handler, v.wrapped = handlerOf(own), false
	}
	if texts := textsOf(args); len(texts) == 1 && strings.HasPrefix(texts[0], "/") {
		v.texts = texts
	}
	return v
}

// wraps reports whether a function takes another, or a handler.
func wraps(f *function) bool {
	return slices.ContainsFunc(f.syntax.Type.Params.List, func(field *ast.Field) bool {
		t := f.pkg.Info.TypeOf(field.Type)
		return t != nil && (isFunction(t) || isHandler(t))
	})
}

func isFunction(t types.Type) bool {
	_, is := t.Underlying().(*types.Signature)
	return is
}

// passedOn is the handler or the router among a call's arguments, which its result is taken to wrap.
// The handler comes first, since any parameter, such as a logger, is given a router in case it turns out to be one.
func passedOn(args []value) (v value) {
	for _, arg := range args {
		if serves := arg.handler.HandlerFile != ""; serves || arg.router != nil && !v.wrapped {
			v = value{router: arg.router, stripped: arg.stripped, handler: arg.handler, wrapped: serves}
		}
	}
	return v
}
