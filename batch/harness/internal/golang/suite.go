package golang

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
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
	// sound is set once its tests have been seen to compile and start.
	sound atomic.Bool
}

func newSuite(m *module, repository fs.FS, listed gotool.ListedPackage, units map[string]*unit, g *inputs.Graph) *suite {
	dir, _ := g.Dir(listed)
	importable := len(listed.GoFiles)+len(listed.CgoFiles)+len(listed.TestGoFiles) > 0
	s := &suite{testedPackage: testedPackage{m.workshop, m.Module, g, listed.ImportPath, dir, listed.Name, importable}}
	for _, importPath := range g.Linked(listed.ImportPath) {
		if u := units[importPath]; u != nil {
			s.reached = append(s.reached, u)
		}
	}
	if u := units[listed.ImportPath]; u != nil {
		u.host = s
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

func (s *suite) Inputs() adapter.Inputs { return s.graph.OfTests(s.importPath) }

func (s *suite) Reaches() (names []string) {
	for _, u := range s.reached {
		names = append(names, u.Name())
	}
	return names
}

func (s *suite) Hosts() []string {
	if slices.Contains(s.Reaches(), s.importPath) {
		return []string{s.importPath}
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
	tests, err := s.build(ctx, generated)
	if err != nil {
		return nil, err
	}
	return tests, nil
}

func (s *suite) build(ctx context.Context, generated []adapter.File) (*testrun.Tests, error) {
	var binary gotool.Binary
	var err error
	if len(generated) > 0 && s.canLendBinary() {
		binary, err = s.workshop.BuildTestsTwice(ctx, s.module, s.dir, overlayOf(generated))
	} else {
		binary, err = s.workshop.BuildTests(ctx, s.module, s.dir, overlayOf(generated))
	}
	if err != nil {
		return nil, err
	}
	return s.tests(binary, s.files(), parseTests(generated)), nil
}

// canLendBinary reports whether generated tests run the same beside the suite's tests, if those are left out, as alone.
func (s *suite) canLendBinary() bool {
	return s.sound.Load() && !slices.ContainsFunc(s.files(), func(file testFile) bool { return testrun.SetsUp(file.syntax) })
}

// Instrument leaves a unit as it is if it has no mutants to give. The unit says why.
func (s *suite) Instrument(ctx context.Context) (adapter.Mutated, error) {
	units := slices.DeleteFunc(slices.Clone(s.reached), func(u *unit) bool {
		_, err := u.instrumented()
		return err != nil
	})
	tests, err := s.instrument(ctx, units, map[string][]byte{}, s.files(), nil)
	if err != nil {
		return nil, err
	}
	return watchedSuite{tests, s}, nil
}

// A watchedSuite learns from its runs whether the suite is sound.
type watchedSuite struct {
	adapter.Mutated
	suite *suite
}

func (w watchedSuite) Run(ctx context.Context, options adapter.RunOptions) (adapter.SuiteRun, error) {
	run, err := w.Mutated.Run(ctx, options)
	if run.Ended {
		w.suite.sound.Store(true)
	}
	return run, err
}
