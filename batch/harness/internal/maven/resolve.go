package maven

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	workers         = 8
	mostRelocations = 10
	mostWalks       = 10
)

// A node is a dependency as one POM of the graph asks for it.
type node struct {
	dependency
	parent       *node
	model        *model
	managedScope bool          // the root's management set its scope, which then does not follow the parent's
	asked        string        // its version before a range was resolved
	excluded     []coordinates // from all that is below it
	repositories []repository
	children     []*node // those that lost to a nearer version too
}

// resolve applies Maven's rule: the nearest version wins, and of equally near ones the first, if it is within every range.
func (r *resolver) resolve(ctx context.Context, root *model) *graph {
	g := r.walk(ctx, root, nil)
	for range mostWalks {
		if len(g.conflicts()) == 0 {
			break
		}
		next := r.walk(ctx, root, g.ranges)
		if len(next.conflicts()) > 0 && next.rangeCount() == g.rangeCount() {
			break
		}
		g = next
	}
	g.problems = append(g.problems, g.conflicts()...)
	return g
}

// walk goes level by level, so that only a winner's dependencies are read.
func (r *resolver) walk(ctx context.Context, root *model, ranges map[key][]string) *graph {
	top := &node{dependency: dependency{coordinates: root.coordinates}, model: root, repositories: root.repositories}
	g := &graph{nodes: []*node{top}, winners: map[key]*node{top.key(): top}, ranges: map[key][]string{}, problems: slices.Clone(root.problems)}
	for k, known := range ranges {
		g.ranges[k] = slices.Clone(known)
	}
	for level := g.nodes; len(level) > 0; {
		var asked []*node
		for _, n := range level {
			asked = append(asked, n.candidates()...)
		}
		inParallel(asked, func(n *node) { r.settle(ctx, n, root, ranges) })
		level = nil
		for _, n := range asked {
			if n.model == nil {
				continue
			}
			k := n.key()
			n.parent.children = append(n.parent.children, n)
			if isRange(n.asked) && n.valid() && !slices.Contains(g.ranges[k], n.asked) {
				g.ranges[k] = append(g.ranges[k], n.asked)
			}
			if g.winners[k] == nil && (!n.valid() || inRanges(ranges[k], n.Version)) {
				g.winners[k], level = n, append(level, n)
				g.problems = append(g.problems, n.problems()...)
			}
		}
		g.nodes = append(g.nodes, level...)
	}
	return g
}

// candidates are the dependencies that a node passes on.
func (n *node) candidates() (children []*node) {
	if n.closed() {
		return nil
	}
	for _, d := range n.model.dependencies {
		private := d.Scope == "test" || d.Scope == "provided" || isTrue(d.Optional)
		if n.parent == nil || !private {
			children = append(children, &node{dependency: d, parent: n})
		}
	}
	return children
}

// bundles is true for an archive that has its dependencies inside.
func (n *node) bundles() bool { return slices.Contains([]string{"war", "ear", "rar", "par"}, n.Type) }

// closed is true where Maven looks no further.
func (n *node) closed() bool { return n.Scope == "system" || n.bundles() }

func (n *node) problems() []error {
	if n.bundles() && !n.model.own() {
		return []error{fmt.Errorf("%s is a %s file, and the packages inside it are unknown", n.coordinates, n.Type)}
	}
	return n.model.problems
}

func (n *node) excludes(c coordinates) bool {
	return slices.ContainsFunc(n.excluded, func(e coordinates) bool {
		return (e.Group == "*" || e.Group == c.Group) && (e.Artifact == "*" || e.Artifact == c.Artifact)
	})
}

// settle applies the root's management, loads the POM and follows relocations. An excluded node is left without a model.
func (r *resolver) settle(ctx context.Context, n *node, root *model, ranges map[key][]string) {
	n.excluded = slices.Concat(n.parent.excluded, n.Exclusions)
	renamed := true
	for range mostRelocations {
		if n.model = nil; n.parent.excludes(n.coordinates) {
			return
		}
		managed := root.managed[n.key()]
		n.excluded = append(n.excluded, managed.Exclusions...)
		if n.parent.parent != nil && renamed {
			n.Version, n.Scope, n.managedScope = cmp.Or(managed.Version, n.Version), cmp.Or(managed.Scope, n.Scope), managed.Scope != ""
		}
		if n.asked = n.Version; n.Scope == "system" && n.valid() { // a file of the machine, with no POM
			n.model = &model{coordinates: n.coordinates}
			return
		}
		n.model = r.load(ctx, n.coordinates, n.parent.repositories, ranges[n.key()], nil)
		n.coordinates, n.repositories = n.model.coordinates, distinct(n.parent.repositories, n.model.repositories)
		to := n.model.relocation
		if to == nil {
			return
		}
		moved := coordinates{cmp.Or(to.Group, n.Group), cmp.Or(to.Artifact, n.Artifact), cmp.Or(to.Version, n.Version)}
		if moved == n.coordinates {
			return
		}
		n.coordinates, renamed = moved, moved.name() != n.name()
	}
	n.model = &model{coordinates: n.coordinates, problems: []error{fmt.Errorf("the relocations of %s form a circle", n.name())}}
}

// conflicts are the packages whose chosen version is outside a range that the graph has for it.
func (g *graph) conflicts() (conflicts []error) {
	for _, n := range g.nodes {
		for _, child := range n.children {
			winner, ranges := g.winners[child.key()], g.ranges[child.key()]
			if winner == nil || len(ranges) > 0 && (!winner.valid() || !inRanges(ranges, winner.Version)) {
				conflicts = append(conflicts, fmt.Errorf("no version of %s is in all of %s", child.name(), strings.Join(ranges, " and ")))
			}
		}
	}
	return conflicts
}

func (g *graph) rangeCount() (count int) {
	for _, ranges := range g.ranges {
		count += len(ranges)
	}
	return count
}

func inParallel[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // none returns an error
}
