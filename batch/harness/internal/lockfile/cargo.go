package lockfile

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

func readCargoLock(in input, l *lock) error {
	type crate struct {
		Name, Version, Source string
		Dependencies          []string // each is "name", "name version" or "name version (source)"
	}
	var file struct {
		Root    *crate // in the first version of the format
		Package []crate
	}
	if _, err := toml.Decode(in.text, &file); err != nil {
		return err
	}
	if file.Root != nil {
		file.Package = append(file.Package, *file.Root)
	}
	if len(file.Package) == 0 {
		return adapter.Limitation("it lists no package, not even the project's own")
	}
	l.linked = true
	known := map[string]*entry{}
	for _, c := range file.Package {
		e := l.list(&entry{name: c.Name, version: c.Version, own: c.Source == ""})
		if strings.HasPrefix(c.Source, "git+") {
			e.from = fromGit
		} else if !strings.Contains(c.Source, cargo.ecosystem) {
			e.from = fromRegistry
		}
		source, _, _ := strings.Cut(c.Source, "#")
		known[c.Name], known[c.Name+" "+c.Version+" ("+source+")"] = e, e
		if e.own || known[c.Name+" "+c.Version] == nil {
			known[c.Name+" "+c.Version] = e
		}
		if e.own {
			l.provided[c.Name] = e
		}
	}
	for i, c := range file.Package {
		for _, reference := range c.Dependencies {
			name, _, _ := strings.Cut(reference, " ")
			l.require(l.entries[i], edge{name: name, to: known[reference]}, true)
		}
	}
	return nil
}

// cargoTables hold a version, or a table, for each dependency.
type cargoTables struct {
	Dependencies map[string]any
	Build        map[string]any `toml:"build-dependencies"`
	Development  map[string]any `toml:"dev-dependencies"`
}

type cargoManifest struct {
	cargoTables
	Package   struct{ Name string }
	Target    map[string]cargoTables
	Workspace *struct {
		Members      []string
		Dependencies map[string]any
	}
}

func readCargoToml(in input, m *manifest) error {
	var file cargoManifest
	if _, err := toml.Decode(in.text, &file); err != nil {
		return err
	}
	if m.name = file.Package.Name; file.Workspace != nil {
		m.members = file.Workspace.Members
	}
	inherited := workspaceDependencies(in)
	add := func(table map[string]any, development bool) {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			fields := cargoFields(table[name])
			if fields["workspace"] == true {
				fields = cargoFields(inherited[name])
			}
			renamed, _ := fields["package"].(string)
			d := declared{name: cmp.Or(renamed, name), scope: scopeIf(development), local: fields["path"] != nil}
			if version, _ := fields["version"].(string); strings.HasPrefix(version, "=") && exactSemver.MatchString(version) && fields["git"] == nil && fields["registry"] == nil {
				d.pin = declaredPin{d.name, strings.TrimSpace(version[1:])}
			}
			m.declared = append(m.declared, d)
		}
	}
	all := []cargoTables{file.cargoTables}
	for _, target := range slices.Sorted(maps.Keys(file.Target)) {
		all = append(all, file.Target[target])
	}
	for _, tables := range all {
		add(tables.Dependencies, false)
		add(tables.Build, false) // their code ends up shaping what is shipped
		add(tables.Development, true)
	}
	return nil
}

func cargoFields(dependency any) map[string]any {
	if fields, is := dependency.(map[string]any); is {
		return fields
	}
	return map[string]any{"version": dependency}
}

// workspaceDependencies are those of the nearest manifest that has a workspace.
func workspaceDependencies(in input) map[string]any {
	for dir := in.dir(); ; dir = path.Dir(dir) {
		var root cargoManifest
		if text, err := in.read(path.Join(dir, "Cargo.toml")); err == nil && toml.Unmarshal([]byte(text), &root) == nil && root.Workspace != nil {
			return root.Workspace.Dependencies
		}
		if dir == "." {
			return nil
		}
	}
}
