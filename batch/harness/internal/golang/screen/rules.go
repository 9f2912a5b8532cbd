package screen

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
)

var anyName = regexp.MustCompile(``)

// allowed holds the packages that a test may import, and which of their names it may use.
var allowed = map[string]*regexp.Regexp{
	"bufio": anyName, "bytes": anyName, "cmp": anyName, "context": anyName, "encoding/base64": anyName,
	"encoding/hex":  anyName,
	"encoding/json": anyName, "errors": anyName, "io": anyName, "maps": anyName, "math": anyName, "math/big": anyName,
	"net/url": anyName,
	"regexp":  anyName, "slices": anyName, "sort": anyName, "strconv": anyName, "strings": anyName, "sync": anyName,
	"testing/fstest": anyName,
	"testing/iotest": anyName, "time": anyName, "unicode": anyName, "unicode/utf8": anyName,
	"fmt":               regexp.MustCompile(`^(S(print|scan)|Fprint|Errorf|Append|Stringer)`),
	"net/http":          regexp.MustCompile(`^(Method|Status|NewRequest|(Request|Response|ResponseWriter|Header|Handler|HandlerFunc|Cookie|NoBody|Error)$)`),
	"net/http/httptest": regexp.MustCompile(`^(NewRecorder|NewRequest|ResponseRecorder)`),
	"reflect":           regexp.MustCompile(`^DeepEqual$`),
	"testing":           regexp.MustCompile(`^TB?$`),
}

// Imports lists the standard packages that a test may import.
func Imports() []string { return slices.Sorted(maps.Keys(allowed)) }

// refusal names the first thing in a file that a test must not do.
func (r Rules) refusal(file *ast.File) string {
	imported := map[string]string{}
	for _, spec := range file.Imports {
		importPath, name := r.importOf(spec)
		if allowed[importPath] == nil && r.Own[importPath] == "" || name == "." || name == "_" {
			return fmt.Sprintf("it imports %.100q as %s, which is not allowed", importPath, name)
		}
		imported[name] = importPath
	}
	for _, declaration := range file.Decls {
		if reason := startsUp(declaration); reason != "" {
			return reason
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.Ident:
			if node.Name == "print" || node.Name == "println" {
				return "it prints"
			}
		case *ast.SelectorExpr:
			if reason := r.selects(node, imported); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func (r Rules) importOf(spec *ast.ImportSpec) (importPath, name string) {
	importPath, _ = strconv.Unquote(spec.Path.Value) // it has parsed
	if spec.Name != nil {
		return importPath, spec.Name.Name
	}
	return importPath, cmp.Or(r.Own[importPath], path.Base(importPath))
}

func startsUp(declaration ast.Decl) string {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		if d.Recv == nil && (d.Name.Name == "init" || d.Name.Name == "TestMain") {
			return "it adds the start-up hook " + d.Name.Name
		}
	case *ast.GenDecl:
		for node := range ast.Preorder(d) {
			if call, isCall := node.(*ast.CallExpr); isCall && d.Tok == token.VAR {
				return fmt.Sprintf("it calls %.60s at start-up; move that into a test", types.ExprString(call.Fun))
			}
		}
	}
	return ""
}

// selects knows no types. So a name that is barred for one method or field is barred for all, and a variable that is
// named like a package is held to its rules.
func (r Rules) selects(selector *ast.SelectorExpr, imported map[string]string) string {
	qualifier, _ := selector.X.(*ast.Ident)
	name, importPath := selector.Sel.Name, imported[cmp.Or(qualifier, &ast.Ident{}).Name]
	barred := r.Barred[importPath+"."+name]
	if qualifier != nil && declarationOf(qualifier) != nil {
		barred = cmp.Or(barred, r.Barred["."+name])
	}
	switch {
	case allowed[importPath] != nil && !allowed[importPath].MatchString(name):
		return fmt.Sprintf("it uses %s.%s, which is not allowed", importPath, name)
	case name == "Setenv" || name == "Chdir":
		return "it changes the environment, through " + name
	case barred != "":
		return fmt.Sprintf("it uses %s, which %s", name, barred)
	}
	return ""
}
