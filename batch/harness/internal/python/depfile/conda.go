package depfile

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
	"github.com/fleetproof/fleetproof/runs"
)

var condaSpec = regexp.MustCompile(`^(?:.*::)?([\w.-]*)[\s=]*(.*)`)

func (r *Reader) readEnvironment(f *File, text string) error {
	if !strings.Contains(text, "dependencies") {
		return nil // another tool's file of this name
	}
	var environment struct{ Dependencies []any }
	if err := yaml.Unmarshal([]byte(text), &environment); err != nil {
		return err
	}
	var others []string
	for _, spec := range each[string](environment.Dependencies) {
		switch match := condaSpec.FindStringSubmatch(spec); {
		case match[1] == "python":
			f.Prefers = match[2]
		case spec != "pip":
			others = append(others, match[1])
		}
	}
	for _, section := range each[map[string]any](environment.Dependencies) {
		r.addLines(f, Need{File: f.Path, Scope: scopeOfFile(f.Path)}, strings.Join(each[string](section["pip"]), "\n"), false)
	}
	f.condaProblem(others)
	return nil
}

func (f *File) condaProblem(names []string) {
	if len(names) > 0 {
		f.problem(f.Path, "no advisory database covers conda's own packages: %s", Some(names))
	}
}

// readCondaLock reads the files of conda-lock and of pixi, for the packages that come from a Python index.
func (f *File) readCondaLock(text string) error {
	type entry struct {
		Name, Version, Manager, Kind, Category, Conda, PyPI, URL string
		Source                                                   table
	}
	var lock struct{ Package, Packages []entry }
	if err := yaml.Unmarshal([]byte(text), &lock); err != nil {
		return err
	}
	var others []string
	for _, e := range append(lock.Package, lock.Packages...) {
		if e.Manager != "pip" && e.Kind != "pypi" && e.PyPI == "" {
			others = append(others, cmp.Or(e.Name, e.Conda[strings.LastIndex(e.Conda, "/")+1:]))
			continue
		}
		p := &Package{Name: strings.Join(pep.Names(e.Name), ""), Version: e.Version, Scope: map[string]string{"main": runs.ScopeProduction, "dev": runs.ScopeDevelopment}[e.Category]}
		if p.Foreign = e.Source != nil || strings.HasPrefix(e.PyPI+e.URL, "git+") || strings.HasPrefix(e.PyPI, "direct+"); e.PyPI != "" && !strings.Contains(e.PyPI, "://") {
			p.Folder, p.Foreign = locate(Home(f.Path), e.PyPI)
		}
		f.Lock.Packages = append(f.Lock.Packages, p)
	}
	if f.condaProblem(others); len(others)+len(f.Lock.Packages) == 0 {
		return errNoPackages
	}
	return nil
}
