package python

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
)

// freeTestFile takes no name that a test file has in any folder, since pytest refuses two that are alike.
// It lies beside the module's own tests, if one file is named for it.
func (own *ownPackage) freeTestFile(module string, taken []string) string {
	stem := "test_" + strings.ReplaceAll(module[strings.Index(module, ".")+1:], ".", "_") + "_fleetproof"
	name := stem + ".py"
	for n := 2; slices.ContainsFunc(taken, func(file string) bool { return path.Base(file) == name }); n++ {
		name = fmt.Sprintf("%s%d.py", stem, n)
	}
	last := module[strings.LastIndex(module, ".")+1:]
	if namesakes := slices.DeleteFunc(slices.Clone(own.tests), func(file string) bool {
		return path.Base(file) != "test_"+last+".py" && path.Base(file) != last+"_test.py"
	}); len(namesakes) == 1 {
		return path.Join(path.Dir(namesakes[0]), name)
	}
	return path.Join(own.testFolder(), name)
}

// testFolder is the outermost that already has tests. Without any, Django's runner would not look into a plain folder.
func (own *ownPackage) testFolder() string {
	// A test.py within a package is often the settings for tests.
	tests := slices.DeleteFunc(slices.Clone(own.tests), func(file string) bool { return strings.HasSuffix(within(own.dir, file), "/test.py") })
	if len(tests) > 0 {
		outermost := path.Dir(slices.MinFunc(tests, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }))
		// A folder such as tests/crud is for its own subject, where tests/unit is for all.
		if above := path.Dir(outermost); path.Base(above) == "tests" && path.Base(outermost) != "unit" &&
			slices.ContainsFunc(tests, func(file string) bool { return within(above, file) != "" && within(outermost, file) == "" }) {
			return above
		}
		return outermost
	} else if own.described.Manage != "" {
		return path.Join(own.dir, path.Dir(own.described.Manage))
	}
	return path.Join(own.dir, "tests")
}

// placement has a root where a test needs one: pytest puts only a test's own folder on the path, and nothing installs
// an application.
func (own *ownPackage) placement(testFile string) printer.Placement {
	d := own.described
	at := printer.Placement{Unittest: !own.isDependency && (d.Runners.lackPytest() || d.Manage != "" && !d.Runners.Pytest), Style: own.style()}
	at.Variables = own.variables
	if !own.installable && path.Dir(testFile) != own.roots[0] {
		at.Root, _ = filepath.Rel(path.Dir(testFile), own.roots[0]) // both are relative
	}
	return at
}

// formatter is the settings of ruff or of black.
type formatter struct {
	LineLength int `toml:"line-length"`
	Format     struct {
		QuoteStyle string `toml:"quote-style"`
	}
}

// style is what the project's formatter would make of a file. Settings that cannot be read are none.
func (own *ownPackage) style() (style printer.Style) {
	for _, file := range own.settings("pyproject.toml", "ruff.toml", ".ruff.toml") { // the nearest come last
		var settings struct {
			formatter
			Tool struct{ Ruff, Black formatter }
		}
		text, _ := adapter.ReadText(os.DirFS(own.workspace.Source), file)
		if _, err := toml.Decode(text, &settings); err == nil {
			style.Width = cmp.Or(settings.LineLength, settings.Tool.Ruff.LineLength, settings.Tool.Black.LineLength, style.Width)
			if quotes := cmp.Or(settings.Format.QuoteStyle, settings.Tool.Ruff.Format.QuoteStyle); quotes != "" {
				style.SingleQuotes = quotes == "single"
			}
		}
	}
	return style
}
