// Package printer writes cases as table-driven Go tests that need only what the
// module imports already, and are valid at any language version.
package printer

import (
	"fmt"
	"go/build"
	"go/build/constraint"
	"go/format"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// Header starts a file of generated tests.
const Header = "// These tests were written by fleetproof from observed results. They describe\n" +
	"// what the code does today, and are yours to edit.\n\n"

// Print returns a test file beside each source file that has tests, and another for private functions unless all go
// inside the package.
func Print(p *source.Package, functions []api.Function, tests []adapter.Test, arch string) ([]adapter.File, error) {
	var files []adapter.File
	habits := HabitsOf(p)
	for _, inside := range []bool{false, true} {
		taken := api.TakenNames(p, inside)
		for _, file := range p.Files {
			im, stem := newImports(taken), strings.TrimSuffix(path.Base(file.Path), ".go")
			if im.asserts = habits.Asserts; inside {
				im.home, stem = p.ImportPath, stem+map[bool]string{false: "_internal"}[habits.Inside]
			}
			printed := adapter.File{Path: FreePath(p, stem)}
			var body strings.Builder
			for _, function := range functions {
				i := slices.IndexFunc(tests, func(test adapter.Test) bool { return test.Symbol == function.Symbol })
				if function.File == file && (function.Inside || habits.Inside) == inside && i >= 0 {
					newTable(im, function.Plan).write(&body, NativeName(tests[i].Name), tests[i].Cases)
					printed.Tests = append(printed.Tests, tests[i].Name)
				}
			}
			if len(printed.Tests) == 0 {
				continue
			}
			text := BuildLine(file, arch) + Header + Clause(p, inside) + im.around(p.Module.Path, body.String())
			var err error
			if printed.Content, err = format.Source([]byte(text)); err != nil {
				return nil, fmt.Errorf("printing tests for %s: %w", file.Path, err)
			}
			files = append(files, printed)
		}
	}
	return files, nil
}

// Clause is that of a test file inside a package, or of an external one.
func Clause(p *source.Package, inside bool) string {
	if inside {
		return "package " + p.Types.Name() + "\n\n"
	}
	return "package " + p.Types.Name() + "_test\n\n"
}

// NativeName returns a test's name without the folder that makes it unique in a module.
func NativeName(test string) string { return test[strings.LastIndex(test, ".")+1:] }

var printedPath = regexp.MustCompile(`_fleetproof\d*_test\.go$`)

// Printed reports whether a test file has a name that Print gives.
func Printed(file string) bool { return printedPath.MatchString(file) }

// FreePath is that of a new test file in a package.
func FreePath(p *source.Package, stem string) string {
	name := stem + "_fleetproof_test.go"
	for n := 2; slices.Contains(p.Entries, name); n++ {
		name = fmt.Sprintf("%s_fleetproof%d_test.go", stem, n)
	}
	return path.Join(p.Dir, name)
}

// BuildLine keeps a test to the builds that have its source file, whether a comment or the file's name decides that.
func BuildLine(file *source.File, arch string) string {
	var conditions []constraint.Expr
	for _, group := range file.Syntax.Comments {
		for _, comment := range group.List {
			condition, err := constraint.Parse(comment.Text)
			if err == nil && comment.Pos() < file.Syntax.Package && len(conditions) == 0 {
				conditions = append(conditions, condition)
			}
		}
	}
	others := []struct{ goos, goarch, needed string }{{"windows", arch, "linux"}, {"linux", "s390x", arch}}
	for _, other := range others {
		context := build.Context{GOOS: other.goos, GOARCH: other.goarch, OpenFile: func(string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("package p")), nil
		}}
		if matches, _ := context.MatchFile(".", path.Base(file.Path)); !matches {
			conditions = append(conditions, &constraint.TagExpr{Tag: other.needed})
		}
	}
	if len(conditions) == 0 {
		return ""
	}
	all := conditions[0]
	for _, condition := range conditions[1:] {
		all = &constraint.AndExpr{X: all, Y: condition}
	}
	return "//go:build " + all.String() + "\n\n"
}
