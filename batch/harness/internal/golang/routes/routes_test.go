package routes_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/routes"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// withLibrary adds the package "library" to the standard ones.
type withLibrary struct {
	types.Importer
	library *types.Package
}

func (i withLibrary) Import(path string) (*types.Package, error) {
	if path == "library" {
		return i.library, nil
	}
	return i.Importer.Import(path)
}

// Each archive has the signatures of a library, an application, and as its comment the application's routes.
func TestRoutesAreListedWithTheirPrefixesAndHandlers(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("there is no archive")
	}
	standard := importer.Default()
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		fset := token.NewFileSet()
		syntax, _ := parser.ParseFile(fset, "library.go", archive.Files[0].Data, 0) // the check reports what is wrong
		library, err := (&types.Config{Importer: standard}).Check("example.com/library", fset, []*ast.File{syntax}, nil)
		if err != nil {
			t.Fatal(name, err)
		}
		p, err := source.Snippet(string(archive.Files[1].Data), withLibrary{standard, library})
		if err != nil {
			t.Fatal(name, err)
		}
		var got strings.Builder
		listed, unlisted := routes.List(p.Module)
		for _, route := range listed {
			if route.Handler == "" && route.HandlerFile != "" {
				route.Handler = fmt.Sprint("line ", route.First)
			}
			fmt.Fprintln(&got, strings.TrimSpace(route.Method+" "+route.Path+" "+route.Handler))
		}
		for _, place := range unlisted {
			fmt.Fprintln(&got, place.Symbol)
		}
		if got.String() != string(archive.Comment) {
			t.Errorf("%s has\n%s\nwant\n%s", name, &got, archive.Comment)
		}
	}
}
