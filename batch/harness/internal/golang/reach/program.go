package reach

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// A Program is the packages that a module's production code imports, its own included.
type Program struct {
	Packages   []gotool.ListedPackage // on Linux without cgo
	Elsewhere  []gotool.ListedPackage // only on other platforms, with other build tags or with cgo
	Unresolved error                  // why there may be more

	modulePath string
	toolchain  gotool.Toolchain
	listed     map[string]gotool.ListedPackage
	others     []otherFile
	brought    map[string]otherFile // for each package of Elsewhere, a file that leads to it
	graphs     *graphs
}

// An otherFile is one that another build has.
type otherFile struct {
	pkg, name string
	imports   []string
}

func (f otherFile) String() string {
	return path.Join(f.pkg, f.name) + ", which is for another platform, a build tag or cgo,"
}

// List finds a module's program. folders are the import paths of all its folders with Go files,
// and packages are those of its build. list gives the packages that match patterns, with all that they import.
func List(
	modulePath string, folders []string, toolchain gotool.Toolchain, packages []gotool.ListedPackage,
	list func(patterns ...string) ([]gotool.ListedPackage, error),
) *Program {
	p := &Program{
		Packages: packages, modulePath: modulePath, toolchain: toolchain,
		listed: map[string]gotool.ListedPackage{}, brought: map[string]otherFile{},
	}
	wanted := map[string]otherFile{}
	for _, pkg := range p.Packages {
		p.add(pkg, wanted)
		if pkg.Error != nil && (pkg.Dir == "" || len(pkg.GoFiles) > 0 || len(pkg.IgnoredGoFiles) == 0) {
			p.Unresolved = cmp.Or(p.Unresolved, fmt.Errorf("%s cannot be read: %s", pkg.ImportPath, pkg.Error))
		}
	}
	// The pattern passes over a folder of which this build has no file.
	for _, importPath := range folders {
		wanted[importPath] = otherFile{pkg: importPath}
	}
	for {
		maps.DeleteFunc(wanted, func(importPath string, _ otherFile) bool {
			return p.listed[importPath].ImportPath != "" || module.CheckImportPath(importPath) != nil
		})
		if len(wanted) == 0 {
			return p
		}
		found, err := list(slices.Sorted(maps.Keys(wanted))...)
		if err != nil {
			p.Unresolved = cmp.Or(p.Unresolved, fmt.Errorf("the imports of files for other builds cannot be listed: %w", err))
			return p
		}
		wanted = p.addElsewhere(found, wanted)
	}
}

// addElsewhere returns what the new packages' files for other builds import in turn.
func (p *Program) addElsewhere(found []gotool.ListedPackage, wanted map[string]otherFile) map[string]otherFile {
	next := map[string]otherFile{}
	for _, pkg := range found {
		if from, isWanted := wanted[pkg.ImportPath]; isWanted {
			for _, importPath := range append(pkg.Deps, pkg.ImportPath) {
				if _, known := p.brought[importPath]; !known && p.listed[importPath].ImportPath == "" {
					p.brought[importPath] = from
				}
			}
		}
	}
	for _, pkg := range found {
		if p.listed[pkg.ImportPath].ImportPath != "" {
			continue
		}
		p.add(pkg, next)
		p.Elsewhere = append(p.Elsewhere, pkg)
		// A path without a host, such as appengine, is some other compiler's.
		if host, _, _ := strings.Cut(pkg.ImportPath, "/"); pkg.Dir == "" && pkg.Error != nil &&
			strings.Contains(host, ".") {
			p.Unresolved = cmp.Or(p.Unresolved,
				fmt.Errorf("%s imports %s, and that cannot be read: %s", p.brought[pkg.ImportPath], pkg.ImportPath, pkg.Error))
		}
	}
	maps.DeleteFunc(next, func(importPath string, _ otherFile) bool { _, asked := wanted[importPath]; return asked })
	return next
}

// add leaves out the standard library's files for other builds.
// Its advisories name the exported functions, which all builds have.
func (p *Program) add(pkg gotool.ListedPackage, wanted map[string]otherFile) {
	p.listed[pkg.ImportPath] = pkg
	for _, name := range pkg.IgnoredGoFiles {
		if pkg.Standard || strings.HasSuffix(name, "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil,
			parser.ImportsOnly|parser.ParseComments)
		if err != nil || pkg.Name != "" && syntax.Name.Name != pkg.Name || !p.someBuildHas(pkg, syntax) {
			continue
		}
		file := otherFile{pkg: pkg.ImportPath, name: name}
		for _, spec := range syntax.Imports {
			if importPath, _ := strconv.Unquote(spec.Path.Value); importPath != "C" {
				file.imports = append(file.imports, importPath)
			}
		}
		for _, importPath := range file.imports {
			if _, known := wanted[importPath]; !known {
				wanted[importPath] = file
			}
		}
		p.others = append(p.others, file)
	}
}

// someBuildHas leaves every tag free but those that by custom no product is built with.
// A dependency's files for other releases of Go are left out too: they do the same work in another way.
func (p *Program) someBuildHas(pkg gotool.ListedPackage, file *ast.File) bool {
	tagCanBe := func(value bool, tag string) bool {
		if version.IsValid(tag) && !p.owns(pkg.ImportPath) {
			return value == (version.Compare(tag, p.toolchain.Version) <= 0)
		}
		return !value || tag != "ignore" && tag != "tools"
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if condition, err := constraint.Parse(comment.Text); err == nil && comment.Pos() < file.Package &&
				!canBe(true, condition, tagCanBe) {
				return false
			}
		}
	}
	return true
}

func canBe(value bool, condition constraint.Expr, tagCanBe func(bool, string) bool) bool {
	both := func(x, y constraint.Expr, needed bool) bool {
		if needed {
			return canBe(value, x, tagCanBe) && canBe(value, y, tagCanBe)
		}
		return canBe(value, x, tagCanBe) || canBe(value, y, tagCanBe)
	}
	switch c := condition.(type) {
	case *constraint.NotExpr:
		return canBe(!value, c.X, tagCanBe)
	case *constraint.AndExpr:
		return both(c.X, c.Y, value)
	case *constraint.OrExpr:
		return both(c.X, c.Y, !value)
	}
	return tagCanBe(value, condition.(*constraint.TagExpr).Tag)
}

func (p *Program) owns(importPath string) bool {
	pkg := p.listed[importPath]
	return pkg.Module != nil && pkg.Module.Path == p.modulePath
}
