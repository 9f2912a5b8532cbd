// Package source parses and type-checks a module's packages. Dependencies come
// from the export data of a sealed build, so nothing is compiled on the host.
package source

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/typecheck"
	"github.com/fleetproof/fleetproof/runs"
)

// A Module is the packages of one module that build.
type Module struct {
	gotool.Module
	Packages []*Package
	Broken   []runs.Gap
	TooNew   []runs.Gap // code that compiles, and that our go/types cannot read
	Sizes    types.Sizes

	workshop  *gotool.Workshop
	fset      *token.FileSet
	listed    map[string]gotool.ListedPackage
	imported  map[string]*types.Package
	importing sync.Mutex
	newer     types.Importer // takes the place of export data, as for a toolchain that is newer than ours
}

// A Package is type-checked source.
type Package struct {
	Module          *Module
	ImportPath, Dir string // Dir is relative to the repository
	Fset            *token.FileSet
	Types           *types.Package
	Info            *types.Info
	Files           []*File
	Tests           []*File  // parsed as far as they parse, and not type-checked
	Entries         []string // every name in Dir
	leftOut         []string // functions that our go/types cannot read
}

// A File is one source file, by its path in the repository.
type File struct {
	Path    string
	Content []byte
	Syntax  *ast.File
}

// Load builds a module sealed and type-checks what builds. extra names other packages that Import must find.
func Load(
	ctx context.Context, workshop *gotool.Workshop, repository fs.FS, module gotool.Module, extra []string,
) (*Module, error) {
	scratch, err := workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	patterns := module.Packages
	if patterns == nil {
		patterns = []string{"./..."}
	}
	output, err := workshop.Go(ctx, module, scratch,
		slices.Concat([]string{"list", "-e", "-export", "-deps", gotool.ListFields}, patterns, extra)...)
	if err != nil {
		return nil, err
	}
	listed, err := gotool.Decode[gotool.ListedPackage](output)
	if err != nil {
		return nil, err
	}
	m := &Module{
		Module: module, Sizes: types.SizesFor("gc", workshop.Toolchain.Arch), workshop: workshop, fset: token.NewFileSet(),
		listed: map[string]gotool.ListedPackage{}, imported: map[string]*types.Package{},
	}
	for _, p := range listed {
		m.listed[p.ImportPath] = p
	}
	if workshop.Toolchain.Newer() {
		m.newer = m.sourceImporter()
	}
	slices.SortFunc(listed, func(a, b gotool.ListedPackage) int { return strings.Compare(a.ImportPath, b.ImportPath) })
	for _, p := range listed {
		onlyTests := len(p.GoFiles) == 0 && p.Error == nil
		if p.DepOnly || p.Standard || onlyTests || p.Module != nil && p.Module.Path != module.Path {
			continue
		}
		if loaded, err := m.load(repository, p); err != nil && m.newer != nil && p.Export != "" {
			m.leaveOut(p.ImportPath)
		} else if err != nil {
			m.Broken = append(m.Broken, runs.Gap{Subject: p.ImportPath, Reason: err.Error()})
		} else {
			m.Packages = append(m.Packages, loaded)
		}
	}
	// Reading export data adds to packages that were read before, so none is left until they are in use.
	for _, importPath := range extra {
		if _, err := m.Import(importPath); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *Module) whyNotBuilt(p gotool.ListedPackage) error {
	switch {
	case p.Error != nil:
		return errors.New(p.Error.String())
	case len(p.DepsErrors) > 0:
		return errors.New(p.DepsErrors[0].String())
	case p.Export != "":
		return nil
	}
	for _, dependency := range p.Deps {
		if problem := m.listed[dependency].Error; problem != nil {
			return fmt.Errorf("it imports %s, which does not build: %s", dependency, problem)
		}
	}
	return errors.New("the go command did not compile it, and gave no reason")
}

func (m *Module) load(repository fs.FS, listed gotool.ListedPackage) (*Package, error) {
	if err := m.whyNotBuilt(listed); err != nil {
		return nil, err
	}
	p := &Package{Module: m, ImportPath: listed.ImportPath, Fset: m.fset,
		Dir: path.Join(".", strings.TrimPrefix(listed.Dir, gotool.SourceDir(".")))}
	entries, err := fs.ReadDir(repository, p.Dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		p.Entries = append(p.Entries, name)
		// Test files for other platforms count too: new names must not collide with theirs.
		isTest := strings.HasSuffix(name, "_test.go") && !entry.IsDir()
		if !isTest && !slices.Contains(listed.GoFiles, name) {
			continue
		}
		file := &File{Path: path.Join(p.Dir, name)}
		if file.Content, err = fs.ReadFile(repository, file.Path); err != nil {
			return nil, err
		}
		var tooNew []*ast.FuncDecl
		file.Syntax, tooNew, err = typecheck.Parse(m.fset, file.Path, file.Content, parser.ParseComments)
		if isTest {
			p.Tests = append(p.Tests, file)
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, function := range tooNew {
			p.leaveOut(function)
		}
		p.Files = append(p.Files, file)
	}
	if m.newer != nil {
		return p, p.checkNewer()
	}
	return p, p.check()
}

// Snippet type-checks one file as a module of its own. importer may be nil if it imports nothing.
func Snippet(text string, importer types.Importer) (*Package, error) {
	p := &Package{Module: &Module{newer: importer}, ImportPath: "snippet", Fset: token.NewFileSet()}
	p.Module.Path, p.Module.Packages, p.Module.Sizes = p.ImportPath, []*Package{p}, types.SizesFor("gc", "amd64")
	syntax, err := parser.ParseFile(p.Fset, "snippet.go", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	p.Files = []*File{{Path: "snippet.go", Content: []byte(text), Syntax: syntax}}
	return p, p.check()
}

func (p *Package) check() (first error) {
	p.checkWith(func(err error) { first = cmp.Or(first, err) })
	return first
}

func (p *Package) checkWith(report func(error)) {
	var syntax []*ast.File
	for _, file := range p.Files {
		syntax = append(syntax, file.Syntax)
	}
	p.Info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{},
		Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
	}
	p.Types, _ = (&types.Config{Importer: p.Module, Sizes: p.Module.Sizes, Error: report}).Check(p.ImportPath, p.Fset,
		syntax, p.Info)
}

// Import implements types.Importer.
func (m *Module) Import(importPath string) (*types.Package, error) {
	m.importing.Lock()
	defer m.importing.Unlock()
	if m.newer != nil {
		return m.newer.Import(importPath)
	}
	if importPath == "unsafe" {
		return types.Unsafe, nil
	}
	if p := m.imported[importPath]; p != nil && p.Complete() {
		return p, nil
	}
	file, err := m.workshop.OpenExport(m.listed[importPath].Export)
	if err != nil {
		return nil, fmt.Errorf("no export data for %s", importPath)
	}
	defer file.Close()
	reader, err := gcexportdata.NewReader(bufio.NewReader(file)) //nolint:staticcheck // toolchains before Go 1.28 write archives
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(reader, m.fset, m.imported, importPath)
}

// Position ignores //line comments, so that it always points into the file as committed.
func (p *Package) Position(pos token.Pos) token.Position { return p.Fset.PositionFor(pos, false) }

// Qualify makes a name unique within the module, by the package's folder.
func (p *Package) Qualify(name string) string { return Qualify(p.Module.Path, p.ImportPath, name) }

// Qualify is Package.Qualify for a package that is not loaded.
func Qualify(modulePath, importPath, name string) string {
	if within := strings.TrimPrefix(importPath, modulePath); within != "" {
		return within[1:] + "." + name
	}
	return name
}

// Name returns a function's name as advisories write it: Func, or Type.Method.
func Name(function *types.Func) string {
	if receiver := Receiver(function); receiver != nil {
		return receiver.Obj().Name() + "." + function.Name()
	}
	return function.Name()
}

// Receiver returns the named type that a method belongs to, or nil.
func Receiver(function *types.Func) *types.Named {
	receiver := function.Signature().Recv()
	if receiver == nil {
		return nil
	}
	t := types.Unalias(receiver.Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}
