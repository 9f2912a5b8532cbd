package golang

import (
	"context"
	"os"
	"path"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/manifest"
	"github.com/fleetproof/fleetproof/runs"
)

// Lister implements adapter.Lister, for modules that are not tested, such as those in hidden folders.
type Lister struct{}

// Language implements adapter.Lister.
func (Lister) Language(file string) string {
	if name := path.Base(file); name == "go.mod" || name == "go.work" {
		return Adapter{}.Ecosystem()
	}
	return ""
}

// List implements adapter.Lister.
func (Lister) List(ctx context.Context, workspace adapter.Workspace, files []string) (adapter.Inventory, error) {
	inventory := adapter.Inventory{Edges: map[string][]string{}}
	repository, workshops := os.DirFS(workspace.Source), findWorkshops(ctx, workspace)
	var modules []*module
	var dependencies []runs.Item
	for _, file := range files {
		if path.Base(file) == "go.work" {
			inventory.Files = append(inventory.Files, workFile(repository, file))
			continue
		}
		m := newModule(manifest.Read(repository, file))
		if m.manifest.Fence() {
			inventory.Files = append(inventory.Files, adapter.Whole(file, 0))
			continue
		}
		if _, incomplete := m.manifest.Requirements(); incomplete != nil {
			if err := workshops.equip(ctx, m); err != nil {
				return inventory, err
			}
		}
		list := m.findBuildList(ctx, repository)
		if fault.IsNoRoom(m.problem) {
			return inventory, m.problem
		}
		// Nothing here builds the module, so only its own word tells which standard library it gets.
		goVersion, from := m.standardLibrary()
		if m.manifest.Wish().Named() != "" {
			list.selected = append(list.selected,
				gotool.ListedModule{Path: runs.StandardLibrary, Version: semanticVersion(goVersion)})
		}
		items := list.items(from)
		m.record(list, items, &inventory)
		modules, dependencies, inventory.Items = append(modules, m), append(dependencies, items...),
			append(inventory.Items, m.ownItem())
	}
	if len(modules) > 0 {
		inventory.Resolver = resolver(modules)
	}
	inventory.Items = append(inventory.Items, adapter.Merge(dependencies)...)
	for i := range inventory.Items {
		inventory.Items[i].OnlyListed = true
	}
	return inventory, ctx.Err()
}
