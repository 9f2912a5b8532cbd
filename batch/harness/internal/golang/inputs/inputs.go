// Package inputs says which files and versions the builds of a package depend on.
//
// It names the files that the go command selects, and not the folders of imported packages: a file that is added,
// or that a build tag lets in, changes the selection itself.
package inputs

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
)

// A Graph is a module's packages and their tests, with all that they import.
type Graph struct {
	listed           map[string]gotool.ListedPackage
	source, manifest string
	facts            []string
}

// New takes the output of `go list -deps -test` in the folder source. facts hold for every package.
func New(listed []gotool.ListedPackage, source, manifest string, facts []string) *Graph {
	g := &Graph{listed: map[string]gotool.ListedPackage{}, source: source, manifest: manifest, facts: facts}
	for _, p := range listed {
		g.listed[p.ImportPath] = p
	}
	return g
}

// Dir returns a package's folder in the repository, if it lies there.
func (g *Graph) Dir(p gotool.ListedPackage) (string, bool) {
	dir, err := filepath.Rel(g.source, p.Dir)
	return dir, err == nil && filepath.IsLocal(dir)
}

// Linked returns the import paths of the packages in a package's test binary.
func (g *Graph) Linked(importPath string) []string {
	var linked []string
	for _, variant := range g.withTests(importPath) {
		plain, _, _ := strings.Cut(variant, " [")
		linked = append(linked, plain)
	}
	return sorted(linked)
}

// Imported is Linked without what only the package's tests import.
func (g *Graph) Imported(importPath string) []string { return sorted(g.withImports(importPath)) }

// Listed is empty for a package that the graph lacks.
func (g *Graph) Listed(importPath string) gotool.ListedPackage { return g.listed[importPath] }

// WithCgo returns those of some packages that have C, apart from the standard library's.
func (g *Graph) WithCgo(linked []string) []string {
	return slices.DeleteFunc(slices.Clone(linked), func(name string) bool {
		return g.listed[name].Standard || len(g.listed[name].CgoFiles) == 0
	})
}

func (g *Graph) withImports(importPath string) []string {
	return append([]string{importPath}, g.listed[importPath].Deps...)
}

func (g *Graph) withTests(importPath string) []string {
	return append(g.withImports(importPath), g.listed[importPath+".test"].Deps...)
}

// OfPackage gives the inputs of a package. Its test files count, since generated tests take examples from them.
func (g *Graph) OfPackage(importPath string) adapter.Inputs {
	return g.of(importPath, g.withImports(importPath))
}

// OfTests gives the inputs of a package's test binary.
func (g *Graph) OfTests(importPath string) adapter.Inputs {
	return g.of(importPath, g.withTests(importPath))
}

// OfAll gives the inputs of reading every package, with its files for other builds.
// summaries stand for the files that some packages have in this build.
func (g *Graph) OfAll(summaries map[string]string) adapter.Inputs {
	in := adapter.Inputs{Facts: slices.Clone(g.facts)}
	for importPath, p := range g.listed {
		if summary := summaries[importPath]; summary != "" {
			in.Facts, p.GoFiles = append(in.Facts, summary), nil
		}
		p.EmbedFiles, p.GoFiles = nil, slices.Concat(p.GoFiles, p.IgnoredGoFiles)
		g.add(&in, p)
		in.Facts = append(in.Facts, fmt.Sprint(importPath, p.DepOnly))
	}
	return adapter.Inputs{Paths: sorted(in.Paths), Facts: sorted(in.Facts)}
}

// Beyond gives the paths that stand for what imports add to a package's inputs.
func (g *Graph) Beyond(importPath string, imports []string) []string {
	own, added := g.withImports(importPath), []string{}
	for _, imported := range imports {
		added = append(added, g.withImports(imported)...)
	}
	var in adapter.Inputs
	for _, name := range sorted(added) {
		if p := g.listed[name]; !slices.Contains(own, name) {
			g.add(&in, p)
			if dir, isOwn := g.Dir(p); isOwn {
				in.Paths = append(in.Paths, dir) // nobody lists the package's files again
			}
		}
	}
	if len(in.Facts) > 0 {
		in.Paths = append(in.Paths, g.manifest)
	}
	return sorted(in.Paths)
}

func (g *Graph) of(importPath string, packages []string) adapter.Inputs {
	in := adapter.Inputs{Facts: slices.Clone(g.facts)}
	own := g.listed[importPath]
	if dir, isOwn := g.Dir(own); isOwn {
		in.Paths = append(within(dir, own.TestGoFiles, own.XTestGoFiles, own.IgnoredGoFiles), dir)
	} else {
		in.Paths = []string{plan.Everything}
	}
	for _, name := range packages {
		g.add(&in, g.listed[name])
	}
	return adapter.Inputs{Paths: sorted(in.Paths), Facts: sorted(in.Facts)}
}

func (g *Graph) add(in *adapter.Inputs, p gotool.ListedPackage) {
	if p.Standard {
		return
	}
	if dir, isOwn := g.Dir(p); isOwn {
		in.Paths = append(in.Paths, within(dir, p.GoFiles, p.CgoFiles, p.InvalidGoFiles, p.EmbedFiles, p.SysoFiles)...)
		if len(p.CgoFiles)+len(p.SFiles) > 0 {
			in.Paths = append(in.Paths, dir+"/...") // these include files that the go command does not list
		}
	}
	switch m := p.Module; {
	case p.Error != nil && p.Dir == "":
		in.Facts = append(in.Facts, "missing "+p.ImportPath)
	case m != nil && m.Replace != nil:
		in.Facts = append(in.Facts, fmt.Sprintf("%s go%s => %s %s", m.Path, m.GoVersion, m.Replace.Path, m.Replace.Version))
	case m != nil:
		in.Facts = append(in.Facts, fmt.Sprintf("%s go%s %s", m.Path, m.GoVersion, m.Version))
	}
}

func within(dir string, names ...[]string) (paths []string) {
	for _, name := range slices.Concat(names...) {
		paths = append(paths, path.Join(dir, name))
	}
	return paths
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
