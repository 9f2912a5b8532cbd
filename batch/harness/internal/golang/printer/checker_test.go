package printer

import (
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// standard reads the toolchain's export data, once for each package.
var standard = importer.Default()

// A checker type-checks an archive's package and what is printed for it.
type checker struct {
	inside []*ast.File // the package's own files
	t      *testing.T
	fset   *token.FileSet
	own    map[string]*types.Package
}

func (c *checker) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *checker) Import(importPath string) (*types.Package, error) {
	if p := c.own[importPath]; p != nil {
		return p, nil
	}
	return standard.Import(importPath)
}

func (c *checker) parse(name string, content []byte) *ast.File {
	syntax, err := parser.ParseFile(c.fset, name, content, parser.ParseComments)
	c.must(err)
	return syntax
}

func (c *checker) load(given []txtar.File) *source.Package {
	p := &source.Package{Module: &source.Module{}, ImportPath: shopPath, Dir: ".", Fset: c.fset, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{},
		Uses: map[*ast.Ident]types.Object{},
	}}
	p.Module.Path, p.Module.Packages, p.Module.Sizes = shopPath, []*source.Package{p}, types.SizesFor("gc", "amd64")
	var syntax []*ast.File
	for _, entry := range given {
		if !strings.HasSuffix(entry.Name, ".go") {
			continue
		}
		file := &source.File{Path: entry.Name, Content: entry.Data, Syntax: c.parse(entry.Name, entry.Data)}
		if p.Entries = append(p.Entries, entry.Name); strings.HasSuffix(entry.Name, "_test.go") {
			p.Tests = append(p.Tests, file)
		} else {
			p.Files, syntax = append(p.Files, file), append(syntax, file.Syntax)
		}
	}
	var err error
	config := &types.Config{Importer: c}
	p.Types, err = config.Check(shopPath, c.fset, syntax, p.Info)
	c.must(err)
	c.own[shopPath], c.inside = p.Types, syntax
	c.own[driverPath], err = config.Check(driverPath, c.fset, []*ast.File{c.parse("driver.go", []byte(driverAPI))}, nil)
	c.must(err)
	return p
}

// check returns a file formatted.
func (c *checker) check(text string) string {
	formatted, err := format.Source([]byte(text))
	c.must(err)
	files := []*ast.File{c.parse("printed.go", formatted)}
	if !strings.HasSuffix(files[0].Name.Name, "_test") {
		files = append(files, c.inside...)
	}
	if _, err := (&types.Config{Importer: c}).Check("shop_test", c.fset, files, nil); err != nil {
		c.t.Errorf("%v, in\n%s", err, formatted)
	}
	return string(formatted)
}
