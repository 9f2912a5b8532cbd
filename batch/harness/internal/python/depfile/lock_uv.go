package depfile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
)

type uvEdge struct {
	Name, Version, Marker string
	Extra, Extras         []string
}

type uvLock struct {
	Version      int
	Python       string `toml:"requires-python"`
	Distribution []table
	Manifest     struct {
		Members      []string
		Requirements []uvEdge
		Groups       map[string][]uvEdge `toml:"dependency-groups"`
	}
	Package []struct {
		Name, Version string
		Source        table
		Markers       []string `toml:"resolution-markers"`
		Dependencies  []uvEdge
		Extras        map[string][]uvEdge `toml:"optional-dependencies"`
		Groups        map[string][]uvEdge `toml:"dev-dependencies"`
	}
}

func uvNeeds(like Need, edges []uvEdge) (needs []Need) {
	for _, edge := range edges {
		like.Requirement = pep.Requirement{Name: adapter.Canonical(edge.Name), Extras: pep.Names(append(edge.Extra, edge.Extras...)...), Marker: edge.Marker}
		if edge.Version != "" {
			like.Specifier = "==" + edge.Version
		}
		needs = append(needs, like)
	}
	return needs
}

func (f *File) readUVLock(text string) error {
	var uv uvLock
	switch err := toml.Unmarshal([]byte(text), &uv); {
	case err != nil:
		return err
	case uv.Version > 1:
		return fmt.Errorf("fleetproof does not know version %d of its format", uv.Version)
	case uv.Distribution != nil || uv.Version == 0 && uv.Package == nil:
		return errNoPackages
	}
	lock := f.Lock
	f.Python, lock.HasEdges, lock.Exact = uv.Python, true, true
	lock.Direct = uvNeeds(f.always(), uv.Manifest.Requirements)
	for _, name := range keys(uv.Manifest.Groups) {
		lock.Direct = append(lock.Direct, uvNeeds(f.group(name), uv.Manifest.Groups[name])...)
	}
	roots := slices.Clone(lock.Direct)
	for _, entry := range uv.Package {
		source := f.fromSource(Need{}, entry.Source)
		p := &Package{Name: adapter.Canonical(entry.Name), Version: entry.Version, Marker: strings.Join(entry.Markers, " or "), Folder: source.Folder, Foreign: source.Foreign}
		p.Needs = uvNeeds(f.always(), entry.Dependencies)
		for _, name := range keys(entry.Extras) {
			p.Needs = append(p.Needs, uvNeeds(f.extra(name), entry.Extras[name])...)
		}
		for _, name := range keys(entry.Groups) {
			like := f.group(name)
			like.Group = "group " + name // which no need for an extra of that name selects
			p.Needs = append(p.Needs, uvNeeds(like, entry.Groups[name])...)
		}
		if p.Folder == path.Dir(f.Path) || slices.Contains(uv.Manifest.Members, entry.Name) {
			roots, lock.members = append(roots, p.Needs...), append(lock.members, p.Folder)
		}
		lock.Packages = append(lock.Packages, p)
	}
	lock.index()
	for _, scope := range []string{runs.ScopeDevelopment, runs.ScopeProduction} {
		for _, p := range lock.Reach(slices.DeleteFunc(slices.Clone(roots), func(n Need) bool { return n.Scope != scope })...) {
			p.Scope = scope
		}
	}
	return nil
}
