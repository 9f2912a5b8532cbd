package reach

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/typecheck"
)

// mentions are the names in code that has no types: a file for another build, or what could not be type-checked.
// Whatever such code names, it may call.
type mentions struct {
	where, pkg string
	names      map[symbol]bool // at the top level of a package
	selected   map[string]bool // fields and methods
}

// noteAside also notes what a package declares.
func (a *analysis) noteAside(pkg *typecheck.Package) {
	for _, aside := range pkg.Aside {
		at := a.ssa.Fset.PositionFor(aside.Node.Pos(), false)
		a.note(fmt.Sprintf("%s:%d, which could not be type-checked,", path.Join(pkg.ImportPath, filepath.Base(at.Filename)),
			at.Line), pkg.ImportPath, aside.File, aside.Node)
	}
	for _, object := range pkg.Info.Defs {
		if function, ok := object.(*types.Func); ok && pkg.Standard {
			a.graphs.declared[symbol{pkg.ImportPath, source.Name(function)}] = true
		}
	}
}

func (a *analysis) noteOthers() error {
	for _, file := range a.others {
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(a.listed[file.pkg].Dir, file.name), nil,
			parser.SkipObjectResolution|parser.AllErrors)
		if syntax == nil {
			return err
		}
		a.note(file.String(), file.pkg, syntax, syntax)
	}
	return nil
}

func (a *analysis) note(where, pkg string, file *ast.File, code ast.Node) {
	m := mentions{where: where, pkg: pkg, names: map[symbol]bool{}, selected: map[string]bool{}}
	imports, unqualified := map[string]string{}, []string{pkg}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		importPath = a.listed[pkg].Resolve(importPath)
		name := cmp.Or(spec.Name, &ast.Ident{Name: a.listed[importPath].Name}).Name
		if imports[name] = importPath; name == "." {
			unqualified = append(unqualified, importPath)
		}
	}
	mention := func(importPath, name string) {
		if p := a.ssa.ImportedPackage(importPath); importPath == pkg && p == nil || p != nil && p.Members[name] != nil {
			m.names[symbol{importPath, name}] = true
		}
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			declared := symbol{pkg, typecheck.DeclaredName(node)}
			a.graphs.unread[declared] = cmp.Or(a.graphs.unread[declared], where)
		case *ast.SelectorExpr:
			if qualifier, ok := node.X.(*ast.Ident); ok && imports[qualifier.Name] != "" {
				mention(imports[qualifier.Name], node.Sel.Name)
			} else {
				m.selected[node.Sel.Name] = true
			}
			ast.Inspect(node.X, visit)
			return false
		case *ast.Ident:
			for _, importPath := range unqualified {
				mention(importPath, node.Name)
			}
		}
		return true
	}
	ast.Inspect(code, visit)
	a.mentions = append(a.mentions, m)
}

// unreadEntries are the functions that code without types may call, and the start-up of what only other builds import.
func (a *analysis) unreadEntries() (entries []step) {
	for _, importPath := range slices.Sorted(maps.Keys(a.brought)) {
		if p := a.ssa.ImportedPackage(importPath); p != nil {
			entries = append(entries, step{to: p.Func("init"), guessed: true, because: a.brought[importPath].String()})
		}
	}
	for _, m := range a.mentions {
		for f := range a.callable(m) {
			entries = append(entries, step{to: f, guessed: true, because: m.where})
		}
	}
	return entries
}

// callable returns the functions that code names, and the methods of the values that it can come by.
func (a *analysis) callable(m mentions) map[*ssa.Function]bool {
	functions, seen := map[*ssa.Function]bool{}, map[types.Type]bool{}
	var hold func(types.Type)
	hold = func(t types.Type) {
		if t = types.Unalias(t); seen[t] {
			return
		}
		seen[t] = true
		// The value may be passed on as an interface, so a method that the code does not name may be called too.
		for _, f := range a.methods(t, func(method *types.Func) bool {
			return method.Exported() || m.selected[method.Name()]
		}) {
			if functions[f] = true; m.selected[f.Name()] {
				hold(f.Signature)
			}
		}
		switch t := t.Underlying().(type) {
		case *types.Signature:
			for result := range t.Results().Variables() {
				hold(result.Type())
			}
		case *types.Struct:
			for field := range t.Fields() {
				if field.Embedded() || m.selected[field.Name()] {
					hold(field.Type())
				}
			}
		case *types.Interface:
			for _, implementation := range a.implementations(t, m) {
				functions[implementation] = true
			}
		case interface{ Elem() types.Type }:
			hold(t.Elem())
		}
	}
	for name := range m.names {
		if p := a.ssa.ImportedPackage(name.importPath); p != nil && p.Members[name.name] != nil {
			if f := p.Func(name.name); f != nil {
				functions[f] = true
			}
			hold(p.Members[name.name].Type())
		}
	}
	return functions
}

// implementations returns the methods that the module's own code may call through an interface.
func (a *analysis) implementations(held *types.Interface, m mentions) (functions []*ssa.Function) {
	if !a.owns(m.pkg) {
		return nil
	}
	for method := range held.Methods() {
		if !m.selected[method.Name()] {
			continue
		}
		for _, t := range a.ssa.RuntimeTypes() {
			if !types.IsInterface(t) && types.Implements(t, held) {
				functions = append(functions, a.methods(t, func(candidate *types.Func) bool {
					return candidate.Name() == method.Name()
				})...)
			}
		}
	}
	return functions
}
