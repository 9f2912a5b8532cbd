package maven

import (
	"fmt"
	"slices"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/runs"
)

// A graph is what one of the repository's POMs resolves to.
type graph struct {
	nodes    []*node // the winners, from the root outwards
	winners  map[key]*node
	ranges   map[key][]string
	problems []error
}

// purl is empty for a node that names no release. It has no classifier, since advisories are about all files of a release.
func (n *node) purl() string {
	switch {
	case n.model.own() && validName.MatchString(n.name()):
		return packageurl.NewPackageURL(packageurl.TypeMaven, n.Group, n.Artifact, "", nil, "").ToString()
	case n.model.own() || !n.valid() || floats(n.Version):
		return ""
	}
	return packageurl.NewPackageURL(packageurl.TypeMaven, n.Group, n.Artifact, n.Version, nil, "").ToString()
}

func (g *graph) items() (items []runs.Item) {
	depths, production := g.depths(), g.production()
	for _, n := range g.nodes {
		item := runs.Item{
			Package: n.name(), Version: n.Version, PURL: n.purl(), Ecosystem: "Maven",
			Change: runs.ChangeNone, Depth: depths[n], Reachable: runs.ReachUnknown, Scope: runs.ScopeDevelopment,
		}
		if production[n] {
			item.Scope = runs.ScopeProduction
		}
		if n.model.own() {
			item.Change, item.Depth, item.Scope, item.Version = runs.ChangeFirstParty, 0, "", ""
		}
		if item.PURL != "" {
			items = append(items, item)
		}
	}
	return items
}

// requires gives the winner for each dependency of a node.
func (g *graph) requires(n *node) (required []*node) {
	for _, child := range n.children {
		if winner := g.winners[child.key()]; winner != nil {
			required = append(required, winner)
		}
	}
	return required
}

// depths follow the edges, since a range can make a version win that was asked for further away.
func (g *graph) depths() map[*node]int {
	depths := map[*node]int{g.nodes[0]: 0}
	for queue := []*node{g.nodes[0]}; len(queue) > 0; queue = queue[1:] {
		for _, n := range g.requires(queue[0]) {
			if _, known := depths[n]; !known {
				depths[n], queue = depths[queue[0]]+1, append(queue, n)
			}
		}
	}
	return depths
}

// production has the nodes whose scope is not test. A direct dependency keeps its scope, and another takes the widest that asks for it.
func (g *graph) production() map[*node]bool {
	root, direct := g.nodes[0], g.requires(g.nodes[0])
	production := map[*node]bool{root: true}
	for grown := true; grown; {
		grown = false
		for _, n := range g.nodes {
			for _, child := range n.children {
				winner := g.winners[child.key()]
				if !production[winner] && child.Scope != "test" && (production[n] || child.managedScope) && (n == root || !slices.Contains(direct, winner)) {
					production[winner], grown = true, true
				}
			}
		}
	}
	return production
}

// addEdges leaves out a node of which some dependencies are unknown.
func (g *graph) addEdges(edges map[string][]string) {
	for _, n := range g.nodes {
		from, to := n.purl(), []string{}
		for _, required := range g.requires(n) {
			if purl := required.purl(); purl != from {
				to = append(to, purl)
			}
		}
		if from != "" && !n.closed() && len(n.model.problems) == 0 && !slices.Contains(to, "") {
			edges[from] = append(to, edges[from]...)
		}
	}
}

// leftToProfiles names what the POM declares for another build than the default one, and the graph lacks.
func (g *graph) leftToProfiles() (problems []error) {
	for _, p := range g.nodes[0].model.inactive {
		for _, d := range p.Dependencies {
			if !slices.ContainsFunc(g.nodes, func(n *node) bool { return n.name() == d.name() }) {
				problems = append(problems, fmt.Errorf("the profile %s is not active, and would add %s", p.ID, d.name()))
				break
			}
		}
	}
	return problems
}
