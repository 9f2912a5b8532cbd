// Package outline lists the declarations of a Go file, from its syntax alone.
package outline

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

var (
	testName      = regexp.MustCompile(`^(Test|Fuzz|Example)($|[^a-z])`)
	benchmarkName = regexp.MustCompile(`^Benchmark($|[^a-z])`)
	// What a path has around the name of its package.
	pathTrimmings = regexp.MustCompile(`[./]v\d+$|[-.]go$`)
)

type reader struct {
	fset             *token.FileSet
	content          []byte
	file, pkg        string
	importable, test bool
	found            []adapter.Declaration
}

// File returns nothing for a file that does not parse.
func File(modulePath, file string, content []byte) []adapter.Declaration {
	r := &reader{fset: token.NewFileSet(), content: content, file: file, pkg: path.Join(modulePath, path.Dir(file)),
		test: strings.HasSuffix(file, "_test.go")}
	syntax, err := parser.ParseFile(r.fset, file, content, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	r.importable = syntax.Name.Name != "main" && !strings.Contains("/"+file, "/internal/")
	place := r.offset(syntax.Name.End())
	r.found = append(r.found, adapter.ImportPlace(file, r.pkg, place))
	for _, declaration := range syntax.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			r.function(declaration)
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				r.spec(declaration, spec)
			}
		}
	}
	return r.found
}

func (r *reader) offset(pos token.Pos) int { return r.fset.PositionFor(pos, false).Offset }

func (r *reader) add(name, kind string, node ast.Node, doc *ast.CommentGroup) *adapter.Declaration {
	d := adapter.Declaration{File: r.file, Package: r.pkg, Name: name, Kind: kind, Start: r.offset(node.Pos()),
		End: r.offset(node.End()), Public: r.importable && kind != adapter.KindImport}
	d.Digest = digest(r.content[d.Start:d.End])
	if doc != nil {
		d.Start = r.offset(doc.Pos())
	}
	for part := range strings.SplitSeq(name, ".") {
		d.Public, d.Private = d.Public && ast.IsExported(part), !ast.IsExported(part)
	}
	r.found = append(r.found, d)
	return &r.found[len(r.found)-1]
}

// digest reads tokens, so that comments and layout do not count.
func digest(code []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	sum := sha256.New()
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind != token.SEMICOLON && kind != token.COMMA {
			fmt.Fprintln(sum, kind, text)
		}
	}
	return string(sum.Sum(nil))
}

func (r *reader) function(f *ast.FuncDecl) {
	name, kind := f.Name.Name, adapter.KindFunction
	switch {
	case r.test && testName.MatchString(name) && name != "TestMain":
		kind = adapter.KindTest
	case r.test && benchmarkName.MatchString(name) && f.Recv == nil:
		kind = adapter.KindBenchmark
	}
	if f.Recv != nil && len(f.Recv.List) == 1 {
		receiver, _, _ := strings.Cut(strings.Trim(types.ExprString(f.Recv.List[0].Type), "(*)"), "[")
		name = receiver + "." + name
	}
	r.add(name, kind, f, f.Doc).Promises = []string{"the signature " + signature(f.Type)}
}

// signature leaves out the names of parameters, on which no caller depends.
func signature(f *ast.FuncType) string {
	list := func(fields *ast.FieldList) string {
		var all []string
		for _, field := range cmp.Or(fields, &ast.FieldList{}).List {
			all = append(all, slices.Repeat([]string{typeText(field.Type)}, max(len(field.Names), 1))...)
		}
		return "(" + strings.Join(all, ", ") + ")"
	}
	return strings.TrimSuffix(list(f.Params)+" "+list(f.Results), " ()")
}

func typeText(e ast.Expr) string {
	if f, ok := e.(*ast.FuncType); ok {
		return "func" + signature(f)
	}
	return strings.ReplaceAll(types.ExprString(e), "interface{}", "any")
}

func (r *reader) spec(group *ast.GenDecl, spec ast.Spec) {
	// A declaration's text never has its keyword, so that it fits in and out of a group.
	add := func(name, kind string) *adapter.Declaration {
		d := r.add(name, kind, spec, nil)
		d.Keyword = group.Tok.String() + " "
		return d
	}
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		imported, _ := strconv.Unquote(spec.Path.Value) // it has parsed
		name := strings.TrimPrefix(path.Base(pathTrimmings.ReplaceAllString(imported, "")), "go-")
		d := add(cmp.Or(spec.Name, ast.NewIdent(name)).Name, adapter.KindImport)
		d.Imports, d.Unused = imported, "_ "+spec.Path.Value
	case *ast.ValueSpec:
		add(spec.Names[0].Name, adapter.KindData)
	case *ast.TypeSpec:
		d := add(spec.Name.Name, adapter.KindData)
		d.Promises, d.Demands = members(spec.Type)
	}
}

func members(t ast.Expr) (promises, demands []string) {
	switch t := t.(type) {
	case *ast.StructType:
		for _, field := range t.Fields.List {
			for _, name := range field.Names {
				if name.IsExported() {
					promises = append(promises, "the field "+name.Name+" "+typeText(field.Type))
				}
			}
		}
	case *ast.InterfaceType:
		for _, method := range t.Methods.List {
			if f, ok := method.Type.(*ast.FuncType); ok && method.Names[0].IsExported() {
				promises = append(promises, "the method "+method.Names[0].Name+signature(f))
			}
		}
		demands = promises // of those who implement it
	default:
		promises = []string{"the type " + typeText(t)}
	}
	return promises, demands
}
