package golang

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/inputs"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/mutate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// A unit is one Go package.
type unit struct {
	testedPackage
	pkg          *source.Package
	functions    []api.Function
	guards       api.Guards
	barred       func() map[string]string
	instrumented func() (*mutate.Instrumented, error)
}

var (
	_ adapter.ScreeningUnit = (*unit)(nil)
	_ adapter.Carver        = (*unit)(nil)
	_ adapter.Comparer      = (*unit)(nil)
)

func newUnit(
	w *gotool.Workshop, pkg *source.Package, described api.Package, in *mutate.Instrumenter, g *inputs.Graph,
) *unit {
	return &unit{
		testedPackage: testedPackage{w, pkg.Module.Module, g, pkg.ImportPath, pkg.Dir, pkg.Types.Name(), true, gotool.Nothing},
		pkg:           pkg, functions: described.Functions, guards: described.Guards, barred: described.Barred,
		instrumented: sync.OnceValues(func() (*mutate.Instrumented, error) { return in.Instrument(pkg, described.Guards) }),
	}
}

// Inputs has a fact for the targets and guards. They follow calls through interfaces, also into packages that this one
// does not import.
func (u *unit) Inputs() adapter.Inputs {
	var described []string
	for _, function := range u.functions {
		target, _ := json.Marshal(function.Function) // it holds only plain values
		described = append(described,
			function.Test+function.Reach+string(target)+printer.Driven(function, u.module.Path, "driver", map[string]bool{}))
	}
	for at, hook := range u.guards.Before {
		described = append(described, u.pkg.Position(at).String()+hook)
	}
	described = append(described, fmt.Sprint(printer.HabitsOf(u.pkg)))
	slices.Sort(described)
	in := u.graph.OfPackage(u.importPath)
	in.Facts = append(in.Facts, "targets "+runs.Digest(fmt.Appendf(nil, "%q", described)))
	return in
}

func (u *unit) Targets() []adapter.Target {
	var targets []adapter.Target
	for _, function := range u.functions {
		targets = append(targets, function.Target)
	}
	return targets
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

func (u *unit) Like(adapter.Unit) adapter.Unit { return u }

func (u *unit) Results(symbol string, results []value.Value) map[string]string {
	return printer.Results(u.function(symbol), results)
}

func (u *unit) function(symbol string) api.Function {
	return u.functions[slices.IndexFunc(u.functions, func(f api.Function) bool { return f.Symbol == symbol })]
}

// overlay puts generated tests in the place of the package's own, without touching the source.
func (u *unit) overlay(generated []adapter.File) map[string][]byte {
	overlay := map[string][]byte{}
	for _, file := range u.pkg.Tests {
		overlay[file.Path] = nil
	}
	maps.Copy(overlay, overlayOf(generated))
	return overlay
}

func (u *unit) Build(ctx context.Context, generated []adapter.File) (adapter.Tests, error) {
	overlay := u.overlay(generated)
	u.addTestFile(overlay, "") // with no test file at all, the go command would build nothing
	binary, err := u.workshop.BuildTests(ctx, u.module, u.dir, overlay)
	if err != nil {
		return nil, err
	}
	return u.tests(binary, nil, parseTests(generated)), nil
}

func (u *unit) Instrument(ctx context.Context, generated []adapter.File) (adapter.Mutated, error) {
	return orNil(u.instrument(ctx, []*unit{u}, u.overlay(generated), nil, parseTests(generated)))
}

// buildInstrumented compiles the package with its mutants, the overlay, and the named sealed packages.
func (u *unit) buildInstrumented(
	ctx context.Context, overlay map[string][]byte, packages ...string,
) (gotool.Binary, error) {
	binary, _, err := u.buildWithMutants(ctx, []*unit{u}, overlay, packages...)
	return binary, err
}
