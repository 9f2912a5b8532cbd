package inventory

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Tested is what one adapter sees of a commit.
type Tested struct {
	adapter.Adapter
	adapter.Project
	found        []string // the package URLs of its items
	dependencies []runs.Item
}

// Tools implements adapter.Project.
func (p *Project) Tools() map[string]string {
	tools := map[string]string{}
	for _, tested := range p.tested {
		maps.Copy(tools, tested.Tools())
	}
	return tools
}

func (t *Tested) resolve(ctx context.Context) (adapter.Inventory, error) {
	inventory, err := t.Resolve(ctx)
	for _, item := range inventory.Items {
		t.found = append(t.found, item.PURL)
	}
	t.dependencies = (&runs.Worklist{Items: inventory.Items}).Dependencies()
	return inventory, err
}

// Component implements adapter.Project.
func (p *Project) Component(ctx context.Context, item runs.Item) (adapter.Component, error) {
	return p.finder(item).Component(ctx, item)
}

// Usage implements adapter.UsageReader.
func (p *Project) Usage(ctx context.Context, dependency runs.Item) (adapter.Usage, error) {
	if tested := p.reader(dependency); tested != nil {
		usage, err := adapter.UsageOf(ctx, tested.Project, dependency)
		usage.Complete = usage.Complete && !p.listed[dependency.PURL] // code that was not read may use it too
		return usage, err
	}
	return adapter.Usage{Unread: true}, nil
}

// Library implements adapter.Librarian.
func (p *Project) Library(dependency runs.Item) (adapter.Library, error) {
	if tested := p.reader(dependency); tested != nil {
		return adapter.LibraryOf(tested.Project, dependency)
	}
	return nil, nil
}

// LowestBringing implements adapter.UpgradeFinder.
func (p *Project) LowestBringing(ctx context.Context, direct runs.Item, wanted runs.Move) (string, error) {
	if tested := p.reader(direct); tested != nil {
		return adapter.LowestBringing(ctx, tested.Project, direct, wanted)
	}
	return "", nil
}

// finder is nil for an item that no adapter resolved.
func (p *Project) finder(item runs.Item) *Tested {
	if i := slices.IndexFunc(p.tested, func(t *Tested) bool { return slices.Contains(t.found, item.PURL) }); i >= 0 {
		return p.tested[i]
	}
	return nil
}

// reader is nil for a dependency that only a lister gave. One from another commit goes to its ecosystem's adapter.
func (p *Project) reader(dependency runs.Item) *Tested {
	i := slices.IndexFunc(p.tested, func(t *Tested) bool { return t.Database() == dependency.Ecosystem })
	if i < 0 || p.listed[dependency.PURL] && p.finder(dependency) == nil {
		return nil
	}
	return p.tested[i]
}
