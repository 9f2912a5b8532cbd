package printer

import (
	"fmt"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

// imports gives each package that a file uses a name that nothing else has.
type imports struct {
	fieldsByName bool // so that a struct whose fields were reordered is written as before
	callplan.Speller
	names     map[string]string // by import path
	taken     map[string]bool
	variables map[string]bool // the local names of the file's tests
	// shared holds the package-level names of all files,
	// and declared those of this one, by the name that was asked for.
	shared       map[string]bool
	declared     map[string]string
	declarations []string
	asserts      string // as in Habits
	home         string // the import path of the package that the file is in, unless it is an external test
}

func newImports(shared map[string]bool) *imports {
	im := &imports{
		names: map[string]string{}, taken: map[string]bool{}, variables: map[string]bool{},
		shared: shared, declared: map[string]string{},
	}
	im.Qualifier = func(p callplan.Package) string {
		if p.Path == im.home {
			return ""
		}
		return im.name(p.Path, p.Name)
	}
	maps.Copy(im.taken, shared)
	ours := []string{"t", "tt", "tests", "err", "got", "each", "i"}
	for _, name := range slices.Concat(types.Universe.Names(), ours) {
		im.taken[name] = true
	}
	return im
}

func (im *imports) name(importPath, preferred string) string {
	if im.names[importPath] == "" {
		name := preferred
		for im.taken[name] || im.variables[name] {
			name += "pkg"
		}
		im.names[importPath], im.taken[name] = name, true
	}
	return im.names[importPath]
}

// declare adds a declaration to the file, once for each preferred name, and returns the name that it got.
// Each file has its own declarations, so that it can be deleted alone.
func (im *imports) declare(preferred string, write func(name string) string) string {
	if im.declared[preferred] == "" {
		name := preferred
		for n := 2; im.taken[name] || im.variables[name]; n++ {
			name = fmt.Sprint(preferred, n)
		}
		im.declared[preferred], im.taken[name], im.shared[name] = name, true, true
		im.declarations = append(im.declarations, write(name))
	}
	return im.declared[preferred]
}

// block writes the import declaration, with the standard packages apart.
func (im *imports) block(module string) string {
	var standard, own []string
	for _, importPath := range slices.Sorted(maps.Keys(im.names)) {
		line := fmt.Sprintf("%q\n", importPath)
		if name := im.names[importPath]; name != path.Base(importPath) {
			line = name + " " + line
		}
		host, _, _ := strings.Cut(importPath, "/")
		if importPath == module || strings.HasPrefix(importPath, module+"/") || strings.Contains(host, ".") {
			own = append(own, line)
		} else {
			standard = append(standard, line)
		}
	}
	return "import (\n" + strings.Join(standard, "") + "\n" + strings.Join(own, "") + ")\n"
}

// around returns a file's text after its package clause.
func (im *imports) around(module, body string) string {
	return im.block(module) + body + "\n" + strings.Join(im.declarations, "\n")
}
