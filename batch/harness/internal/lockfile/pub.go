package lockfile

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

func readPubspecLock(in input, l *lock) error {
	var file struct {
		Packages map[string]struct{ Dependency, Source, Version string }
		SDKs     map[string]string
	}
	if err := yaml.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	if file.Packages == nil && file.SDKs == nil {
		return adapter.Limitation("it has no list of packages")
	}
	for _, name := range slices.Sorted(maps.Keys(file.Packages)) {
		switch p := file.Packages[name]; p.Source {
		case "sdk":
			l.provide(name)
		case "git":
			l.list(&entry{name: name, version: p.Version, from: fromGit})
		default:
			l.list(&entry{name: name, version: p.Version, own: p.Source == "path"})
		}
	}
	return nil
}

func readPubspec(in input, m *manifest) error {
	var file struct {
		Name, Resolution string
		Workspace        []string
		Dependencies     map[string]any
		Development      map[string]any `yaml:"dev_dependencies"`
	}
	if err := yaml.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	m.name, m.members, m.shares = file.Name, file.Workspace, file.Resolution == "workspace"
	for i, table := range []map[string]any{file.Dependencies, file.Development} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			fields, _ := table[name].(map[string]any)
			d := declared{name: name, scope: scopeIf(i > 0), local: fields["path"] != nil}
			if version, _ := table[name].(string); exactSemver.MatchString(version) {
				d.pin = declaredPin{name, version}
			}
			m.declared = append(m.declared, d)
		}
	}
	return nil
}
