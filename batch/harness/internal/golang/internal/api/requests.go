package api

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const mostRequestKeys = 5

// recorder stands in for a handler's ResponseWriter.
func recorder(name string) input {
	text := types.Typ[types.String]
	return input{
		sink: true, make: local(name, func(c Code) string { return c.Import("net/http/httptest") + ".NewRecorder()" }),
		effects: []Output{
			selects("Status", types.Typ[types.Int], "Code"), selects("Body", text, "Body.String()"),
			selects("ContentType", text, `Header().Get("Content-Type")`), selects("Location", text, `Header().Get("Location")`),
		},
	}
}

// A requestKey is a header, query parameter or path value that a handler reads.
type requestKey struct{ reader, name string }

// setters write a key's value, given what holds it, the key and the value.
var setters = map[string]string{
	"net/http.Header.Get":        "if %[3]s != \"\" {\n%[1]s.Header.Set(%[2]q, %[3]s)\n}",
	"net/http.Request.PathValue": "%[1]s.SetPathValue(%[2]q, %[3]s)",
	"net/url.Values.Get":         "if %[3]s != \"\" {\n%[1]s.Set(%[2]q, %[3]s)\n}",
}

// requestUse finds the keys that a function and its helpers read, and all fields and methods that they select.
func (g *graph) requestUse(function *types.Func) (keys []requestKey, selected map[string]bool) {
	selected = map[string]bool{}
	for _, n := range g.reach(function, everything) {
		for _, root := range n.syntax {
			for syntax := range ast.Preorder(root) {
				if selector, ok := syntax.(*ast.SelectorExpr); ok {
					if object := n.pkg.Info.Uses[selector.Sel]; object != nil && object.Pkg() != nil && slices.Contains([]string{"net/http", "net/url"}, object.Pkg().Path()) {
						selected[object.Name()] = true
					}
				}
				reader := callee(n.pkg.Info, syntax)
				if reader == "net/http.Request.FormValue" {
					reader = "net/url.Values.Get"
				}
				if setters[reader] == "" || len(syntax.(*ast.CallExpr).Args) != 1 {
					continue
				}
				if name := n.pkg.Info.Types[syntax.(*ast.CallExpr).Args[0]].Value; name != nil && len(keys) < mostRequestKeys {
					if key := (requestKey{reader, constant.StringVal(name)}); !slices.Contains(keys, key) {
						keys = append(keys, key)
					}
				}
			}
		}
	}
	return keys, selected
}

// request has a column for each part of it that the handler is seen to read.
func (p *planner) request(name string) Expression {
	keys, selected := p.graph.requestUse(p.function)
	fixed := func(text string) Expression { return func(Code) string { return text } }
	method, target, body := fixed(`"GET"`), fixed(`"/"`), fixed("nil")
	if selected["Method"] {
		method = p.column("method", types.Typ[types.String], &value.Type{Kind: value.String, Declared: []value.Value{
			value.Of("GET"), value.Of("POST"), value.Of("PUT"), value.Of("DELETE"), value.Of("HEAD"), value.Of("OPTIONS"),
		}})
	}
	if selected["Path"] {
		path := p.basicColumn("path", types.String)
		target = func(c Code) string { return `"/"+` + path(c) }
	}
	if selected["Body"] {
		text := p.basicColumn("body", types.String)
		body = func(c Code) string { return c.Import("strings") + ".NewReader(" + text(c) + ")" }
	}
	var values []Expression
	for _, key := range keys {
		values = append(values, p.basicColumn(identifier(key.name), types.String))
	}
	made := local(name, func(c Code) string {
		return call(c.Import("net/http/httptest")+".NewRequest", writeAll(c, []Expression{method, target, body}), false)
	})
	return func(c Code) string {
		request, query := made(c), ""
		for i, key := range keys {
			into := request
			if key.reader == "net/url.Values.Get" {
				if query == "" {
					query = local("query", fixed(request+".URL.Query()"))(c)
				}
				into = query
			}
			c.Line(setters[key.reader], into, key.name, values[i](c))
		}
		if query != "" {
			c.Line("%s.URL.RawQuery = %s.Encode()", request, query)
		}
		return request
	}
}
