package depfile

import (
	"cmp"
	"io/fs"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

func (r *Reader) present(dir string, names ...string) (files []*File) {
	for _, name := range names {
		if file := path.Join(dir, name); r.exists(file) {
			files = append(files, r.Read(file))
		}
	}
	return files
}

// Manifests returns the files that describe the package in a folder, the most telling first.
func (r *Reader) Manifests(dir string) []*File {
	return r.present(dir, "pyproject.toml", "setup.cfg", "setup.py")
}

// Name is that of the package in a folder, if a manifest gives it.
func (r *Reader) Name(dir string) (name string) {
	for _, f := range r.Manifests(dir) {
		name = cmp.Or(name, f.Name)
	}
	return name
}

// Backend is nil for a project that nothing installs.
func (r *Reader) Backend(dir string) *Backend {
	for _, f := range r.Manifests(dir) {
		if f.Build != nil {
			return new(f.Build.complete())
		}
	}
	return nil
}

// Files returns all dependency files whose home is a folder.
func (r *Reader) Files(dir string) (files []*File) {
	for _, folder := range []string{dir, path.Join(dir, "requirements")} {
		entries, _ := fs.ReadDir(r.source, folder) // most projects have no second folder
		for _, entry := range entries {
			if file := path.Join(folder, entry.Name()); !entry.IsDir() && KindOf(file) != Other && Home(file) == dir {
				files = append(files, r.Read(file))
			}
		}
	}
	return files
}

// Installed returns the files from which a project's tests get their packages.
func (r *Reader) Installed(dir string) []*File {
	files := append(r.Manifests(dir), r.present(dir, "Pipfile", "constraints.txt")...)
	if lock := r.ProjectLock(dir); lock != nil {
		files = append(files, lock)
	}
	for _, f := range r.Files(dir) {
		kind, named := KindOf(f.Path), purpose(f.Path)
		compiledAs := path.Ext(f.Path) == ".in" && r.exists(strings.TrimSuffix(f.Path, ".in")+".txt")
		if (kind == Requirements || kind == Conda) && !compiledAs && (production.MatchString(named) || forTests.MatchString(named)) {
			files = append(files, f)
		}
	}
	return files
}

// Upward yields a folder and those that hold it.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != path.Dir(at); {
			at = path.Dir(at)
		}
	}
}

// ProjectLock returns the lock file in a project's folder, or else one above that lists the folder, or nil.
func (r *Reader) ProjectLock(dir string) *File {
	for above := range Upward(dir) {
		for _, f := range r.present(above, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml") {
			if f.Lock != nil && (above == dir || f.Lock.Exact && slices.ContainsFunc(f.Lock.Packages, func(p *Package) bool { return p.Folder == dir })) {
				return f
			}
		}
	}
	return nil
}

// LockOf returns the lock file that was made from a file and must have all that it needs, or nil.
func (r *Reader) LockOf(file string) *File {
	var lock *File
	switch name, dir := path.Base(file), path.Dir(file); {
	case name == "Pipfile":
		lock = cmp.Or(r.present(dir, "Pipfile.lock", "pylock.toml")...)
	case path.Ext(name) == ".in" && KindOf(file) == Requirements:
		lock = cmp.Or(r.present(dir, strings.TrimSuffix(name, ".in")+".txt")...)
	case name == "pyproject.toml":
		if lock = r.ProjectLock(dir); lock != nil && path.Base(lock.Path) == "Pipfile.lock" {
			return nil
		}
	}
	if lock == nil || lock.Lock == nil {
		return nil
	}
	return lock
}

var pythonVersion = regexp.MustCompile(`(?m)^[a-z@-]*(\d\.\d+(?:\.\d+)?)`)

