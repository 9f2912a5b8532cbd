// Package reach finds the functions that a module's entry points can call. It parses and type-checks on the host,
// and compiles and runs nothing.
//
// It makes two call graphs. The strict one is govulncheck's, and a path in it means that code is reached.
// The wide one adds what that cannot see, and code is cleared only if this has no path either.
package reach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/typecheck"
)

// The analysis of a larger program could take all of a machine's memory.
const mostPackages = 1000

// A whole program's syntax can take a gigabyte, so parallel runs take turns.
var analysing sync.Mutex

// graphs are what is kept of an analysis.
type graphs struct {
	strict, wide reached
	declared     map[symbol]bool   // in code that was read
	unread       map[symbol]string // in other code, with where; the empty name stands for any
	failure      error
}

// A symbol is a function's package, and its name as advisories write it.
type symbol struct{ importPath, name string }

// Trace looks for a way to one of a package's symbols, or to any of its functions if none is given.
// The first call analyses.
func (p *Program) Trace(ctx context.Context, importPath string, symbols []string) adapter.Reach {
	if from, elsewhere := p.brought[importPath]; elsewhere {
		return adapter.Reach{Doubt: fmt.Sprintf("%s brings %s into the build", from, importPath)}
	}
	if p.graphs == nil {
		p.graphs = &graphs{declared: map[symbol]bool{}, unread: map[symbol]string{}}
		if p.graphs.failure = p.analyse(ctx); p.graphs.failure != nil && ctx.Err() != nil {
			p.graphs.failure = errors.New("the time for tracing calls ran out")
		}
	}
	if p.graphs.failure != nil {
		return adapter.Reach{Unanalysed: p.graphs.failure.Error()}
	}
	if found := p.graphs.strict.find(importPath, symbols); found != nil {
		return adapter.Reach{Chain: found.chain()}
	}
	return adapter.Reach{Doubt: p.doubt(importPath, symbols)}
}

// doubt is empty if nothing outside the strict graph leads to the symbols.
func (p *Program) doubt(importPath string, symbols []string) string {
	for _, file := range p.others {
		if p.owns(file.pkg) && slices.Contains(file.imports, importPath) {
			return fmt.Sprintf("%s imports %s", file, importPath)
		}
	}
	if found := p.graphs.wide.find(importPath, symbols); found != nil {
		return fmt.Sprintf("%s may lead to %s", found.origin(), found.text)
	}
	for _, name := range symbols {
		if where := p.graphs.unread[symbol{importPath, name}]; where != "" {
			return fmt.Sprintf("%s declares %s", where, name)
		}
	}
	pkg := p.listed[importPath]
	if pkg.Standard && len(pkg.IgnoredGoFiles) > 0 &&
		!slices.ContainsFunc(symbols, func(name string) bool { return p.graphs.declared[symbol{importPath, name}] }) {
		return fmt.Sprintf("only another platform's files of %s can have the named code", importPath)
	}
	return ""
}

func (p *Program) analyse(ctx context.Context) (failure error) {
	if len(p.Packages) > mostPackages {
		return fmt.Errorf("the build has %d packages, and calls are traced through no more than %d", len(p.Packages),
			mostPackages)
	}
	analysing.Lock()
	defer analysing.Unlock()
	// The builder expects code without type errors, and not every consequence of one is set aside.
	defer func() {
		if recover() != nil {
			failure = fmt.Errorf("the call graph of %s could not be built from the code that type-checks", p.modulePath)
		}
	}()
	a := &analysis{Program: p, ssa: ssa.NewProgram(token.NewFileSet(), ssa.InstantiateGenerics)}
	if err := a.load(ctx); err != nil {
		return err
	}
	entries := a.entryPoints()
	inBuild := func(f *ssa.Function) bool { _, elsewhere := p.brought[packageOf(f)]; return !elsewhere }
	p.graphs.strict = search{entries: entries, further: genericCalls, within: inBuild}.run(a.possibleCalls(a.owns))
	if err := ctx.Err(); err != nil {
		return err
	}
	wide := search{entries: append(entries, a.unreadEntries()...), further: a.handedOut,
		within: func(*ssa.Function) bool { return true }}
	p.graphs.wide = wide.run(a.possibleCalls(func(string) bool { return true }))
	return nil
}

// An analysis holds the whole program, until its graphs are made.
type analysis struct {
	*Program
	ssa      *ssa.Program
	mentions []mentions
}

func (a *analysis) load(ctx context.Context) error {
	a.ssa.CreatePackage(types.Unsafe, nil, nil, true)
	loader := typecheck.Loader{Fset: a.ssa.Fset, Sizes: types.SizesFor("gc", a.toolchain.Arch), Listed: a.listed,
		Visit: func(pkg *typecheck.Package) {
			a.noteAside(pkg)
			for _, imported := range pkg.Types.Imports() {
				if a.ssa.Package(imported) == nil { // go/types makes up a package for an import that fails
					a.ssa.CreatePackage(imported, nil, nil, false)
				}
			}
			// Building at once lets go of the package's syntax.
			a.ssa.CreatePackage(pkg.Types, pkg.Files, pkg.Info, true).Build()
		}}
	for _, importPath := range slices.Sorted(maps.Keys(a.listed)) {
		if _, err := loader.Import(importPath); ctx.Err() != nil || err != nil && len(a.listed[importPath].GoFiles) > 0 {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return a.noteOthers()
}
