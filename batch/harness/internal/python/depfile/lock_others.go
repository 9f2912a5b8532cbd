package depfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
)

// scopeOfGroups is empty for no groups. scope gives that of one.
func scopeOfGroups(groups []string, scope func(string) Need) string {
	if len(groups) == 0 {
		return ""
	}
	widest := runs.ScopeDevelopment
	for _, group := range groups {
		widest = Wider(widest, scope(group).Scope)
	}
	return widest
}

func (f *File) readPoetryLock(text string) error {
	var lock struct {
		Metadata table
		Package  []struct {
			Name, Version, Category string
			Python                  string `toml:"python-versions"`
			Groups                  []string
			Markers                 any // one, or one for each group
			Source, Dependencies    table
		}
	}
	if err := toml.Unmarshal([]byte(text), &lock); err != nil {
		return err
	} else if lock.Package == nil && lock.Metadata == nil {
		return errNoPackages
	}
	f.Python, f.Lock.HasEdges, f.Lock.Exact = pep.FromPoetry(lock.Metadata.text("python-versions")), true, true
	for _, entry := range lock.Package {
		p := &Package{Name: adapter.Canonical(entry.Name), Version: entry.Version, Scope: scopeOfGroups(append(entry.Groups, pep.Names(entry.Category)...), f.group)}
		markers := each[string](entry.Markers)
		if byGroup, ok := entry.Markers.(map[string]any); ok && len(byGroup) == len(entry.Groups) {
			for _, group := range keys(byGroup) {
				markers = append(markers, table(byGroup).text(group))
			}
		}
		_, p.Marker = pep.Selected(pep.Both(strings.Join(markers, " or "), pep.ForPython(pep.FromPoetry(entry.Python))))
		switch entry.Source.text("type") {
		case "directory":
			p.Folder, p.Foreign = locate(path.Dir(f.Path), entry.Source.text("url"))
		case "git", "url", "file", "hg":
			p.Foreign = true
		}
		// Poetry lists an optional dependency only if something asks for its extra.
		for _, need := range f.tabled(Need{}, entry.Dependencies) {
			if _, need.Marker = pep.Selected(need.Marker); need.Group == optional {
				need.Group, need.Marker = "", cmp.Or(need.Marker, "'' == ''")
			}
			p.Needs = append(p.Needs, need)
		}
		f.Lock.Packages = append(f.Lock.Packages, p)
	}
	return nil
}

func (f *File) readPDMLock(text string) error {
	var lock struct {
		Metadata table
		Package  []table
	}
	if err := toml.Unmarshal([]byte(text), &lock); err != nil {
		return err
	} else if lock.Package == nil && lock.Metadata == nil {
		return errNoPackages
	}
	var pythons []string
	for _, target := range each[map[string]any](lock.Metadata["targets"]) {
		pythons = append(pythons, table(target).text("requires_python"))
	}
	f.Python, f.Lock.HasEdges, f.Lock.Exact, f.Lock.groups = strings.Join(pythons, "|"), true, true, pep.Names(each[string](lock.Metadata["groups"])...)
	releases := map[string]*Package{} // each set of a release's extras has an entry of its own
	for _, entry := range lock.Package {
		name, source := adapter.Canonical(entry.text("name")), f.fromSource(Need{}, entry)
		p := releases[name+" "+entry.text("version")]
		if p == nil {
			p = &Package{Name: name, Version: entry.text("version"), Folder: source.Folder, Foreign: source.Foreign}
			p.Marker = pep.Both(entry.text("marker"), pep.ForPython(entry.text("requires_python")))
			releases[name+" "+p.Version], f.Lock.Packages = p, append(f.Lock.Packages, p)
		}
		// Any other group may be an extra or for development, which the manifest tells.
		if slices.Contains(each[string](entry["groups"]), "default") {
			p.Scope = runs.ScopeProduction
		}
		extras := pep.Names(each[string](entry["extras"])...)
		if extras == nil {
			extras = []string{""}
		}
		for _, text := range each[string](entry["dependencies"]) {
			for _, extra := range extras {
				if need, _ := parseNeed(Need{Group: extra}, text, path.Dir(f.Path)); need.Name != name && need.Name != "" {
					p.Needs = append(p.Needs, need)
				}
			}
		}
	}
	return nil
}

// addLocked is for a lock that pip installs as a list of pins.
func (f *File) addLocked(need Need) *Package {
	need.Indirect = true
	p := &Package{Name: need.Name, Version: need.Pin(), Marker: need.Marker, Scope: need.Scope, Folder: need.Folder, Foreign: need.Foreign}
	f.Needs, f.Lock.Packages = append(f.Needs, need), append(f.Lock.Packages, p)
	return p
}

func (f *File) readPipfileLock(text string) error {
	var categories map[string]table
	if err := json.Unmarshal([]byte(text), &categories); err != nil {
		return err
	} else if categories["default"] == nil && categories["develop"] == nil {
		return errNoPackages
	}
	for _, name := range keys(categories) {
		if name != "_meta" {
			for _, need := range f.tabled(f.category(name), categories[name]) {
				f.addLocked(need)
			}
		}
	}
	return nil
}

func (f *File) readPylock(text string) error {
	var lock struct {
		Version  string `toml:"lock-version"`
		Python   string `toml:"requires-python"`
		Extras   []string
		Groups   []string `toml:"dependency-groups"`
		Packages []table
	}
	if err := toml.Unmarshal([]byte(text), &lock); err != nil {
		return err
	} else if !pep.Allows("==1.*", lock.Version) {
		return fmt.Errorf("fleetproof does not know version %q of its format", shown(lock.Version))
	}
	f.Python, f.Lock.groups = lock.Python, append([]string{""}, pep.Names(slices.Concat(lock.Extras, lock.Groups)...)...)
	for _, entry := range lock.Packages {
		groups, marker := pep.Selected(entry.text("marker"))
		need := Need{File: f.Path, Scope: scopeOfFile(f.Path)}
		if len(groups) > 0 && !slices.Contains(groups, "default") {
			need.Group, need.Scope = groups[max(0, slices.IndexFunc(groups, forTests.MatchString))], scopeOfGroups(groups, func(name string) Need {
				return map[bool]Need{true: f.extra(name), false: f.group(name)}[slices.Contains(pep.Names(lock.Extras...), name)]
			})
		}
		need.Name, need.Specifier, need.Marker = adapter.Canonical(entry.text("name")), "=="+entry.text("version"), marker
		directory, _ := entry["directory"].(map[string]any)
		p := f.addLocked(f.fromSource(f.fromSource(need, entry), directory))
		for _, required := range each[map[string]any](entry["dependencies"]) {
			f.Lock.HasEdges = true
			p.Needs = append(p.Needs, uvNeeds(Need{}, []uvEdge{{Name: table(required).text("name"), Version: table(required).text("version")}})...)
		}
	}
	return nil
}
