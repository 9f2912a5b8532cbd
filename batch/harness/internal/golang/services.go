package golang

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/ccompiler"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/inputs"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/service"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/testrun"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// A served is a main package as a service. It builds as a suite in its folder would, with cgo if it needs that.
type served struct {
	*service.Program
	adapter.NoFunctions
	folder    *suite
	described func() scenario.Application
}

var _ adapter.Service = (*served)(nil)

func serviceName(importPath string) string { return importPath + " as a service" }

// addServices makes the routes behaviours, and gives each to the program that has the most of those that link it.
func (m *module) addServices(repository fs.FS, component *adapter.Component) {
	routes, units := component.API.Routes, map[string]*unit{}
	if len(routes) == 0 {
		return
	}
	for _, u := range component.Units {
		units[u.Name()] = u.(*unit)
	}
	var programs []*served
	for _, pkg := range m.source.Packages {
		if pkg.Types.Name() == "main" && pkg.Types.Scope().Lookup("main") != nil {
			programs = append(programs, m.newServed(repository, units, pkg.ImportPath, routes))
		}
	}
	slices.SortStableFunc(programs, func(a, b *served) int { return len(b.Routes) - len(a.Routes) })
	taken := map[runs.Route]bool{}
	for _, s := range programs {
		s.Routes = slices.DeleteFunc(s.Routes, func(route runs.Route) bool { return taken[route] })
		for _, route := range s.Routes {
			taken[route] = true
		}
		if len(s.Routes) > 0 {
			component.Units = append(component.Units, s)
		}
	}
	for _, route := range routes {
		b := runs.Behaviour{Symbol: route.Symbol, Kind: runs.KindRoute, File: route.File, Line: route.Line}
		if !taken[route] {
			b.Obstacle = runs.Obstacle{Reason: runs.ReasonNoTest, Detail: "No program of this module that builds serves it."}
		}
		component.API.Behaviours = append(component.API.Behaviours, b)
	}
}

func (m *module) newServed(repository fs.FS, units map[string]*unit, importPath string, routes []runs.Route) *served {
	s := &served{folder: m.suiteIn(repository, importPath, units, units[importPath].graph, (*inputs.Graph).Imported)}
	s.Program = &service.Program{
		Main: units[importPath].pkg, Imports: s.folder.graph.Imported(importPath), Repository: repository,
		Arch: m.workshop.Toolchain.Arch, Offer: m.workshop.Environment().Offer(),
	}
	for _, u := range s.folder.reached {
		s.Linked = append(s.Linked, u.pkg)
	}
	for _, route := range routes {
		if slices.ContainsFunc(s.folder.reached, func(u *unit) bool { return u.dir == path.Dir(route.File) }) {
			s.Routes = append(s.Routes, route)
		}
	}
	s.described = sync.OnceValue(func() scenario.Application {
		var blocks []adapter.Block
		for _, u := range s.folder.instrumentable() {
			mutants, _ := u.Mutants()
			blocks = append(blocks, mutants.Blocks...)
		}
		return s.Describe(blocks)
	})
	return s
}

func (s *served) Name() string                      { return serviceName(s.Main.ImportPath) }
func (s *served) Reaches() []string                 { return s.folder.Reaches() }
func (s *served) Application() scenario.Application { return s.described() }

func (s *served) Inputs() adapter.Inputs {
	in, app := s.folder.graph.OfPackage(s.Main.ImportPath), s.described()
	for _, name := range app.Files {
		name = path.Join(s.Main.Module.Dir, name)
		in.Paths = append(in.Paths, name, name+"/...")
	}
	for _, database := range app.Databases {
		if database.Migrations != "" {
			in.Paths = append(in.Paths, path.Dir(database.Migrations)+"/...")
		}
	}
	described, _ := json.Marshal(app) // it holds only plain values
	if in.Facts = append(in.Facts, "application "+runs.Digest(described)); len(s.folder.cgo) > 0 {
		in.Facts = append(in.Facts, "C compiler "+ccompiler.Find().Version)
	}
	return in
}

// build lays some files in the place of the main package's own tests.
func (s *served) build(files map[string][]byte, build func(*suite, map[string][]byte) (*testrun.Tests, error)) (*testrun.Tests, error) {
	return s.folder.buildAsNeeded(func(folder *suite) (*testrun.Tests, error) {
		overlay := map[string][]byte{}
		for _, file := range s.Main.Tests {
			overlay[file.Path] = nil
		}
		maps.Copy(overlay, files)
		tests, err := build(folder, overlay)
		if err == nil {
			tests.Gets, tests.ReadsLittle = gotool.Servers, true
		}
		return tests, err
	})
}

func (s *served) Player(ctx context.Context) (adapter.Player, error) {
	files, err := s.PlayerFiles()
	if err != nil {
		return nil, err
	}
	tests, err := s.build(files, func(folder *suite, overlay map[string][]byte) (*testrun.Tests, error) {
		binary, _, err := folder.buildWithMutants(ctx, folder.instrumentable(), overlay, sealed.Hooks)
		return &testrun.Tests{Binary: binary}, err
	})
	if err != nil {
		return nil, err
	}
	return &service.Player{Binary: tests.Binary, Workshop: s.folder.workshop}, nil
}

func (s *served) buildGenerated(
	generated []adapter.File, build func(*suite, map[string][]byte) (*testrun.Tests, error),
) (adapter.Mutated, error) {
	files, err := s.Borrowed()
	if err != nil {
		return nil, err
	}
	maps.Copy(files, overlayOf(generated))
	return orNil(s.build(files, build))
}

func (s *served) Build(ctx context.Context, generated []adapter.File) (adapter.Tests, error) {
	return s.buildGenerated(generated, func(folder *suite, overlay map[string][]byte) (*testrun.Tests, error) {
		binary, err := folder.workshop.BuildTests(ctx, folder.module, folder.dir, overlay)
		return folder.tests(binary, nil, parseTests(generated)), err
	})
}

func (s *served) Instrument(ctx context.Context, generated []adapter.File) (adapter.Mutated, error) {
	return s.buildGenerated(generated, func(folder *suite, overlay map[string][]byte) (*testrun.Tests, error) {
		return folder.instrument(ctx, folder.instrumentable(), overlay, nil, parseTests(generated))
	})
}
