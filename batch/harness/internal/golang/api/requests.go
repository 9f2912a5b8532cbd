package api

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const mostRequestKeys = 16

// A requestKey is a header, query parameter or path value that a handler reads.
type requestKey struct {
	in   callplan.Place
	name string
}

// readers are the functions that take a key from a request.
var readers = map[string]callplan.Place{
	"net/http.Header.Get": callplan.InHeader, "net/http.Request.PathValue": callplan.InPath,
	"net/url.Values.Get": callplan.InQuery, "net/http.Request.FormValue": callplan.InQuery,
}

// Headers that the standard library reads for a handler, by what the handler calls.
var readFor = map[string]string{
	"Cookie": "Cookie", "Cookies": "Cookie", "UserAgent": "User-Agent", "Referer": "Referer", "ServeContent": "Range",
}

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
		for _, root := range n.syntax {
			for syntax := range ast.Preorder(root) {
				switch syntax := syntax.(type) {
				case *ast.Ident:
					u.readName(n.pkg.Info.Uses[syntax])
				case *ast.CallExpr:
					u.readCall(n.pkg.Info, syntax)
				}
			}
		}
	}
}

func (u *requestUse) readName(object types.Object) {
	if object == nil || object.Pkg() == nil || object.Pkg().Path() != "net/http" && object.Pkg().Path() != "net/url" {
		return
	}
	if u.selected[object.Name()] = true; readFor[object.Name()] != "" {
		u.add(requestKey{callplan.InHeader, readFor[object.Name()]})
	}
}

func (u *requestUse) readCall(info *types.Info, call *ast.CallExpr) {
	if len(call.Args) == 0 {
		return
	}
	first := info.Types[call.Args[0]].Value
	if first == nil || first.Kind() != constant.String {
		return
	}
	called, text := callee(info, call), constant.StringVal(first)
	onlyText := strings.HasPrefix(called, "strings.") || strings.HasPrefix(called, "fmt.")
	if in, reads := readers[called]; reads {
		u.add(requestKey{in, text})
	} else if match := route.FindStringSubmatch(text); match != nil && len(call.Args) > 1 && !onlyText {
		u.routes = append(u.routes, value.Of(wildcard.ReplaceAllString(strings.TrimSuffix(match[1], "{$}"), "1")))
	}
}

func (p *planner) requestUse() requestUse {
	use := requestUse{selected: map[string]bool{}}
	use.read(p.graph.reach(p.function, everything))
	// A router's handlers were given to it when it was made.
	// Each is better tested by itself, so only its paths are taken.
	if use.selected["ServeHTTP"] || len(use.routes) > 0 {
		for _, helper := range p.helpers {
			use.read(p.graph.called(helper))
		}
	}
	if p.routes = len(use.routes) > 0; p.routes {
		use.keys = slices.DeleteFunc(use.keys, func(key requestKey) bool { return key.in != callplan.InHeader })
		use.keys, use.selected = use.keys[:min(len(use.keys), 2)], map[string]bool{"Method": true, "Path": true}
	}
	return use
}

// part is an optional column of text.
func (p *planner) part(name string, declared ...string) expr {
	from, search := len(p.Columns), &value.Type{Kind: value.String}
	for _, text := range declared {
		search.Declared = append(search.Declared, value.Of(text))
	}
	return p.optional(from, p.column(name, stringType, search))
}

// request has a column for each part of it that the handler is seen to read.
func (p *planner) request(name string) expr {
	use, r := p.requestUse(), &callplan.Request{Variable: name, Target: written(`"/"`)}
	if use.selected["Method"] {
		r.Method = p.part("method", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
	}
	if use.selected["Path"] {
		path := p.column("path", stringType, &value.Type{Kind: value.String, Declared: use.routes})
		r.Target = written(`"/"+%s`, path)
	}
	if use.selected["Body"] {
		r.Body = p.part("body")
	}
	if use.selected["Query"] {
		r.Query = p.part("query", "a=1", "a=1&a=2", "a=1&b=")
	}
	if use.selected["BasicAuth"] {
		r.User, r.Password = p.part("authUser"), p.part("authPassword")
	}
	for _, key := range use.keys {
		keyed := callplan.Keyed{Name: key.name}
		if key.in == callplan.InPath {
			keyed.Value = p.basicColumn(identifier(key.name), types.String)
		} else {
			keyed.Value = p.part(identifier(key.name), usualValues[key.name]...)
		}
		r.Keys = append(r.Keys, callplan.RequestKey{In: key.in, Keyed: keyed})
	}
	return expr{Request: r}
}

var usualValues = map[string][]string{
	"Cookie": {"a=1", "a=1; b=2"}, "Range": {"bytes=0-1", "bytes=2-", "bytes=-1"},
	"Content-Type": {
		"application/json", "application/x-www-form-urlencoded", "text/plain", "multipart/form-data; boundary=x",
		"image/png",
	},
}
