package golang

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/inputs"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/testrun"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/typecheck"
)

// A testedPackage is a folder for which test binaries are built. It may have no production code.
type testedPackage struct {
	workshop              *gotool.Workshop
	module                gotool.Module
	graph                 *inputs.Graph
	importPath, dir, name string
	importable            bool // false if it has only external tests
	gets                  gotool.Provision
}

func (p testedPackage) Name() string { return p.importPath }

func (p testedPackage) qualify(name string) string {
	return source.Qualify(p.module.Path, p.importPath, name)
}

// addTestFile adds a file of ours to the package's external tests. It sorts last, so its init runs after the others.
func (p testedPackage) addTestFile(overlay map[string][]byte, declarations string) {
	file := path.Join(p.dir, "zzzz_fleetproof_sealed_test.go")
	overlay[file] = fmt.Appendf(nil, "package %s_test\n\n%s", p.name, declarations)
}

// buildWithMutants compiles the overlay, the named sealed packages, and units with their mutants.
func (p testedPackage) buildWithMutants(
	ctx context.Context, units []*unit, overlay map[string][]byte, packages ...string,
) (gotool.Binary, testrun.Code, error) {
	var flags []string
	code := testrun.Code{}
	for _, u := range units {
		instrumented, err := u.instrumented()
		if err != nil {
			return gotool.Binary{}, nil, err
		}
		maps.Copy(overlay, instrumented.Files)
		code.Add(instrumented)
		// The hooks are generic. Go 1.21 has that, and still gives loop variables their old meaning.
		if version.Compare(p.module.GoVersion, "go1.21") < 0 {
			flags = append(flags, gotool.CompilerFlag(u.importPath, "-lang=go1.21"))
		}
	}
	for _, name := range packages {
		for file, content := range sealed.Files(p.module.Path, name) {
			overlay[path.Join(p.module.Dir, file)] = content
		}
	}
	binary, err := p.workshop.BuildTests(ctx, p.module, p.dir, overlay, flags...)
	return binary, code, err
}

// instrument builds tests with the mutants of units. own are the repository's test files that the overlay leaves.
func (p testedPackage) instrument(
	ctx context.Context, units []*unit, overlay map[string][]byte, own, generated []testFile,
) (*testrun.Tests, error) {
	imports := fmt.Sprintf("import _fleetproof %q\n", sealed.ImportPath(p.module.Path, sealed.Hooks))
	if p.importable {
		imports += fmt.Sprintf("import _ %q\n", p.importPath) // so that it has been initialised
	}
	p.addTestFile(overlay, imports+"\nfunc init() { _fleetproof.BeginTests() }\n")
	binary, code, err := p.buildWithMutants(ctx, units, overlay, sealed.Hooks)
	if err != nil {
		return nil, err
	}
	tests := p.tests(binary, own, generated)
	tests.Code = code
	return tests, nil
}

func (p testedPackage) tests(binary gotool.Binary, own, generated []testFile) *testrun.Tests {
	var imports []string
	for _, file := range generated {
		for _, spec := range file.syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // it has compiled
			imports = append(imports, imported)
		}
	}
	names := p.list(slices.Concat(own, generated))
	binary.Gets = p.gets
	return &testrun.Tests{
		Binary: binary, Workshop: p.workshop, Qualify: p.qualify, Names: names,
		Imported: p.graph.Beyond(p.importPath, imports),
	}
}

// A testFile is parsed as far as it parses. The compiler reports the rest.
type testFile struct {
	path   string
	syntax *ast.File
}

func parseTests(files []adapter.File) (parsed []testFile) {
	for _, file := range files {
		syntax, _, _ := typecheck.Parse(token.NewFileSet(), file.Path, file.Content, parser.ParseComments)
		parsed = append(parsed, testFile{file.Path, syntax})
	}
	return parsed
}

// list returns the native names of the tests in files, in their usual order.
func (p testedPackage) list(files []testFile) []string {
	var internal, external []*ast.File
	byPath := func(a, b testFile) int { return strings.Compare(a.path, b.path) }
	for _, file := range slices.SortedFunc(slices.Values(files), byPath) {
		if file.syntax.Name.Name == p.name {
			internal = append(internal, file.syntax)
		} else {
			external = append(external, file.syntax)
		}
	}
	return testrun.List(append(internal, external...))
}

func overlayOf(generated []adapter.File) map[string][]byte {
	overlay := map[string][]byte{}
	for _, file := range generated {
		overlay[file.Path] = file.Content
	}
	return overlay
}