// Python returns the specifiers that a project's interpreter must meet, and the version that it asks for, if any.
func (r *Reader) Python(dir string) (required []string, preferred string) {
	var wishes string
	for above := range Upward(dir) {
		for _, name := range []string{".python-version", "runtime.txt"} {
			text, _ := r.text(path.Join(above, name)) // most folders have none
			wishes += text + "\n"
		}
	}
	for _, f := range r.Installed(dir) {
		if wishes += f.Prefers + "\n"; f.Python != "" {
			required = append(required, strings.ReplaceAll(f.Python, " ", ""))
		}
	}
	if match := pythonVersion.FindStringSubmatch(wishes); match != nil {
		preferred = match[1]
	}
	return slices.Compact(required), preferred
}

// sources says which names are not an index's for a project: its own, its workspace's members, and those that uv's tables place.
func (r *Reader) sources(dir string) map[string]Need {
	if r.placed[dir] != nil {
		return r.placed[dir]
	}
	sources := map[string]Need{}
	var members []string
	for above := range Upward(dir) {
		for _, f := range r.present(above, "pyproject.toml") {
			listed := []string{above}
			for _, pattern := range f.members {
				folders, _ := fs.Glob(r.source, path.Join(above, pattern)) // a bad pattern matches nothing
				listed = append(listed, folders...)
			}
			if !slices.Contains(listed, dir) {
				continue
			}
			members = append(members, listed...)
			for name, source := range f.sources {
				if _, nearer := sources[name]; !nearer {
					sources[name] = source
				}
			}
		}
	}
	for _, member := range append(members, dir) {
		if name := r.Name(member); name != "" {
			sources[adapter.Canonical(name)] = Need{Folder: member}
		}
	}
	r.placed[dir] = sources
	return sources
}

// Placed returns a file's needs, with the folder of each that is first-party, and with those marked that are foreign.
func (r *Reader) Placed(f *File) []Need {
	needs := slices.Clone(f.Needs)
	for i, need := range needs {
		// A pin of a project's own name in a list of requirements means the published release.
		source, found := r.sources(Home(f.Path))[need.Name]
		if found && need.URL+need.Folder == "" && !need.Foreign && (KindOf(f.Path) == Manifest || need.Pin() == "") {
			needs[i].Folder, needs[i].Foreign = source.Folder, source.Foreign
		}
	}
	return needs
}

// Expand adds to needs what the first-party ones among them need in turn. A name that one of them places is placed for all.
func (r *Reader) Expand(needs []Need) []Need {
	needs = slices.Clone(needs)
	seen, placed := map[[3]string]bool{}, map[string]Need{}
	for i := 0; i < len(needs); i++ {
		need := needs[i]
		if need.Foreign && need.Marker == "" {
			placed[need.Name] = need
		}
		if need.Folder == "" {
			continue
		}
		needs[i].Name = cmp.Or(adapter.Canonical(r.Name(need.Folder)), need.Name)
		placed[needs[i].Name] = need
		for _, group := range append([]string{""}, need.Extras...) {
			if key := [3]string{need.Folder, group, need.Scope}; !seen[key] {
				seen[key] = true
				needs = append(needs, r.inGroup(need, group)...)
			}
		}
	}
	for i, need := range needs {
		if source, found := placed[need.Name]; found && need.Name != "" && need.Folder == "" {
			needs[i].Folder, needs[i].Foreign = source.Folder, source.Foreign
		}
	}
	return needs
}

// inGroup returns what a first-party need brings for one of its extras, for the same purpose as itself.
func (r *Reader) inGroup(of Need, group string) (needs []Need) {
	for _, f := range r.Manifests(of.Folder) {
		for _, need := range r.Placed(f) {
			if need.Group == group {
				need.Scope, need.When = of.Scope, pep.Both(of.When, of.Marker)
				needs = append(needs, need)
			}
		}
	}
	return needs
}

// Applies reports whether an environment has the need.
func (n Need) Applies(env pep.Environment) bool { return env.Holds(n.Marker) && env.Holds(n.When) }

// IsRelease reports whether an index may be asked for it.
func (n Need) IsRelease() bool { return n.Folder == "" && !n.Foreign }
