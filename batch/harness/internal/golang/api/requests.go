package api

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const mostRequestKeys = 16

// A requestKey is a header, query parameter or path value that a handler reads.
type requestKey struct{ reader, name string }

const (
	header    = "net/http.Header.Get"
	pathValue = "net/http.Request.PathValue"
	parameter = "net/url.Values.Get"
)

// setters write a key's value, given what holds it, the key and the value.
var setters = map[string]string{
	header:    "if %[3]s != \"\" {\n%[1]s.Header.Set(%[2]q, %[3]s)\n}",
	pathValue: "%[1]s.SetPathValue(%[2]q, %[3]s)",
	parameter: "if %[3]s != \"\" {\n%[1]s.Set(%[2]q, %[3]s)\n}",
}

// Headers that the standard library reads for a handler, by what the handler calls.
var readFor = map[string]string{"Cookie": "Cookie", "Cookies": "Cookie", "UserAgent": "User-Agent", "Referer": "Referer", "ServeContent": "Range"}

// requestUse is what some functions and their helpers take from a request.
type requestUse struct {
	keys     []requestKey
	selected map[string]bool // names of net/http and net/url
	routes   []value.Value
}

var (
	route    = regexp.MustCompile(`^(?:[A-Z]+ )?/(\S*)$`)
	wildcard = regexp.MustCompile(`\{[^}]*\}|:\w+`)
)

func (u *requestUse) add(key requestKey) {
	if len(u.keys) < mostRequestKeys && !slices.Contains(u.keys, key) {
		u.keys = append(u.keys, key)
	}
}

func (u *requestUse) read(nodes []*node) {
	for _, n := range nodes {
		info := n.pkg.Info
		for _, root := range n.syntax {
			for syntax := range ast.Preorder(root) {
				if name, ok := syntax.(*ast.Ident); ok {
					if object := info.Uses[name]; object != nil && object.Pkg() != nil && slices.Contains([]string{"net/http", "net/url"}, object.Pkg().Path()) {
						if u.selected[name.Name] = true; readFor[name.Name] != "" {
							u.add(requestKey{header, readFor[name.Name]})
						}
					}
				}
				if call, ok := syntax.(*ast.CallExpr); ok && len(call.Args) > 0 {
					if first := info.Types[call.Args[0]].Value; first != nil && first.Kind() == constant.String {
						u.readCall(strings.Replace(callee(info, call), "net/http.Request.FormValue", parameter, 1), constant.StringVal(first), len(call.Args))
					}
				}
			}
		}
	}
}

func (u *requestUse) readCall(callee, first string, args int) {
	if setters[callee] != "" {
		u.add(requestKey{callee, first})
	} else if match := route.FindStringSubmatch(first); match != nil && args > 1 && !strings.HasPrefix(callee, "strings.") && !strings.HasPrefix(callee, "fmt.") {
		u.routes = append(u.routes, value.Of(wildcard.ReplaceAllString(strings.TrimSuffix(match[1], "{$}"), "1")))
	}
}

func (p *planner) requestUse() requestUse {
	use := requestUse{selected: map[string]bool{}}
	use.read(p.graph.reach(p.function, everything))
	// A router's handlers were given to it when it was made. Each is better tested by itself, so only its paths are taken.
	if use.selected["ServeHTTP"] || len(use.routes) > 0 {
		for _, helper := range p.helpers {
			use.read(p.graph.called(helper))
		}
	}
	if p.routes = len(use.routes) > 0; p.routes {
		use.keys = slices.DeleteFunc(use.keys, func(key requestKey) bool { return key.reader != header })
		use.keys, use.selected = use.keys[:min(len(use.keys), 2)], map[string]bool{"Method": true, "Path": true}
	}
	return use
}

func fixed(text string) Expression { return func(Code) string { return text } }

// part is an optional column of text. Where no row has any, it writes nothing.
func (p *planner) part(name string, declared ...string) Expression {
	from, search := len(p.Columns), &value.Type{Kind: value.String}
	for _, text := range declared {
		search.Declared = append(search.Declared, value.Of(text))
	}
	column, unused := p.column(name, types.Typ[types.String], search), p.optional(from)
	return func(c Code) string {
		if unused(c) {
			return ""
		}
		return column(c)
	}
}

// request has a column for each part of it that the handler is seen to read.
func (p *planner) request(name string) Expression {
	use := p.requestUse()
	method, target, body, raw, user, password := fixed(""), fixed(`"/"`), fixed(""), fixed(""), fixed(""), fixed("")
	if use.selected["Method"] {
		method = p.part("method", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
	}
	if use.selected["Path"] {
		path := p.column("path", types.Typ[types.String], &value.Type{Kind: value.String, Declared: use.routes})
		target = func(c Code) string { return `"/"+` + path(c) }
	}
	if use.selected["Body"] {
		body = p.part("body")
	}
	if use.selected["Query"] {
		raw = p.part("query", "a=1", "a=1&a=2", "a=1&b=")
	}
	if use.selected["BasicAuth"] {
		user, password = p.part("authUser"), p.part("authPassword")
	}
	var values []Expression
	for _, key := range use.keys {
		if key.reader == pathValue {
			values = append(values, p.basicColumn(identifier(key.name), types.String))
		} else {
			values = append(values, p.part(identifier(key.name), usualValues[key.name]...))
		}
	}
	made := local(name, func(c Code) string {
		args := []string{cmp.Or(method(c), `"GET"`), target(c), "nil"}
		if text := body(c); text != "" {
			args[2] = c.Import("strings") + ".NewReader(" + text + ")"
		}
		return call(c.Import("net/http/httptest")+".NewRequest", args, false)
	})
	return func(c Code) string {
		request := made(c)
		if text := raw(c); text != "" {
			c.Line("%s.URL.RawQuery = %s", request, text)
		}
		if user, password := user(c), password(c); user+password != "" {
			c.Line("if %s != \"\" {\n%s.SetBasicAuth(%s, %s)\n}", strings.Trim(user+"+"+password, "+"), request, cmp.Or(user, `""`), cmp.Or(password, `""`))
		}
		setKeys(c, request, use.keys, writeAll(c, values))
		return request
	}
}

var usualValues = map[string][]string{
	"Cookie": {"a=1", "a=1; b=2"}, "Range": {"bytes=0-1", "bytes=2-", "bytes=-1"},
	"Content-Type": {"application/json", "application/x-www-form-urlencoded", "text/plain", "multipart/form-data; boundary=x", "image/png"},
}

func setKeys(c Code, request string, keys []requestKey, values []string) {
	query := ""
	for i, key := range keys {
		if values[i] == "" {
			continue
		}
		into := request
		if key.reader == parameter {
			if query == "" {
				query = local("query", fixed(request+".URL.Query()"))(c)
			}
			into = query
		}
		c.Line(setters[key.reader], into, key.name, values[i])
	}
	if query != "" {
		c.Line("%s.URL.RawQuery = %s.Encode()", request, query)
	}
}
