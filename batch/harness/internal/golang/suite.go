package golang

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/ccompiler"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/inputs"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/testrun"
)

// A suite is the repository's tests in one folder.
type suite struct {
	testedPackage
	reached []*unit
	files   func() []testFile
	// cgo names the packages in its binary that have C. withoutCgo is then the same suite with cgo off, if it has one.
	cgo        []string
	withoutCgo *suite
}

// suites returns one for each folder with tests, by name. g is the module's graph without cgo.
func (m *module) suites(repository fs.FS, units map[string]*unit, g *inputs.Graph) (suites []adapter.OwnSuite) {
	var names []string
	for _, listed := range slices.Concat(m.tested, m.testedWithCgo) {
		if hasTests(listed) {
			names = append(names, listed.ImportPath)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if s := m.suiteIn(repository, name, units, g, (*inputs.Graph).Linked); s != nil {
			suites = append(suites, s)
		}
	}
	return suites
}

func hasTests(listed gotool.ListedPackage) bool {
	return !listed.DepOnly && listed.ForTest == "" && len(listed.TestGoFiles)+len(listed.XTestGoFiles) > 0
}

// suiteIn has cgo if what links gives for the package has C. It is nil for a folder that has nothing to build.
func (m *module) suiteIn(
	repository fs.FS, importPath string, units map[string]*unit, g *inputs.Graph, links func(*inputs.Graph, string) []string,
) (s *suite) {
	if listed := g.Listed(importPath); hasTests(listed) || units[importPath] != nil && listed.Name == "main" {
		s = m.newSuite(repository, listed, units, g, links(g, importPath))
	}
	if m.withCgo == nil {
		m.withCgo = m.dependencies(m.testedWithCgo)
	}
	linked := links(m.withCgo, importPath)
	if cgo := m.withCgo.WithCgo(linked); len(cgo) > 0 {
		without := s
		s = m.newSuite(repository, m.withCgo.Listed(importPath), units, m.withCgo, linked)
		s.cgo, s.withoutCgo, s.module.Cgo = cgo, without, true
	}
	return s
}

func (m *module) newSuite(
	repository fs.FS, listed gotool.ListedPackage, units map[string]*unit, g *inputs.Graph, linked []string,
) *suite {
	dir, _ := g.Dir(listed)
	importable := len(listed.GoFiles)+len(listed.CgoFiles)+len(listed.TestGoFiles) > 0
	s := &suite{testedPackage: testedPackage{
		m.workshop, m.Module, g, listed.ImportPath, dir, listed.Name, importable, gotool.Everything,
	}}
	for _, importPath := range linked {
		if u := units[importPath]; u != nil {
			s.reached = append(s.reached, u)
		}
	}
	s.files = sync.OnceValue(func() []testFile {
		var files []adapter.File
		for _, name := range slices.Concat(listed.TestGoFiles, listed.XTestGoFiles) {
			content, _ := fs.ReadFile(repository, path.Join(dir, name)) // the compiler reports one that cannot be read
			files = append(files, adapter.File{Path: path.Join(dir, name), Content: append([]byte{}, content...)})
		}
		return parseTests(files)
	})
	return s
}

// Inputs has the folders in which start-up code may look for a file. One that it does not find there leaves no trace.
func (s *suite) Inputs() adapter.Inputs {
	in := s.graph.OfTests(s.importPath)
	in.Paths = append(in.Paths, path.Join(s.dir, "testdata/..."))
	if slices.ContainsFunc(s.files(), func(file testFile) bool { return testrun.SetsUp(file.syntax) }) {
		for dir := s.dir; dir != "."; {
			dir = path.Dir(dir)
			in.Paths = append(in.Paths, dir)
		}
	}
	if len(s.cgo) > 0 {
		in.Facts = append(in.Facts, "C compiler "+ccompiler.Find().Version)
	}
	if s.withoutCgo != nil {
		other := s.withoutCgo.Inputs()
		in.Paths, in.Facts = append(in.Paths, other.Paths...), append(in.Facts, other.Facts...)
	}
	return in
}

func (s *suite) Reaches() (names []string) {
	for _, u := range s.reached {
		names = append(names, u.Name())
	}
	return names
}

func (s *suite) Hosts() []string {
	if slices.Contains(s.Reaches(), s.importPath) {
		return []string{s.importPath, serviceName(s.importPath)}
	}
	return nil
}

func (s *suite) Merged() (tests []string) {
	printed := slices.DeleteFunc(slices.Clone(s.files()), func(file testFile) bool { return !printer.Printed(file.path) })
	for _, test := range s.list(printed) {
		tests = append(tests, s.qualify(test))
	}
	return tests
}

func (s *suite) Build(ctx context.Context, generated []adapter.File) (adapter.Tests, error) {
	return orNil(s.buildAsNeeded(func(s *suite) (*testrun.Tests, error) {
		binary, err := s.workshop.BuildTests(ctx, s.module, s.dir, overlayOf(generated))
		if err != nil {
			return nil, err
		}
		return s.tests(binary, s.files(), parseTests(generated)), nil
	}))
}

// instrumentable leaves out a unit that has no mutants to give. The unit says why.
func (s *suite) instrumentable() []*unit {
	return slices.DeleteFunc(slices.Clone(s.reached), func(u *unit) bool {
		_, err := u.instrumented()
		return err != nil
	})
}

func (s *suite) Instrument(ctx context.Context) (adapter.Mutated, error) {
	units := s.instrumentable()
	return orNil(s.buildAsNeeded(func(s *suite) (*testrun.Tests, error) {
		return s.instrument(ctx, units, map[string][]byte{}, s.files(), nil)
	}))
}

// orNil keeps a nil pointer out of the interface.
func orNil(tests *testrun.Tests, err error) (adapter.Mutated, error) {
	if err != nil {
		return nil, err
	}
	return tests, nil
}
