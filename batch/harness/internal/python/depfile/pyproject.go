package depfile

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
)

type pyproject struct {
	Build   *Backend         `toml:"build-system"`
	Groups  map[string][]any `toml:"dependency-groups"`
	Project struct {
		Name                  string
		Python                string `toml:"requires-python"`
		Dependencies, Dynamic []string
		Extras                map[string][]string `toml:"optional-dependencies"`
	}
	Tool struct {
		Poetry  poetry
		UV, Rye workspaceTool
		Pixi    map[string]any
		PDM     struct {
			Groups map[string][]string `toml:"dev-dependencies"`
		}
		Flit struct {
			Metadata struct {
				Requires []string
				Extras   map[string][]string `toml:"requires-extra"`
			}
		}
		Setuptools struct {
			Dynamic struct {
				Dependencies table
				Extras       map[string]table `toml:"optional-dependencies"`
			}
		}
	}
}

type workspaceTool struct {
	Development []string `toml:"dev-dependencies"`
	Constraints []string `toml:"constraint-dependencies"`
	Sources     table
	Workspace   struct{ Members []string }
}

// A table has values that are written in more than one way.
type table map[string]any

func (t table) text(key string) string {
	text, _ := t[key].(string)
	return text
}

// each returns the values of a type from a list, or from one value.
func each[T any](value any) (found []T) {
	if typed, ok := value.([]T); ok {
		return typed
	}
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, item := range list {
		if typed, ok := item.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func keys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

func (f *File) always() Need { return Need{File: f.Path, Scope: runs.ScopeProduction} }

func (f *File) extra(name string) Need {
	return Need{File: f.Path, Group: adapter.Canonical(name), Scope: scopeOfExtra(adapter.Canonical(name))}
}

// group is one that users of the project cannot install. Only its name can say that it is deployed.
func (f *File) group(name string) Need {
	need := Need{File: f.Path, Group: adapter.Canonical(name), Scope: runs.ScopeDevelopment}
	if deployed.MatchString(need.Group) {
		need.Scope = runs.ScopeProduction
	}
	return need
}

func (r *Reader) readPyproject(f *File, text string) error {
	var p pyproject
	if err := toml.Unmarshal([]byte(text), &p); err != nil {
		return err
	}
	tool, dynamic := p.Tool, p.Tool.Setuptools.Dynamic
	f.Name, f.Python, f.Build = cmp.Or(p.Project.Name, tool.Poetry.Name), p.Project.Python, p.Build
	f.add(f.always(), slices.Concat(p.Project.Dependencies, tool.Flit.Metadata.Requires)...)
	for _, extras := range []map[string][]string{p.Project.Extras, tool.Flit.Metadata.Extras} {
		for _, name := range keys(extras) {
			f.add(f.extra(name), extras[name]...)
		}
	}
	for _, name := range keys(p.Groups) {
		f.add(f.group(name), groupMembers(p.Groups, name, map[string]bool{})...)
	}
	for _, name := range keys(tool.PDM.Groups) {
		f.add(f.group(name), tool.PDM.Groups[name]...)
	}
	f.add(f.group("dev"), slices.Concat(tool.UV.Development, tool.Rye.Development)...)
	for _, file := range each[string](dynamic.Dependencies["file"]) {
		r.include(f, f.always(), file, false)
	}
	for _, name := range keys(dynamic.Extras) {
		for _, file := range each[string](dynamic.Extras[name]["file"]) {
			r.include(f, f.extra(name), file, false)
		}
	}
	f.addPoetry(tool.Poetry)
	f.addWorkspace(tool.UV)
	f.members = append(f.members, tool.Rye.Workspace.Members...)
	f.Computed = tool.Poetry.Dependencies == nil && (slices.Contains(p.Project.Dynamic, "dependencies") && dynamic.Dependencies == nil ||
		slices.Contains(p.Project.Dynamic, "optional-dependencies") && dynamic.Extras == nil)
	if tool.Pixi != nil {
		f.problem(f.Path, "fleetproof does not read its tables for pixi")
	}
	return nil
}

func groupMembers(groups map[string][]any, name string, seen map[string]bool) (texts []string) {
	if seen[name] {
		return nil
	}
	seen[name] = true
	for _, included := range each[map[string]any](groups[name]) {
		texts = append(texts, groupMembers(groups, table(included).text("include-group"), seen)...)
	}
	return append(texts, each[string](groups[name])...)
}

func (f *File) addWorkspace(uv workspaceTool) {
	f.members, f.sources = uv.Workspace.Members, map[string]Need{}
	for name, sources := range uv.Sources {
		for _, source := range each[map[string]any](sources) {
			if need := f.fromSource(Need{}, source); need.Folder != "" || need.Foreign {
				f.sources[adapter.Canonical(name)] = need
			} else if source["workspace"] == true {
				f.sources[adapter.Canonical(name)] = Need{Folder: path.Join("..", name)} // until the workspace says where
			}
		}
	}
	for _, text := range uv.Constraints {
		if requirement, ok := pep.Parse(text); ok {
			f.Constraints = append(f.Constraints, Need{Requirement: requirement, File: f.Path, Indirect: true})
		}
	}
}

// fromSource applies the keys by which every tool's tables say that a package is not an index's.
func (f *File) fromSource(need Need, source table) Need {
	if where := cmp.Or(source.text("path"), source.text("file"), source.text("editable"), source.text("virtual"), source.text("directory")); where != "" {
		need.Folder, need.Foreign = locate(path.Dir(f.Path), where)
	}
	if slices.ContainsFunc([]string{"git", "hg", "svn", "bzr", "url", "vcs", "archive"}, func(key string) bool { return source[key] != nil }) {
		need.Folder, need.Foreign = "", true
	}
	return need
}

// BackendOf reads a pyproject.toml, which may be empty, and fills in what PEP 517 assumes.
func BackendOf(text string) (Backend, error) {
	var p struct {
		Build *Backend `toml:"build-system"`
	}
	err := toml.Unmarshal([]byte(text), &p)
	return p.Build.complete(), err
}

func (b *Backend) complete() Backend {
	filled := *cmp.Or(b, &Backend{})
	if filled.Requires == nil {
		filled.Requires = []string{"setuptools", "wheel"}
	}
	filled.Backend, filled.Path = cmp.Or(filled.Backend, "setuptools.build_meta:__legacy__"), append([]string{}, filled.Path...)
	return filled
}
