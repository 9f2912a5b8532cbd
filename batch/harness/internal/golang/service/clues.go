package service

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// clues gives each block the clue of the innermost function around it, if that has any.
func (r *reader) clues(blocks []adapter.Block) map[int]*scenario.Clue {
	type placed struct {
		first, last int
		clue        *scenario.Clue
	}
	byFile := map[string][]placed{}
	r.each(func(pkg *source.Package, node ast.Node) {
		var signature *ast.FuncType
		var body *ast.BlockStmt
		switch node := node.(type) {
		case *ast.FuncDecl:
			signature, body = node.Type, node.Body
		case *ast.FuncLit:
			signature, body = node.Type, node.Body
		}
		if body != nil && len(body.List) > 0 {
			first := pkg.Position(body.List[0].Pos())
			byFile[first.Filename] = append(byFile[first.Filename],
				placed{first.Line, pkg.Position(body.End()).Line, r.clueOf(pkg, signature, body)})
		}
	})
	clues := map[int]*scenario.Clue{}
	for _, block := range blocks {
		for _, function := range slices.Backward(byFile[block.File]) {
			if c := function.clue; function.first <= block.First && block.First <= function.last {
				if len(c.Keys)+len(c.Bodies)+len(c.Texts)+len(c.Numbers) > 0 || c.RawBody {
					clues[block.Switch] = c
				}
				break
			}
		}
	}
	return clues
}

// A clueReader fills in the clue of one function.
type clueReader struct {
	*reader
	pkg *source.Package
	scenario.Clue
}

func (r *reader) clueOf(pkg *source.Package, signature *ast.FuncType, body *ast.BlockStmt) *scenario.Clue {
	c := &clueReader{reader: r, pkg: pkg}
	if params := signature.Params.List; len(params) == 2 && isMessage(pkg.Info.TypeOf(params[1].Type)) {
		c.addBody(pkg.Info.TypeOf(params[1].Type))
	}
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			c.call(node)
		case *ast.BinaryExpr:
			if node.Op.Precedence() == token.EQL.Precedence() {
				c.compared(node.X, node.Y)
			}
		case *ast.CaseClause:
			c.compared(node.List...)
		case *ast.IndexExpr:
			c.addKey(placeOf(pkg.Info.TypeOf(node.X)), node.Index)
			c.addValidated(node.Index)
		case *ast.TypeAssertExpr:
			c.addValidated(node.Type)
		case *ast.SelectorExpr:
			c.RawBody = c.RawBody || rawReads.MatchString(node.Sel.Name) && isRequest(pkg.Info.TypeOf(node.X))
		}
		return true
	})
	return &c.Clue
}

// These name what the frameworks share.
var (
	keyReads = map[string]string{
		"Query": scenario.Query, "DefaultQuery": scenario.Query, "GetQuery": scenario.Query, "QueryParam": scenario.Query,
		"QueryArray": scenario.Query, "QueryInt": scenario.Query, "QueryBool": scenario.Query,
		"FormValue": scenario.Form, "PostFormValue": scenario.Form, "PostForm": scenario.Form, "Form": scenario.Form,
		"DefaultPostForm": scenario.Form, "GetPostForm": scenario.Form, "GetHeader": scenario.Header,
		"Cookie": scenario.Cookie, "Cookies": scenario.Cookie,
	}
	rawReads    = regexp.MustCompile(`^(Body|GetRawData|FormFile|MultipartReader|ParseMultipartForm)$`)
	bodyReads   = regexp.MustCompile(`(?i)bind|decode|unmarshal|^read|parse|json`)
	comparisons = regexp.MustCompile(`^(Has(Prefix|Suffix)|Cut\w*|Contains|EqualFold|TrimPrefix|\w*Length|Min|Max|In|Headers\w*)$`)
	requestType = regexp.MustCompile(`^\*?(net/http\.Request|net/url\.Values|.*/.*\.(Context|Ctx))$`)
	keyName     = regexp.MustCompile(`^[A-Za-z][\w.\[\]-]{0,40}$`)
)

