package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/typecheck"
	"github.com/fleetproof/fleetproof/runs"
)

// sourceImporter is for a toolchain that is newer than the one that built us, whose export data our go/types may
// refuse.
func (m *Module) sourceImporter() types.Importer {
	loader := &typecheck.Loader{Fset: m.fset, Sizes: m.Sizes, Listed: map[string]gotool.ListedPackage{}}
	for importPath, listed := range m.listed {
		var err error
		if listed.Dir, err = m.workshop.HostDir(listed.Dir); err == nil {
			loader.Listed[importPath] = listed
		}
	}
	return loader
}

// checkNewer is for code that its own compiler accepts.
// It takes out the functions that our go/types refuses, and so also their callers.
func (p *Package) checkNewer() error {
	for {
		var faults []token.Pos
		var hard error
		p.checkWith(func(err error) {
			if at := typecheck.HardFault(err); at.IsValid() {
				faults, hard = append(faults, at), err
			}
		})
		before := len(p.Module.TooNew)
		for _, file := range p.Files {
			file.Syntax.Decls = slices.DeleteFunc(file.Syntax.Decls, func(declaration ast.Decl) bool {
				function, _ := declaration.(*ast.FuncDecl)
				refused := function != nil && typecheck.Holds(function, faults)
				if refused {
					p.leaveOut(function)
				}
				return refused
			})
		}
		if len(p.Module.TooNew) == before {
			return hard
		}
	}
}

// Reparse parses an edited file of the package, without the functions that were left out.
func (p *Package) Reparse(fset *token.FileSet, name string, content []byte) (*ast.File, error) {
	file, _, err := typecheck.Parse(fset, name, content, 0)
	file.Decls = slices.DeleteFunc(file.Decls, func(declaration ast.Decl) bool {
		function, isFunction := declaration.(*ast.FuncDecl)
		return isFunction && slices.Contains(p.leftOut, typecheck.DeclaredName(function))
	})
	return file, err
}

// Excuses reports whether a type error is about an import that only the functions that were left out use.
func (p *Package) Excuses(err error, files []*ast.File) bool {
	fault, _ := errors.AsType[types.Error](err)
	return len(p.leftOut) > 0 && fault.Soft && slices.ContainsFunc(files, func(file *ast.File) bool {
		return slices.ContainsFunc(file.Imports,
			func(spec *ast.ImportSpec) bool { return typecheck.Holds(spec, []token.Pos{fault.Pos}) })
	})
}

func (p *Package) leaveOut(function *ast.FuncDecl) {
	at := p.Position(function.Pos())
	p.leftOut = append(p.leftOut, typecheck.DeclaredName(function))
	p.Module.leaveOut(fmt.Sprintf("%s in %s:%d", function.Name.Name, at.Filename, at.Line))
}

func (m *Module) leaveOut(subject string) {
	m.TooNew = append(m.TooNew, runs.Gap{Subject: subject, Reason: fmt.Sprintf(
		"it compiles, but it or code that it calls uses a language feature newer than %s, which built this fleetproof; "+
			"build fleetproof with %s to test it",
		gotool.OwnLanguage(), m.workshop.Toolchain.Version)})
}
