package golang

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/gotool"
	"github.com/fleetproof/fleetproof/runs"
)

func purl(modulePath, version string) string {
	namespace, name := path.Split(modulePath)
	return packageurl.NewPackageURL(packageurl.TypeGolang, strings.TrimSuffix(namespace, "/"), name, version, nil, "").ToString()
}

func (p *project) Resolve(ctx context.Context) (adapter.Inventory, error) {
	inventory := adapter.Inventory{Resolver: "go list, " + p.workshop.Toolchain.Version, Edges: map[string][]string{}}
	var dependencies []runs.Item
	for _, m := range p.modules {
		inventory.Items = append(inventory.Items, runs.Item{
			Package: m.Path, PURL: purl(m.Path, ""), Change: runs.ChangeFirstParty, Reachable: runs.Reachable, Dir: m.Dir,
		})
		if m.problem == nil {
			var items []runs.Item
			items, m.problem = p.resolveModule(ctx, m, inventory.Edges)
			dependencies = append(dependencies, items...)
		}
		if err := ctx.Err(); err != nil {
			return inventory, err
		}
		if m.problem != nil {
			inventory.Gaps = append(inventory.Gaps, runs.Gap{Subject: m.Path, Reason: m.problem.Error()})
		}
	}
	inventory.Items = append(inventory.Items, adapter.Merge(dependencies)...)
	return inventory, nil
}

func (p *project) resolveModule(ctx context.Context, m *module, edges map[string][]string) ([]runs.Item, error) {
	// Listing the packages is what downloads them, and only those that a build needs.
	built, err := hostList[gotool.ListedPackage](ctx, p, m, nil, "-e", "-deps", "-test", gotool.ListFields, "./...")
	if err != nil {
		return nil, err
	}
	selected, requires, err := p.buildList(ctx, m, built)
	if err != nil {
		return nil, err
	}
	// The standard library is the toolchain's, whatever version go.mod names.
	selected = append(selected, gotool.ListedModule{Path: runs.StandardLibrary, Version: strings.TrimPrefix(p.workshop.Toolchain.Version, "go")})
	urls := map[string]string{m.Path: purl(m.Path, "")}
	var direct []string
	m.provided = map[string][]string{}
	for _, dependency := range selected {
		used := *cmp.Or(dependency.Replace, &dependency)
		if dependency.Main || used.Version == "" { // a folder of this repository, to which no advisory applies
			continue
		}
		urls[dependency.Path] = purl(used.Path, used.Version)
		m.provided[urls[dependency.Path]] = nil
		if !dependency.Indirect {
			direct = append(direct, dependency.Path)
		}
		if used.Path == runs.StandardLibrary {
			continue
		}
		if err := p.workshop.Share(used.Path, used.Dir); err != nil {
			return nil, err
		}
	}
	if err := p.findImports(ctx, m, urls); err != nil {
		return nil, err
	}
	requires[m.Path] = direct
	for from, targets := range requires {
		for _, to := range targets {
			if urls[from] != "" && urls[to] != "" && !slices.Contains(edges[urls[from]], urls[to]) {
				edges[urls[from]] = append(edges[urls[from]], urls[to])
			}
		}
	}
	return m.items(selected, urls, depths(m.Path, requires)), nil
}

func (m *module) items(selected []gotool.ListedModule, urls map[string]string, depth map[string]int) []runs.Item {
	var items []runs.Item
	for _, dependency := range selected {
		url, used := urls[dependency.Path], cmp.Or(dependency.Replace, &dependency)
		if url == "" || dependency.Main {
			continue
		}
		item := runs.Item{
			Package: used.Path, Version: used.Version, PURL: url, Ecosystem: Adapter{}.Database(), Change: runs.ChangeNone,
			Depth: cmp.Or(depth[dependency.Path], 2), Reachable: runs.ReachUnknown,
		}
		if len(m.provided[url]) > 0 {
			item.Reachable = runs.Reachable
		} else if m.importsComplete {
			item.Reachable = runs.NotReachable
		}
		items = append(items, item)
	}
	return items
}

// buildList returns the selected version of every module, and what each requires.
func (p *project) buildList(ctx context.Context, m *module, built []gotool.ListedPackage) ([]gotool.ListedModule, map[string][]string, error) {
	requires := map[string][]string{}
	if m.vendored {
		// A vendored build knows only the modules that it holds, and may have no way to reach the others.
		var selected []gotool.ListedModule
		for _, pkg := range built {
			if pkg.Module != nil && !slices.ContainsFunc(selected, func(s gotool.ListedModule) bool { return s.Path == pkg.Module.Path }) {
				selected = append(selected, *pkg.Module)
			}
		}
		return selected, requires, nil
	}
	// Without -e, so that a graph with holes is an error and not a short list.
	graph, err := p.workshop.Host(ctx, m.Module, nil, "mod", "graph")
	if err != nil {
		return nil, nil, err
	}
	selected, err := hostList[gotool.ListedModule](ctx, p, m, nil, "-m", "-e", "-json", "all")
	if err != nil {
		return nil, nil, err
	}
	chosen := map[string]bool{}
	for _, dependency := range selected {
		chosen[dependency.Path+"@"+dependency.Version] = true
	}
	for line := range strings.Lines(string(graph)) {
		if from, to, _ := strings.Cut(strings.TrimSpace(line), " "); chosen[from] {
			from, _, _ = strings.Cut(from, "@")
			to, _, _ = strings.Cut(to, "@")
			requires[from] = append(requires[from], to)
		}
	}
	return selected, requires, nil
}

// findImports notes which packages production code imports. Builds here have
// no cgo, but the team's may, so both sets of files count.
func (p *project) findImports(ctx context.Context, m *module, urls map[string]string) error {
	m.importsComplete = true
	for _, cgo := range []string{"CGO_ENABLED=0", "CGO_ENABLED=1"} {
		imported, err := hostList[gotool.ListedPackage](ctx, p, m, []string{cgo}, "-e", "-deps", gotool.ListFields, "./...")
		if err != nil {
			return err
		}
		m.packageCount = len(imported)
		for _, pkg := range imported {
			m.usesCgo = m.usesCgo || !pkg.Standard && len(pkg.CgoFiles) > 0
			m.importsComplete = m.importsComplete && pkg.Error == nil
			url := urls[runs.StandardLibrary]
			if !pkg.Standard {
				url = urls[cmp.Or(pkg.Module, &gotool.ListedModule{}).Path]
			}
			if provided, isDependency := m.provided[url]; isDependency && !slices.Contains(provided, pkg.ImportPath) {
				m.provided[url] = append(provided, pkg.ImportPath)
			}
		}
	}
	return nil
}

func depths(root string, requires map[string][]string) map[string]int {
	depth := map[string]int{root: 0}
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		for _, next := range requires[queue[0]] {
			if _, seen := depth[next]; !seen {
				depth[next] = depth[queue[0]] + 1
				queue = append(queue, next)
			}
		}
	}
	return depth
}

func hostList[T any](ctx context.Context, p *project, m *module, env []string, args ...string) ([]T, error) {
	output, err := p.workshop.Host(ctx, m.Module, env, append([]string{"list"}, args...)...)
	if err != nil {
		return nil, err
	}
	return gotool.Decode[T](output)
}
