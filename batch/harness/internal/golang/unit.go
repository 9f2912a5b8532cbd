package golang

import (
	"context"
	"fmt"
	"go/ast"
	"go/version"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/mutate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A unit is one Go package.
type unit struct {
	workshop     *gotool.Workshop
	pkg          *source.Package
	functions    []api.Function
	barred       func() map[string]string
	instrumented func() (*mutate.Instrumented, error)
}

func newUnit(workshop *gotool.Workshop, pkg *source.Package, described api.Package) *unit {
	return &unit{workshop: workshop, pkg: pkg, functions: described.Functions, barred: described.Barred, instrumented: sync.OnceValues(func() (*mutate.Instrumented, error) {
		return mutate.Instrument(pkg, described.Guards)
	})}
}

func (u *unit) Name() string { return u.pkg.ImportPath }

func (u *unit) Targets() []adapter.Target {
	var targets []adapter.Target
	for _, function := range u.functions {
		targets = append(targets, function.Target)
	}
	return targets
}

func (u *unit) Merged() []string {
	var tests []string
	for _, file := range u.pkg.Tests {
		for _, declaration := range file.Syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && printer.Printed(file.Path) && testName.MatchString(function.Name.Name) {
				tests = append(tests, u.pkg.Qualify(function.Name.Name))
			}
		}
	}
	return tests
}

func (u *unit) Mutants() (adapter.Mutants, error) {
	instrumented, err := u.instrumented()
	if err != nil {
		return adapter.Mutants{}, err
	}
	return instrumented.Mutants, nil
}

func (u *unit) Print(tests []adapter.Test) ([]adapter.File, error) {
	return printer.Print(u.pkg, u.functions, tests, u.workshop.Toolchain.Arch)
}

func (u *unit) Call(symbol string, args []value.Value) string {
	return printer.Call(u.function(symbol), args)
}

func (u *unit) Identify(symbol string, args []value.Value) string {
	return printer.Identify(u.function(symbol), args)
}

func (u *unit) Like([]adapter.Target) adapter.Unit { return u }

func (u *unit) Results(symbol string, results []value.Value) map[string]string {
	return printer.Results(u.function(symbol), results)
}

func (u *unit) function(symbol string) api.Function {
	return u.functions[slices.IndexFunc(u.functions, func(f api.Function) bool { return f.Symbol == symbol })]
}

// overlay lays the selected tests over the package, without touching the source.
func (u *unit) overlay(tests adapter.Selection) map[string][]byte {
	overlay := map[string][]byte{}
	if !tests.Own {
		for _, file := range u.pkg.Tests {
			overlay[file.Path] = nil
		}
	}
	for _, file := range tests.Generated {
		overlay[file.Path] = file.Content
	}
	return overlay
}

// addTestFile adds a file of ours to the package's external tests. It sorts last, so its init runs after the others.
func (u *unit) addTestFile(overlay map[string][]byte, declarations string) {
	overlay[path.Join(u.pkg.Dir, "zzzz_fleetproof_sealed_test.go")] = fmt.Appendf(nil, "package %s_test\n\n%s", u.pkg.Types.Name(), declarations)
}

// buildInstrumented compiles the package with its mutants, the overlay, and the named sealed packages.
func (u *unit) buildInstrumented(ctx context.Context, overlay map[string][]byte, packages ...string) (gotool.Binary, error) {
	instrumented, err := u.instrumented()
	if err != nil {
		return gotool.Binary{}, err
	}
	m := u.pkg.Module.Module
	maps.Copy(overlay, instrumented.Files)
	for _, name := range packages {
		for file, content := range sealed.Files(m.Path, name) {
			overlay[path.Join(m.Dir, file)] = content
		}
	}
	var flags []string
	// The hooks are generic. Go 1.21 has that, and still gives loop variables their old meaning.
	if version.Compare(m.GoVersion, "go1.21") < 0 {
		flags = append(flags, "-gcflags=-lang=go1.21")
	}
	return u.workshop.BuildTests(ctx, m, u.pkg.Dir, overlay, flags...)
}
