package api

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const (
	mostLiterals    = 200
	longestConstant = 40
	longestExample  = 120
)

// literals collects distinct constants in the order met.
type literals struct {
	numbers, texts []value.Value
	longest        int
}

func (l *literals) add(c constant.Value) {
	v, ok := constantValue(c)
	list := &l.numbers
	if c.Kind() == constant.String {
		list = &l.texts
	}
	same := func(have value.Value) bool { return have.Text == v.Text }
	if ok && len(v.Text) <= l.longest && len(*list) < mostLiterals && !slices.ContainsFunc(*list, same) {
		*list = append(*list, v)
	}
}

// constants returns those that a function, and then the helpers that set its call up, compare with or compute from.
func (g *graph) constants(function *types.Func, helpers []*types.Func) (numbers, texts []value.Value) {
	found := literals{longest: longestConstant}
	reached := g.reach(function, everything)
	own := len(reached)
	for _, helper := range helpers {
		reached = append(reached, g.called(helper)...)
	}
	for i, n := range reached {
		// A helper's texts would drown those that the function itself looks for.
		if i == own && len(found.texts) > 0 {
			texts = found.texts
		}
		info := n.pkg.Info
		for _, syntax := range n.syntax {
			ast.Inspect(syntax, func(syntax ast.Node) bool {
				if slices.Contains([]string{"panic", "errors.New", "fmt.Errorf"}, callee(info, syntax)) {
					return false // messages make poor inputs
				}
				for _, document := range jsonFor(info, syntax) {
					found.texts = append(found.texts, value.Of(document))
				}
				expression, ok := syntax.(ast.Expr)
				if !ok || info.Types[expression].Value == nil {
					return true
				}
				c := info.Types[expression].Value
				found.add(c)
				if literal, ok := syntax.(*ast.BasicLit); ok && literal.Kind == token.CHAR {
					r, _ := constant.Int64Val(constant.ToInt(c))
					found.add(constant.MakeString(string(rune(r))))
				}
				return true
			})
		}
	}
	if texts == nil {
		texts = found.texts
	}
	return found.numbers, texts
}

var reportsFailure = regexp.MustCompile(`^(Error|Fatal|Log|Skip)f?$`)

// examples returns the literals of the repository's tests that mention name, and of the tables that they use.
func examples(p *source.Package, name string) search.Examples {
	found := literals{longest: longestExample}
	collect := func(syntax ast.Node) bool {
		if call, ok := syntax.(*ast.CallExpr); ok {
			if selector, ok := call.Fun.(*ast.SelectorExpr); ok && reportsFailure.MatchString(selector.Sel.Name) {
				return false
			}
		}
		if literal, ok := syntax.(*ast.BasicLit); ok {
			found.add(constant.MakeFromLiteral(literal.Value, literal.Kind, 0))
		}
		return true
	}
	for _, file := range p.Tests {
		declared := topLevel(file.Syntax)
		for _, declaration := range file.Syntax.Decls {
			mentioned := map[string]bool{}
			for syntax := range ast.Preorder(declaration) {
				if identifier, ok := syntax.(*ast.Ident); ok {
					mentioned[identifier.Name] = true
				}
			}
			if !mentioned[name] {
				continue
			}
			ast.Inspect(declaration, collect)
			for _, other := range slices.Sorted(maps.Keys(mentioned)) {
				if table, ok := declared[other].(*ast.ValueSpec); ok {
					ast.Inspect(table, collect)
				}
			}
		}
	}
	return search.Examples{Numbers: found.numbers, Texts: found.texts}
}
