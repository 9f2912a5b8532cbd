package survey

import (
	"slices"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
)

// Database is OSV's name for the ecosystem.
const Database = "PyPI"

// A node is a release, or a first-party package, which has no version.
type node struct {
	name, version string
	dir           string // if it is tested
	scope         string
	scoped        bool // false until something tells, since an empty scope says that one source does not
	direct        bool
	installed     bool
	requires      []*node
	complete      bool // requires lacks nothing
}

func (n *node) purl() string {
	return packageurl.NewPackageURL(packageurl.TypePyPi, "", adapter.Canonical(n.name), n.version, nil, "").ToString()
}

func (n *node) widen(scope string) {
	if n.scoped {
		scope = depfile.Wider(n.scope, scope)
	}
	n.scope, n.scoped = scope, true
}

type graph struct {
	nodes    []*node
	releases map[string][]*node // by name
	folders  map[string]*node
}

// release takes 1.0 and 1.0.0 for one version, and keeps the spelling that came first.
func (g *graph) release(name, version string) *node {
	if i := slices.IndexFunc(g.releases[name], func(n *node) bool { return pep.Compare(n.version, version) == 0 }); i >= 0 {
		return g.releases[name][i]
	}
	n := &node{name: name, version: version}
	g.nodes, g.releases[name] = append(g.nodes, n), append(g.releases[name], n)
	return n
}

// own is nil for a folder that has no name.
func (g *graph) own(folder, name string) *node {
	if g.folders[folder] == nil && name != "" {
		g.folders[folder] = &node{name: name}
		g.nodes = append(g.nodes, g.folders[folder])
	}
	return g.folders[folder]
}

// depths counts from the first-party packages. One that no known edge leads to has none.
func (g *graph) depths() map[*node]int {
	depths := map[*node]int{}
	var queue []*node
	reach := func(n *node, depth int) {
		if _, seen := depths[n]; !seen {
			depths[n], queue = depth, append(queue, n)
		}
	}
	for _, n := range g.folders {
		reach(n, 0)
	}
	for _, n := range g.nodes {
		if n.direct {
			reach(n, 1)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, required := range queue[0].requires {
			reach(required, depths[queue[0]]+1)
		}
	}
	return depths
}

func (g *graph) inventory() adapter.Inventory {
	inventory, depths := adapter.Inventory{Edges: map[string][]string{}}, g.depths()
	var dependencies []runs.Item
	for _, n := range g.nodes {
		purl := n.purl()
		_, listed := inventory.Edges[purl]
		if n.complete {
			edges := inventory.Edges[purl]
			for _, required := range n.requires {
				edges = append(edges, required.purl())
			}
			inventory.Edges[purl] = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(edges))), func(edge string) bool { return edge == purl })
		}
		if n.version != "" {
			dependencies = append(dependencies, n.item(depths))
		} else if n.dir != "" || !listed {
			inventory.Items = append(inventory.Items, runs.Item{Package: n.name, PURL: purl, Change: runs.ChangeFirstParty, Reachable: runs.Reachable, Dir: n.dir})
		}
	}
	inventory.Items = append(inventory.Items, adapter.Merge(dependencies)...)
	return inventory
}

func (n *node) item(depths map[*node]int) runs.Item {
	item := runs.Item{
		Package: n.name, Version: n.version, PURL: n.purl(), Ecosystem: Database, Change: runs.ChangeNone,
		Depth: runs.DepthUnknown, Reachable: runs.ReachUnknown, Scope: n.scope, OnlyListed: !n.installed,
	}
	if depth, known := depths[n]; known {
		item.Depth = depth
	}
	if n.scope == runs.ScopeDevelopment {
		item.Reachable = runs.NotReachable
	} else if n.scope == runs.ScopeProduction && n.installed {
		item.Reachable = runs.Reachable
	}
	return item
}

// Release is the item of an installed version, of which nothing else is known.
func Release(name, version string) runs.Item {
	return (&node{name: name, version: version, installed: true}).item(nil)
}
