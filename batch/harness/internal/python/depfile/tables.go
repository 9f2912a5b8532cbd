package depfile

import (
	"cmp"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

type poetry struct {
	Name         string
	Dependencies table
	Development  table `toml:"dev-dependencies"`
	Group        map[string]struct{ Dependencies table }
	Extras       map[string][]string
}

// tabled reads dependencies as Poetry and Pipenv write them: each name has a version, a table or a list of tables.
func (f *File) tabled(like Need, dependencies table) (needs []Need) {
	for _, name := range keys(dependencies) {
		entries := each[map[string]any](dependencies[name])
		for _, version := range each[string](dependencies[name]) {
			entries = append(entries, table{"version": version})
		}
		requirement, ok := pep.Parse(name)
		if !ok || len(entries) == 0 {
			f.problem(f.Path, "%q is not a requirement that names a package", shown(name))
			continue
		}
		for _, entry := range entries {
			t, need := table(entry), like
			need.Name, need.Extras = requirement.Name, pep.Names(slices.Concat(requirement.Extras, each[string](t["extras"]))...)
			need.Specifier, need.Marker = pep.FromPoetry(t.text("version")), pep.Both(t.text("markers"), pep.ForPython(pep.FromPoetry(t.text("python"))))
			if platform := t.text("platform"); platform != "" {
				need.Marker = pep.Both(need.Marker, "sys_platform == '"+platform+"'")
			}
			for _, variable := range []string{"sys_platform", "os_name", "platform_system", "platform_machine", "python_version"} {
				if comparison := t.text(variable); comparison != "" {
					need.Marker = pep.Both(need.Marker, variable+" "+comparison)
				}
			}
			if t["optional"] == true {
				need.Group = cmp.Or(need.Group, optional)
			}
			needs = append(needs, f.fromSource(need, t))
		}
	}
	return needs
}

// optional is the group of what Poetry installs only for an extra.
const optional = "optional"

func (f *File) addPoetry(p poetry) {
	f.Python = cmp.Or(f.Python, pep.FromPoetry(p.Dependencies.text("python")))
	delete(p.Dependencies, "python")
	for _, need := range f.tabled(f.always(), p.Dependencies) {
		first := len(f.Needs)
		for _, name := range keys(p.Extras) {
			if extra := f.extra(name); need.Group == optional && slices.Contains(pep.Names(p.Extras[name]...), need.Name) {
				f.Needs = append(f.Needs, Need{Requirement: need.Requirement, File: f.Path, Group: extra.Group, Scope: extra.Scope, Folder: need.Folder, Foreign: need.Foreign})
			}
		}
		if len(f.Needs) == first {
			f.Needs = append(f.Needs, need)
		}
	}
	f.Needs = append(f.Needs, f.tabled(f.group("dev"), p.Development)...)
	for _, name := range keys(p.Group) {
		like := f.group(name)
		if name == "main" {
			like = f.always()
		}
		f.Needs = append(f.Needs, f.tabled(like, p.Group[name].Dependencies)...)
	}
}

// category takes the names that a Pipfile and its lock have for a group.
func (f *File) category(name string) Need {
	switch name {
	case "packages", "default":
		return f.always()
	case "dev-packages", "develop":
		return f.group("dev")
	}
	return f.extra(name)
}

func (f *File) readPipfile(text string) error {
	var sections table
	if err := toml.Unmarshal([]byte(text), &sections); err != nil {
		return err
	}
	for _, name := range keys(sections) {
		section, _ := sections[name].(map[string]any)
		switch name {
		case "source", "scripts", "pipenv", "pipfile", "build-system":
		case "requires":
			f.Prefers = cmp.Or(table(section).text("python_full_version"), table(section).text("python_version"))
		default:
			f.Needs = append(f.Needs, f.tabled(f.category(name), section)...)
		}
	}
	return nil
}