func isRequest(t types.Type) bool { return t != nil && requestType.MatchString(t.String()) }

func isMessage(t types.Type) bool {
	if t == nil {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, "ProtoMessage")
	return method != nil
}

func placeOf(t types.Type) string {
	if t == nil {
		return ""
	}
	return map[string]string{"net/url.Values": scenario.Query, "net/http.Header": scenario.Header}[t.String()]
}

func (c *clueReader) call(call *ast.CallExpr) {
	callee := typeutil.Callee(c.pkg.Info, call)
	if callee == nil {
		return
	}
	name, receiver := callee.Name(), types.Type(nil)
	if selector, is := call.Fun.(*ast.SelectorExpr); is {
		receiver = c.pkg.Info.TypeOf(selector.X)
	}
	takesRequest := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return isRequest(c.pkg.Info.TypeOf(arg)) })
	switch {
	case name == "BasicAuth":
		c.Keys = append(c.Keys, scenario.Key{In: scenario.Header, Name: "Authorization"})
	case len(call.Args) == 0:
	case name == "Get" || name == "Values" || name == "Has":
		c.addKey(placeOf(receiver), call.Args[0])
	case isRequest(receiver) && keyReads[name] != "":
		c.addKey(keyReads[name], call.Args[0])
	case comparisons.MatchString(name):
		c.compared(call.Args...)
	case c.own(callee.Pkg()) && takesRequest && len(call.Args) > 1 && !strings.Contains(strings.ToLower(name), "err"):
		c.addKey(scenario.Query, call.Args[1]) // as in queryInt(r, "limit")
	}
	if !bodyReads.MatchString(name) || strings.HasSuffix(name, "Uri") || isRequest(receiver) && name == "JSON" {
		return
	}
	for _, arg := range call.Args {
		if pointer, is := c.pkg.Info.TypeOf(arg).(*types.Pointer); is && !writes.MatchString(name) {
			c.addBody(pointer)
		}
	}
	if results, _ := c.pkg.Info.TypeOf(call).(*types.Tuple); results.Len() > 1 && takesRequest {
		c.addBody(results.At(0).Type()) // as in decode[T](r)
	}
}

var writes = regexp.MustCompile(`(?i)write|respon|render|send|encode|^(indented|pure)?json$|^marshal`)

func (c *clueReader) addKey(in string, name ast.Expr) {
	if key := (scenario.Key{In: in, Name: c.text(c.pkg, name)}); in != "" && keyName.MatchString(key.Name) {
		c.Keys = append(c.Keys, key)
	}
}

func (c *clueReader) addBody(t types.Type) {
	if shape := c.shapeOf(t, 0); shape != nil && len(shape.Parts) > 0 {
		c.Bodies = append(c.Bodies, shape)
	}
	c.Keys = append(c.Keys, keysIn(t)...)
}

// addValidated finds the body that a middleware has decoded: a type argument or an asserted type, which has rules.
func (c *clueReader) addValidated(e ast.Expr) {
	if named := c.pkg.Info.Types[e]; named.IsType() && hasRules(named.Type) {
		c.addBody(named.Type)
	}
}

func (c *clueReader) compared(operands ...ast.Expr) {
	const longest, largest = 60, 1 << 20
	for _, operand := range operands {
		switch known := c.constant(c.pkg, operand); {
		case known == nil:
		case known.Kind() == constant.String:
			if text := constant.StringVal(known); text != "" && len(text) <= longest && !slices.Contains(c.Texts, text) {
				c.Texts = append(c.Texts, text)
			}
		case known.Kind() == constant.Int:
			if n, exact := constant.Int64Val(known); exact && n > 2 && n <= largest && !slices.Contains(c.Numbers, n) {
				c.Numbers = append(c.Numbers, n)
			}
		}
	}
}
