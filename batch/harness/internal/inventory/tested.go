package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Tested is what one adapter sees of a commit.
type Tested struct {
	adapter.Adapter
	adapter.Project
	own []string // the package URLs of its first-party items
}

// Tools implements adapter.Project.
func (p *Project) Tools() map[string]string {
	tools := map[string]string{}
	for _, tested := range p.tested {
		maps.Copy(tools, tested.Tools())
	}
	return tools
}

func (p *Project) resolveTested(ctx context.Context) (adapter.Inventory, error) {
	all := adapter.Inventory{Edges: map[string][]string{}}
	var resolvers []string
	for _, tested := range p.tested {
		one, err := tested.Resolve(ctx)
		if err != nil {
			return all, err
		}
		for _, item := range one.Items {
			if item.Change == runs.ChangeFirstParty {
				tested.own = append(tested.own, item.PURL)
			}
		}
		resolvers, all.Items, all.Files = append(resolvers, one.Resolver), append(all.Items, one.Items...), append(all.Files, one.Files...)
		all.Gaps, all.Untested, all.Omitted = append(all.Gaps, one.Gaps...), append(all.Untested, one.Untested...), append(all.Omitted, one.Omitted...)
		maps.Copy(all.Edges, one.Edges)
	}
	all.Resolver = cmp.Or(strings.Join(resolvers, "; "), "osv-scanner's readers of lock files")
	return all, nil
}

// Component implements adapter.Project.
func (p *Project) Component(ctx context.Context, item runs.Item) (adapter.Component, error) {
	return p.tested[slices.IndexFunc(p.tested, func(t *Tested) bool { return slices.Contains(t.own, item.PURL) })].Component(ctx, item)
}

// Usage implements adapter.Project.
func (p *Project) Usage(ctx context.Context, dependency runs.Item) (adapter.Usage, error) {
	if tested := p.reader(dependency); tested != nil {
		return tested.Usage(ctx, dependency)
	}
	return adapter.Usage{Unread: true}, nil
}

// Library implements adapter.Project.
func (p *Project) Library(dependency runs.Item) (adapter.Library, error) {
	if tested := p.reader(dependency); tested != nil {
		return tested.Library(dependency)
	}
	return nil, nil
}

// reader is nil for a dependency that only a lock file shows.
func (p *Project) reader(dependency runs.Item) *Tested {
	i := slices.IndexFunc(p.tested, func(t *Tested) bool { return t.Database() == dependency.Ecosystem })
	if i < 0 || p.locked[dependency.PURL] {
		return nil
	}
	return p.tested[i]
}
