package depfile

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

// A Lock is a resolved graph.
type Lock struct {
	Packages []*Package
	Direct   []Need // what the project itself needs, where the lock tells
	HasEdges bool
	// Exact means that its edges have their markers, so that they alone decide what to install.
	Exact   bool
	groups  []string // those that were locked, if not all
	members []string // a workspace's folders
	named   map[string][]*Package
}

// A Package is one version in a lock.
type Package struct {
	Name, Version string
	Marker        string // where this version is the one
	Scope         string // empty if the lock does not tell
	Folder        string // if it is first-party
	Foreign       bool
	Needs         []Need // Group is an extra's name
}

var errNoPackages = errors.New("it has no list of packages in a form that fleetproof knows")

func (f *File) readLock(text string) error {
	f.Lock = &Lock{}
	switch name := path.Base(f.Path); {
	case name == "poetry.lock":
		return f.readPoetryLock(text)
	case name == "Pipfile.lock":
		return f.readPipfileLock(text)
	case name == "uv.lock" || strings.HasSuffix(name, ".py.lock"):
		return f.readUVLock(text)
	case strings.HasPrefix(name, "pylock."):
		return f.readPylock(text)
	case strings.HasPrefix(name, "pdm."):
		return f.readPDMLock(text)
	}
	return f.readCondaLock(text)
}

// index must be called once Packages is complete.
func (l *Lock) index() {
	l.named = map[string][]*Package{}
	for _, p := range l.Packages {
		l.named[p.Name] = append(l.named[p.Name], p)
	}
}

// finishLock says what in a lock cannot be looked up.
func (f *File) finishLock() {
	f.Lock.index()
	var foreign, unversioned, absent []string
	for _, p := range f.Lock.Packages {
		if release, _ := pep.Parse(p.Name + "==" + p.Version); p.Foreign {
			foreign = append(foreign, p.Name)
		} else if p.Folder == "" && (release.Pin() == "" || release.Name != p.Name) {
			unversioned, p.Foreign = append(unversioned, shown(p.Name)), true
		}
		for _, need := range p.Needs {
			// Some tools never lock the installers.
			if need.Marker+need.Group == "" && f.Lock.named[need.Name] == nil && !slices.Contains([]string{"setuptools", "pip", "wheel", "distribute"}, need.Name) {
				absent = append(absent, need.Name)
			}
		}
	}
	if len(foreign) > 0 {
		f.problem(f.Path, "%s", ForeignCause(foreign))
	}
	if len(unversioned) > 0 {
		f.problem(f.Path, "it gives no version to look up for %s", Some(unversioned))
	}
	if len(absent) > 0 {
		f.problem(f.Path, "its packages require %s, which it does not list", Some(absent))
	}
}

// ForeignCause says why such packages are missing from an inventory.
func ForeignCause(names []string) string {
	return "what comes from git, a URL or an archive is no release of an index, and is not looked up: " + Some(names)
}

// Some lists a few names, and counts the others.
func Some(names []string) string {
	const most = 5
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if names[0] == "" {
		names[0] = "a package with no name"
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// MustHave reports whether a lock that lacks a need is out of date, or was misread. A marker may have kept it out,
// and of a folder that is only depended on, no tool locks all groups.
func (f *File) MustHave(need Need) bool {
	l, dir := f.Lock, path.Dir(need.File)
	locked := (l.groups == nil || slices.Contains(l.groups, need.Group)) && (dir == path.Dir(f.Path) || slices.Contains(l.members, dir))
	return need.Marker+need.When+need.Folder == "" && !need.Foreign && (need.Group == "" || locked)
}

// Find returns the versions that a need may stand for. A tool may have overridden the specifier, so that only chooses among several.
func (l *Lock) Find(need Need) []*Package { return allowed(l.named[need.Name], need) }

func allowed(all []*Package, need Need) []*Package {
	if len(all) < 2 {
		return all
	}
	for _, fits := range []func(*Package) bool{
		func(p *Package) bool { return p.Version == need.Pin() },
		func(p *Package) bool { return pep.Allows(need.Specifier, p.Version) },
	} {
		if fitting := slices.DeleteFunc(slices.Clone(all), func(p *Package) bool { return !fits(p) }); len(fitting) > 0 {
			return fitting
		}
	}
	return all
}

// Reach returns all that needs lead to, on any platform.
func (l *Lock) Reach(needs ...Need) []*Package { return l.walk(needs, l.Find) }

// Install returns what needs lead to in one environment, which has one version of each package.
func (l *Lock) Install(needs []Need, env pep.Environment) []*Package {
	chosen := map[string][]*Package{}
	return l.walk(needs, func(need Need) []*Package {
		if !env.Holds(need.Marker) {
			return nil
		}
		if chosen[need.Name] == nil {
			all := l.named[need.Name]
			if here := slices.DeleteFunc(slices.Clone(all), func(p *Package) bool { return !env.Holds(p.Marker) }); len(here) > 0 {
				all = here
			}
			if all = allowed(all, need); len(all) > 0 {
				chosen[need.Name] = []*Package{slices.MaxFunc(all, func(a, b *Package) int { return pep.Compare(a.Version, b.Version) })}
			}
		}
		return chosen[need.Name]
	})
}

func (l *Lock) walk(needs []Need, find func(Need) []*Package) (reached []*Package) {
	type feature struct {
		*Package
		extra string
	}
	seen := map[feature]bool{}
	for queue := slices.Clone(needs); len(queue) > 0; queue = queue[1:] {
		for _, p := range find(queue[0]) {
			for _, extra := range append([]string{""}, queue[0].Extras...) {
				if seen[feature{p, extra}] {
					continue
				}
				if seen[feature{p, extra}] = true; extra == "" {
					reached = append(reached, p)
				}
				queue = append(queue, slices.DeleteFunc(slices.Clone(p.Needs), func(n Need) bool { return n.Group != extra })...)
			}
		}
	}
	return reached
}
