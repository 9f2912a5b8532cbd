package lockfile

import (
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

func readJuliaProject(in input, m *manifest) error {
	var file struct {
		Name string
		Deps map[string]string
	}
	if _, err := toml.Decode(in.text, &file); err != nil {
		return err
	}
	m.name = file.Name
	for _, name := range slices.Sorted(maps.Keys(file.Deps)) {
		m.declared = append(m.declared, declared{name: name, scope: scopeIf(false)})
	}
	return nil
}

func readJuliaManifest(in input, l *lock) error {
	var file struct {
		Format string `toml:"manifest_format"`
		Deps   map[string][]struct {
			Version, Path string
			Repository    string `toml:"repo-url"`
		}
	}
	_, err := toml.Decode(in.text, &file)
	if err == nil && file.Format == "" { // the first format has the packages at the top
		_, err = toml.Decode(in.text, &file.Deps)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Deps)) {
		for _, p := range file.Deps[name] {
			if p.Version+p.Path == "" {
				l.provide(name) // part of Julia itself
			} else if e := l.list(&entry{name: name, version: p.Version, own: p.Path != ""}); p.Repository != "" {
				e.from = fromGit
			}
		}
	}
	return err
}
