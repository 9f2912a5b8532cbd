// Package typecheck reads packages from source as far as this program's go/types can, also when they do not
// compile or are written for a newer Go. It sets aside the declarations that it cannot read, and keeps the rest.
package typecheck

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"go/version"
	"os"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// A Loader checks listed packages, each once.
type Loader struct {
	Fset   *token.FileSet
	Sizes  types.Sizes
	Listed map[string]gotool.ListedPackage // whose folders are the host's
	// Visit, if set, gets each package after those that it imports. Without it, the bodies of functions are not read.
	Visit func(*Package)

	loaded map[string]*types.Package
}

// A Package is what could be read of one.
type Package struct {
	gotool.ListedPackage
	Types *types.Package
	Info  *types.Info
	Files []*ast.File // a function that is set aside has no body there
	Aside []Aside
}

// An Aside is code that could not be type-checked.
type Aside struct {
	File *ast.File
	Node ast.Node
}

// Import implements types.Importer.
func (l *Loader) Import(importPath string) (*types.Package, error) {
	if importPath == "unsafe" {
		return types.Unsafe, nil
	}
	loaded, begun := l.loaded[importPath]
	if listed := l.Listed[importPath]; !begun && len(listed.GoFiles) > 0 {
		if l.loaded == nil {
			l.loaded = map[string]*types.Package{}
		}
		l.loaded[importPath] = nil // for a cycle to find
		p, err := l.check(listed)
		if err != nil {
			return nil, err
		}
		if loaded, l.loaded[importPath] = p.Types, p.Types; l.Visit != nil {
			l.Visit(p)
		}
	}
	if loaded == nil {
		return nil, fmt.Errorf("%s cannot be read", importPath)
	}
	return loaded, nil
}

type importer func(string) (*types.Package, error)

func (i importer) Import(importPath string) (*types.Package, error) { return i(importPath) }

func (l *Loader) check(listed gotool.ListedPackage) (*Package, error) {
	p := &Package{ListedPackage: listed}
	for _, name := range listed.GoFiles {
		name = filepath.Join(listed.Dir, name)
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, tooNew, err := Parse(l.Fset, name, content, 0)
		for _, function := range tooNew {
			p.Aside = append(p.Aside, Aside{file, function})
		}
		if err != nil {
			p.Aside = append(p.Aside, Aside{file, file})
		} else {
			p.Files = append(p.Files, file)
		}
	}
	var faults []token.Pos
	config := types.Config{
		Sizes: l.Sizes, IgnoreFuncBodies: l.Visit == nil,
		Importer: importer(func(importPath string) (*types.Package, error) { return l.Import(listed.Resolve(importPath)) }),
		Error:    func(err error) { faults = append(faults, HardFault(err)) },
	}
	if l.Visit != nil {
		p.Info = &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{},
			Uses:      map[*ast.Ident]types.Object{},
			Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
			Scopes:     map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
		}
	}
	p.Types, _ = config.Check(listed.ImportPath, l.Fset, p.Files, p.Info) // the faults are collected
	if l.Visit != nil && len(faults) > 0 {
		p.setAside(faults)
	}
	return p, nil
}

// HardFault returns the position of an error after which types are missing, and otherwise token.NoPos.
func HardFault(err error) token.Pos {
	if fault, _ := errors.AsType[types.Error](err); !fault.Soft {
		return fault.Pos
	}
	return token.NoPos
}

// Holds reports whether any of the positions lies within node.
func Holds(node ast.Node, positions []token.Pos) bool {
	return slices.ContainsFunc(positions, func(pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() })
}

func (p *Package) setAside(faults []token.Pos) {
	for _, file := range p.Files {
		for _, declaration := range file.Decls {
			if !Holds(declaration, faults) {
				continue
			}
			if function, isFunction := declaration.(*ast.FuncDecl); isFunction {
				declaration = new(*function)
				function.Body = nil
			}
			p.Aside = append(p.Aside, Aside{file, declaration})
		}
	}
	p.Info.InitOrder = slices.DeleteFunc(p.Info.InitOrder, func(i *types.Initializer) bool {
		return Holds(i.Rhs, faults)
	})
}

// Parse takes out the methods that have type parameters, if this program's parser does not know those.
func Parse(
	fset *token.FileSet, name string, content []byte, mode parser.Mode,
) (file *ast.File, tooNew []*ast.FuncDecl, err error) {
	file, err = parser.ParseFile(fset, name, content, mode|parser.SkipObjectResolution|parser.AllErrors)
	if version.Compare(file.GoVersion, gotool.OwnLanguage()) > 0 {
		file.GoVersion = ""
	}
	faults, _ := errors.AsType[scanner.ErrorList](err)
	if len(faults) == 0 {
		return file, nil, err
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(declaration ast.Decl) bool {
		method, _ := declaration.(*ast.FuncDecl)
		if method == nil || method.Recv == nil {
			return false
		}
		before := len(faults)
		faults = slices.DeleteFunc(faults, func(fault *scanner.Error) bool {
			at := file.FileStart + token.Pos(fault.Pos.Offset)
			return method.Name.End() <= at && at < method.Type.Params.Pos()
		})
		if len(faults) < before {
			tooNew = append(tooNew, method)
		}
		return len(faults) < before
	})
	return file, tooNew, faults.Err()
}

// DeclaredName returns Func or Type.Method, from syntax alone.
func DeclaredName(function *ast.FuncDecl) string {
	if function.Recv != nil && len(function.Recv.List) > 0 {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return receiver.Name + "." + function.Name.Name
			}
		}
	}
	return function.Name.Name
}
