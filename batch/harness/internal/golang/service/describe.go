// Package service is what Go adds to package scenario: it reads a program's source for what the search needs to know,
// plays scripts against the program, and prints scenarios as tests.
//
// A test starts the program's own main in a child of the test binary, and talks to it over loopback. A copy of the
// statements that build the router would not notice when main loses its guard.
package service

import (
	"go/ast"
	"go/constant"
	"go/types"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// A Program is a main package that serves routes.
type Program struct {
	Main       *source.Package
	Linked     []*source.Package // the module's own, Main among them
	Imports    []string          // all that it links
	Routes     []runs.Route
	Repository fs.FS
	Arch       string
	Offer      scenario.Offer
}

// Describe takes the blocks of the linked packages.
func (p *Program) Describe(blocks []adapter.Block) scenario.Application {
	r := newReader(p)
	app := scenario.Application{
		Symbol: p.Main.Qualify("main"), Clues: r.clues(blocks), Settings: r.settings(), Offer: p.Offer,
		Commands: r.commands(), Files: r.files(), Examples: p.examples(isPath), ExampleBodies: p.examples(isBody),
	}
	if app.UsesPostgres = p.drivers()[postgres] != ""; !app.UsesPostgres {
		app.Databases = nil
	}
	for _, m := range p.mints() {
		app.Mints = append(app.Mints, m.calls)
	}
	for _, route := range p.Routes {
		described := scenario.Route{Route: route}
		for _, block := range blocks {
			if block.File == route.HandlerFile && route.First <= block.First && block.First <= route.Last {
				described.Blocks = append(described.Blocks, block.Switch)
			}
		}
		app.Routes = append(app.Routes, described)
	}
	return app
}

// The keys of drivers, as the player has them.
const postgres, sqlite = "postgres", "sqlite"

var pgxCore = regexp.MustCompile(`^github\.com/jackc/pgx/v\d+$`)

// drivers gives the names under which package sql knows the program's databases.
func (p *Program) drivers() map[string]string {
	drivers := map[string]string{}
	for _, imported := range p.Imports {
		switch {
		case imported == "github.com/lib/pq":
			drivers[postgres] = "postgres"
		case pgxCore.MatchString(imported) && drivers[postgres] == "":
			drivers[postgres] = "pgx"
		case imported == "github.com/mattn/go-sqlite3":
			drivers[sqlite] = "sqlite3"
		case imported == "modernc.org/sqlite", imported == "github.com/glebarez/go-sqlite":
			drivers[sqlite] = "sqlite"
		}
	}
	return drivers
}

// driverImport is the package that tests must add for a program that uses pgx without package sql.
func (p *Program) driverImport() string {
	i := slices.IndexFunc(p.Imports, pgxCore.MatchString)
	if p.drivers()[postgres] != "pgx" || slices.Contains(p.Imports, p.Imports[i]+"/stdlib") {
		return ""
	}
	return p.Imports[i] + "/stdlib"
}

// A reader goes through the code that a program links.
type reader struct {
	*Program
	initial map[string]constant.Value // of package variables, by package and name
}

func newReader(p *Program) *reader {
	r := &reader{p, map[string]constant.Value{}}
	r.each(func(pkg *source.Package, node ast.Node) {
		spec, _ := node.(*ast.ValueSpec)
		for i := 0; spec != nil && len(spec.Names) == len(spec.Values) && i < len(spec.Names); i++ {
			if object := pkg.Info.Defs[spec.Names[i]]; object != nil && object.Parent() == pkg.Types.Scope() {
				r.initial[pkg.ImportPath+"."+object.Name()] = pkg.Info.Types[spec.Values[i]].Value
			}
		}
	})
	return r
}

func (r *reader) each(visit func(*source.Package, ast.Node)) {
	for _, pkg := range r.Linked {
		for _, file := range pkg.Files {
			if ast.IsGenerated(file.Syntax) {
				continue
			}
			for node := range ast.Preorder(file.Syntax) {
				visit(pkg, node)
			}
		}
	}
}

// constant also gives the value with which a package variable starts.
func (r *reader) constant(pkg *source.Package, e ast.Expr) constant.Value {
	if known := pkg.Info.Types[e].Value; known != nil {
		return known
	}
	name, _ := e.(*ast.Ident)
	if selector, is := e.(*ast.SelectorExpr); is {
		name = selector.Sel
	}
	if v, _ := pkg.Info.Uses[name].(*types.Var); v != nil && v.Pkg() != nil && v.Parent() == v.Pkg().Scope() {
		return r.initial[v.Pkg().Path()+"."+v.Name()]
	}
	return nil
}

// text is empty for what is no constant text.
func (r *reader) text(pkg *source.Package, e ast.Expr) string {
	if known := r.constant(pkg, e); known != nil && known.Kind() == constant.String {
		return constant.StringVal(known)
	}
	return ""
}

func (r *reader) own(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path()+"/", r.Main.Module.Path+"/")
}
