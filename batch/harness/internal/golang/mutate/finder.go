package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// A finder walks one file, outer nodes first, and collects its sites.
type finder struct {
	pkg     *source.Package
	file    *source.File
	stack   []ast.Node // the ancestors of the node being visited
	sites   []*site
	nextID  *int
	checker *checker
	guards  api.Guards
	before  map[ast.Node][]string
	invalid int
}

func (f *finder) offset(pos token.Pos) int { return int(pos - f.file.Syntax.FileStart) }

func (f *finder) text(node ast.Node) string {
	return string(f.file.Content[f.offset(node.Pos()):f.offset(node.End())])
}

func (f *finder) parent() ast.Node { return f.stack[len(f.stack)-1] }

func (f *finder) function() *ast.FuncDecl {
	if len(f.stack) < 2 {
		return nil
	}
	declaration, _ := f.stack[1].(*ast.FuncDecl)
	return declaration
}

func functionName(p *source.Package, declaration *ast.FuncDecl) string {
	if declaration == nil {
		return ""
	}
	return p.Qualify(source.Name(p.Info.Defs[declaration.Name].(*types.Func)))
}

// rewrite is the edit that turns all of node into text.
func (f *finder) rewrite(operator string, node ast.Node, text string) edit {
	return edit{operator: operator, start: f.offset(node.Pos()), end: f.offset(node.End()), text: text}
}

// rearrange is a rewrite that removes none of node's names.
func (f *finder) rearrange(operator string, node ast.Node, text string) edit {
	e := f.rewrite(operator, node, text)
	e.kept = true
	return e
}

// add makes a site around node. If an edit would not compile, the site is counted and not kept.
func (f *finder) add(node ast.Node, edits ...edit) *site {
	s := f.newSite(node)
	s.id, s.edits = *f.nextID, edits
	if slices.ContainsFunc(edits, func(e edit) bool { return !f.checker.compiles(s.function, e) }) {
		f.invalid += len(edits)
		return s
	}
	// A package-level declaration runs at start-up, where no test could be credited with the kill.
	s.fixed = len(edits) > 0 && !f.inBody()
	*f.nextID += max(len(edits), 1)
	f.sites = append(f.sites, s)
	return s
}

func (f *finder) newSite(node ast.Node) *site {
	return &site{file: f.file, function: f.function(), start: f.offset(node.Pos()), end: f.offset(node.End())}
}

// unnumbered makes a site that takes no switch. Guards depend on other packages, and switches must not.
func (f *finder) unnumbered(node ast.Node) *site {
	s := f.newSite(node)
	f.sites = append(f.sites, s)
	return s
}

func (f *finder) inBody() bool {
	return slices.ContainsFunc(f.stack, func(node ast.Node) bool {
		_, isBlock := node.(*ast.BlockStmt)
		return isBlock
	})
}

// find numbers a file's sites from *nextID on.
func find(p *source.Package, file *source.File, guards api.Guards, nextID *int) *finder {
	f := &finder{pkg: p, file: file, nextID: nextID, checker: newChecker(p, file), guards: guards,
		before: guarded(p, file, guards)}
	ast.PreorderStack(f.file.Syntax, nil, func(node ast.Node, stack []ast.Node) bool {
		f.stack = stack
		f.guard(node)
		if expression, ok := node.(ast.Expr); ok && f.pkg.Info.Types[expression].Value != nil {
			f.constant(expression)
			return false
		}
		switch node := node.(type) {
		case *ast.BinaryExpr:
			f.binary(node)
		case *ast.UnaryExpr:
			f.unary(node)
		case *ast.CallExpr:
			f.conversion(node)
		case *ast.SelectorExpr:
			f.standIn(node)
		case ast.Stmt:
			f.statement(node)
			f.blocks(node)
		}
		return true
	})
	return f
}

func on(id int) string { return fmt.Sprintf("%s.On(%d)", hooksName, id) }

// orderedRange makes a range over a map go by key.
func (f *finder) orderedRange(loop *ast.RangeStmt) {
	if _, isMap := f.pkg.Info.TypeOf(loop.X).Underlying().(*types.Map); !isMap || loop.Tok != token.DEFINE {
		return
	}
	element := "_"
	if loop.Value != nil {
		element = f.text(loop.Value)
	}
	s := f.unnumbered(loop)
	body, end := f.offset(loop.Body.Lbrace)+1, f.offset(loop.X.End())
	s.replace(f.offset(loop.Key.Pos()), f.offset(loop.X.Pos()),
		fmt.Sprintf("_, %s_entry := range %[1]s.Entries(", hooksName))
	s.replace(body, body, fmt.Sprintf("%s, %s, %[3]s_present := %[3]s_entry.Load(); if !%[3]s_present { continue }; {",
		f.text(loop.Key), element, hooksName))
	s.patches = append(s.patches, patch{start: end, end: end, text: ")", closes: true},
		patch{start: s.end, end: s.end, text: "}", closes: true})
}
