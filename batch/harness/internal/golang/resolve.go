package golang

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/manifest"
	"github.com/fleetproof/fleetproof/runs"
)

func purl(modulePath, version string) string {
	namespace, name := path.Split(modulePath)
	return packageurl.NewPackageURL(packageurl.TypeGolang, strings.TrimSuffix(namespace, "/"), name, version, nil,
		"").ToString()
}

// purlOf has no version for a folder of this repository, to which no advisory applies.
func purlOf(dependency *gotool.ListedModule) string {
	if used := cmp.Or(dependency.Replace, dependency); used.Version != "" {
		return purl(used.Path, used.Version)
	}
	return purl(dependency.Path, "")
}

func (p *project) Resolve(ctx context.Context) (adapter.Inventory, error) {
	inventory := adapter.Inventory{Edges: map[string][]string{}}
	workshops := findWorkshops(ctx, p.workspace)
	moves := p.workspace.Upgrade.In(Adapter{}.Database())
	if len(moves) > 0 {
		var err error
		if inventory.Upgraded, err = p.upgrade(ctx, workshops, moves); err != nil {
			return inventory, err
		}
	}
	var dependencies []runs.Item
	for _, m := range p.modules {
		own := m.ownItem()
		own.Dir = m.Dir
		inventory.Items = append(inventory.Items, own)
		if err := workshops.equip(ctx, m); err != nil {
			return inventory, err
		}
		items, err := m.resolve(ctx, p.repository, &inventory)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return inventory, err
		}
		dependencies = append(dependencies, items...)
		if fault.IsNoRoom(m.problem) {
			return inventory, m.problem
		} else if m.problem != nil {
			inventory.Untested = append(inventory.Untested, fault.Gap(m.Path, m.problem))
		}
		if m.WorkFile != "" && !slices.ContainsFunc(inventory.Files, func(f runs.DependencyFile) bool {
			return f.Path == m.WorkFile
		}) {
			inventory.Files = append(inventory.Files, workFile(p.repository, m.WorkFile))
		}
	}
	inventory.Items, inventory.Resolver = append(inventory.Items, adapter.Merge(dependencies)...), resolver(p.modules)
	inventory.Upgraded.Unable = cmp.Or(inventory.Upgraded.Unable, p.otherToolchain(moves))
	return inventory, nil
}

func resolver(modules []*module) string {
	var versions []string
	for _, toolchain := range toolchainsOf(modules) {
		versions = append(versions, toolchain.Version)
	}
	if len(versions) == 0 {
		return "go.mod as written"
	}
	return "go list, " + strings.Join(versions, " and ")
}

func workFile(repository fs.FS, file string) runs.DependencyFile {
	work, err := manifest.ReadWork(repository, file)
	if err != nil {
		return adapter.Partial(file, 0, err.Error())
	}
	return adapter.Whole(file, len(work.Members))
}

func (m *module) ownItem() runs.Item {
	return runs.Item{Package: m.Path, PURL: purl(m.Path, ""), Change: runs.ChangeFirstParty, Reachable: runs.Reachable}
}

// resolve returns a module's dependencies, whatever becomes of its downloads.
func (m *module) resolve(ctx context.Context, repository fs.FS, inventory *adapter.Inventory) ([]runs.Item, error) {
	if m.problem == nil {
		// Listing packages is what downloads them, and only those that a build needs.
		m.tested, m.problem = m.listPackages(ctx, "-test", "./...")
		if m.Experiment = experimentFor(m.tested); m.Experiment != "" && m.problem == nil {
			m.tested, m.problem = m.listPackages(ctx, "-test", "./...")
		}
		if err := m.completeSums(ctx, repository, inventory); err != nil {
			return nil, err
		}
	}
	if m.problem == nil {
		m.listWithCgo(ctx)
	}
	list := m.findBuildList(ctx, repository)
	goVersion, from := m.standardLibrary()
	list.selected = append(list.selected,
		gotool.ListedModule{Path: runs.StandardLibrary, Version: semanticVersion(goVersion)})
	items := list.items(from)
	m.provided, m.providedElsewhere = map[string][]string{}, map[string][]string{}
	for _, item := range items {
		m.provided[item.PURL] = nil
	}
	if m.problem == nil {
		m.findImports(ctx, list, m.tested, items)
	}
	m.record(list, items, inventory)
	for _, dependency := range list.selected {
		if used := cmp.Or(dependency.Replace, &dependency); m.problem == nil && used.Version != "" &&
			used.Path != runs.StandardLibrary {
			if err := m.workshop.Share(used.Path, used.Dir); err != nil {
				return nil, err
			}
		}
	}
	return items, nil
}

func (l buildList) items(standardFrom string) []runs.Item {
	var items []runs.Item
	depth := l.depths()
	for _, dependency := range l.selected {
		used := cmp.Or(dependency.Replace, &dependency)
		if dependency.Main || used.Version == "" {
			continue
		}
		item := runs.Item{
			Package: used.Path, Version: used.Version, PURL: purlOf(&dependency), Ecosystem: Adapter{}.Database(),
			Change: runs.ChangeNone,
			Depth:  cmp.Or(depth[dependency.Path], 2), Reachable: runs.ReachUnknown,
		}
		if item.Package == runs.StandardLibrary {
			item.VersionFrom, item.Scope = standardFrom, runs.ScopeProduction
		}
		items = append(items, item)
	}
	return items
}

// record adds the module's go.mod and the edges that are known.
func (m *module) record(list buildList, items []runs.Item, inventory *adapter.Inventory) {
	count := len(slices.DeleteFunc(slices.Clone(items), func(item runs.Item) bool {
		return item.Package == runs.StandardLibrary
	}))
	file := adapter.Whole(m.manifest.File, count+1)
	if m.partial != nil {
		file = adapter.Failed(file.Path, count+min(count, 1), m.partial)
	}
	inventory.Files = append(inventory.Files, file)

	urls := map[string]string{}
	for _, dependency := range list.selected {
		urls[dependency.Path] = purlOf(&dependency)
	}
	connect := func(from string, targets []string) {
		known := append([]string{}, inventory.Edges[from]...)
		for _, to := range targets {
			if urls[to] != "" && !slices.Contains(known, urls[to]) {
				known = append(known, urls[to])
			}
		}
		inventory.Edges[from] = known
	}
	connect(purl(m.Path, ""), list.direct())
	for _, dependency := range list.selected {
		// The go command does not read the go.mod of a module that it prunes, so only the standard library is known to
		// have no edge.
		if targets := list.requires[dependency.Path]; !dependency.Main &&
			(len(targets) > 0 || dependency.Path == runs.StandardLibrary) {
			connect(urls[dependency.Path], targets)
		}
	}
}
