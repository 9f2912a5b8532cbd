package golang

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/reach"
	"github.com/fleetproof/fleetproof/runs"
)

func (m *module) listPackages(ctx context.Context, args ...string) ([]gotool.ListedPackage, error) {
	return hostList[gotool.ListedPackage](ctx, m, append([]string{"-e", "-deps", gotool.ListFields}, args...)...)
}

// findImports notes which packages production code imports, and marks the items.
// tested are the packages of a build with tests.
func (m *module) findImports(ctx context.Context, list buildList, tested []gotool.ListedPackage, items []runs.Item) {
	var own []string
	for _, dir := range m.goFolders {
		own = append(own, m.importPath(dir))
	}
	m.program = reach.List(m.Path, own, m.workshop.Toolchain, withoutTests(tested),
		func(patterns ...string) ([]gotool.ListedPackage, error) { return m.listPackages(ctx, patterns...) })
	note := func(packages []gotool.ListedPackage, provided map[string][]string) {
		for _, pkg := range packages {
			owner := cmp.Or(pkg.Module, list.owner(pkg.ImportPath))
			if pkg.Standard {
				owner = list.owner(runs.StandardLibrary)
			}
			if owner != nil {
				provided[purlOf(owner)] = append(provided[purlOf(owner)], pkg.ImportPath)
			} else if host, _, _ := strings.Cut(pkg.ImportPath, "/"); strings.Contains(host, ".") &&
				slices.ContainsFunc(tested, same(pkg)) {
				m.partial = cmp.Or(m.partial,
					fmt.Errorf("the code imports %s, and no module that it requires has that", pkg.ImportPath))
			}
		}
	}
	inTests := map[string][]string{}
	note(m.program.Packages, m.provided)
	note(m.program.Elsewhere, m.providedElsewhere)
	note(slices.DeleteFunc(slices.Clone(tested), isTestVariant), inTests)
	for i := range items {
		switch item := &items[i]; {
		case len(m.provided[item.PURL]) > 0:
			item.Reachable, item.Scope = runs.Reachable, runs.ScopeProduction
		case m.program.Unresolved == nil && len(m.providedElsewhere[item.PURL]) == 0:
			if item.Reachable = runs.NotReachable; len(inTests[item.PURL]) > 0 && item.Scope == "" {
				item.Scope = runs.ScopeDevelopment
			}
		}
	}
}

// withoutTests returns what the same listing would have without -test.
func withoutTests(tested []gotool.ListedPackage) []gotool.ListedPackage {
	wanted := map[string]bool{}
	for _, pkg := range tested {
		if !pkg.DepOnly && pkg.ForTest == "" && (pkg.Name != "main" || !strings.HasSuffix(pkg.ImportPath, ".test")) {
			for _, importPath := range append([]string{pkg.ImportPath}, pkg.Deps...) {
				wanted[importPath] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(tested), func(pkg gotool.ListedPackage) bool { return !wanted[pkg.ImportPath] })
}

func same(a gotool.ListedPackage) func(gotool.ListedPackage) bool {
	return func(b gotool.ListedPackage) bool { return a.ImportPath == b.ImportPath }
}

// isTestVariant is true of what the go command makes up to build a package's tests.
func isTestVariant(pkg gotool.ListedPackage) bool {
	return pkg.Module == nil && strings.Contains(pkg.ImportPath, " [") || strings.HasSuffix(pkg.ImportPath, ".test")
}
