package lockfile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A manifest declares a project's direct dependencies.
type manifest struct {
	place
	name     string
	declared []declared
	members  []string // patterns for the folders of its workspace's members
	shares   bool     // it says that it uses the nearest lock file above it
	more     bool     // it has dependencies, perhaps beyond those that could be picked out
	table    bool     // it only offers versions to other manifests
}

type declared struct {
	name, spec string
	pin        declaredPin // if the manifest leaves no choice
	scope      string
	local      bool
	optional   bool // a lock file need not have it
}

// A declaredPin names the package too, since a manifest can call it something else.
type declaredPin struct{ name, version string }

type ownName struct {
	*family
	name string
}

// findOwn notes the names of the repository's own packages, so that none is taken for a stranger's of that name.
func (all *listing) findOwn() {
	all.own = map[ownName]*manifest{}
	for _, m := range all.manifests {
		if m.name != "" {
			all.own[ownName{m.family, m.key(m.name)}] = m
		}
	}
}

// within returns dir as seen from a folder that holds it.
func within(folder, dir string) (string, bool) {
	switch folder {
	case dir:
		return ".", true
	case ".":
		return dir, true
	}
	return strings.CutPrefix(dir, folder+"/")
}

// locksOf returns the nearest lock files that are for a manifest. One higher up is only for the members of its workspace.
func (all *listing) locksOf(m *manifest) (nearest []*lock) {
	for _, l := range all.locks {
		folder := cmp.Or(l.covers, l.dir())
		dir, holds := within(folder, m.dir())
		if l.family != m.family || !holds {
			continue
		}
		if isFor := dir == "." || l.covers != "" || m.shares || all.isMember(m, l, dir); !isFor {
			continue
		}
		if len(nearest) > 0 && l.covers == "" {
			nearest = slices.DeleteFunc(nearest, func(other *lock) bool { return other.covers == "" && isAbove(other, l) })
		}
		if !slices.ContainsFunc(nearest, func(other *lock) bool { return l.covers == "" && other.covers == "" && isAbove(l, other) }) {
			nearest = append(nearest, l)
		}
	}
	return nearest
}

func isAbove(a, b *lock) bool {
	dir, holds := within(a.dir(), b.dir())
	return holds && dir != "."
}

func (all *listing) isMember(m *manifest, l *lock, dir string) bool {
	if e := l.provided[l.key(m.name)]; l.projects[dir] != nil || m.name != "" && e != nil && e.own {
		return true
	}
	member := false
	for _, root := range all.manifests {
		if root.family != m.family || root.dir() != l.dir() {
			continue
		}
		for _, pattern := range root.members {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			if matches, _ := doublestar.Match(path.Clean(pattern), dir); matches { // a bad pattern has no members
				member = !excludes
			}
		}
	}
	return member
}

// check finds each of a manifest's dependencies in its lock files.
func (all *listing) check(m *manifest) {
	locks := all.locksOf(m)
	if m.table && slices.ContainsFunc(all.locks, func(l *lock) bool { return l.family == m.family && !l.aside }) {
		all.note(m.file, 0, nil)
		return
	}
	found := map[string]bool{}
	var files []string
	for _, l := range locks {
		if l.unread {
			l.asked = append(l.asked, &entry{})
			continue
		}
		project := l.projectOf(m)
		if l.asked = append(l.asked, project); !l.aside {
			files = append(files, l.file)
		}
		for _, d := range m.declared {
			found[d.name] = l.link(project, d, m.scopeOf(d.name)) || found[d.name]
		}
	}
	var lacking []string
	var pins []runs.Item
	for _, d := range m.declared {
		// A member may ask for its sibling as for any package.
		sibling := all.own[ownName{m.family, m.key(d.name)}]
		if found[d.name] || d.local || sibling != nil && all.inOneWorkspace(m, sibling) || d.optional && len(files) > 0 {
			continue
		}
		lacking = append(lacking, d.name)
		if d.pin.version != "" && sibling == nil {
			pins = append(pins, runs.Item{
				Package: d.pin.name, Version: d.pin.version, PURL: m.purl(d.pin.name, d.pin.version), Ecosystem: m.ecosystem,
				Change: runs.ChangeNone, Depth: 1, Reachable: runs.ReachUnknown, OnlyListed: true, Scope: d.scope,
			})
		}
	}
	pins = adapter.Merge(pins)
	for _, pin := range pins {
		all.Items, all.Edges[adapter.Repository] = append(all.Items, pin), append(all.Edges[adapter.Repository], pin.PURL)
	}
	all.note(m.file, len(pins), unlocked(m, locks, files, lacking, len(pins)))
}

// unlocked says why some of a manifest's dependencies are unknown, if they are.
func unlocked(m *manifest, locks []*lock, read, lacking []string, pins int) []string {
	switch damaged := slices.IndexFunc(locks, func(l *lock) bool { return l.unread }); {
	case len(read) > 0:
		return fault("it declares ", lacking, ", which "+some(read)+" does not list")
	case len(lacking) == 0 && !m.more:
		return nil
	case damaged >= 0:
		return []string{"its lock file, " + locks[damaged].file + ", could not be read"}
	case pins > 0:
		return []string{"it has no lock file, so only the exact versions that it names are known, and not what those depend on"}
	}
	return []string{"it has no lock file, so the versions of its dependencies are unknown"}
}

// inOneWorkspace reports whether some manifest's patterns take in both.
func (all *listing) inOneWorkspace(a, b *manifest) bool {
	return slices.ContainsFunc(all.manifests, func(root *manifest) bool {
		holds := func(m *manifest) bool {
			dir, below := within(root.dir(), m.dir())
			return below && (dir == "." || all.isMember(m, &lock{place: root.place}, dir))
		}
		return len(root.members) > 0 && root.family == a.family && holds(a) && holds(b)
	})
}

// scopeOf is development only if every mention says so.
func (m *manifest) scopeOf(name string) (scope string) {
	for _, d := range m.declared {
		if d.name == name {
			if scope = d.scope; scope != runs.ScopeDevelopment {
				break
			}
		}
	}
	return scope
}

// projectOf returns the lock file's entry for a manifest, and makes one if the format has none.
func (l *lock) projectOf(m *manifest) *entry {
	dir, _ := within(cmp.Or(l.covers, l.dir()), m.dir())
	if e := l.provided[l.key(m.name)]; l.projects[dir] == nil && m.name != "" && e != nil && e.own {
		return e
	}
	project := l.project(dir)
	if dir != "." && project.name == "" {
		project.name = m.name
	}
	return project
}

// link reports whether the file has what a project declares, and makes sure of the edge to it.
func (l *lock) link(project *entry, d declared, scope string) (found bool) {
	for i := range project.requires {
		if next := &project.requires[i]; l.key(next.name) == l.key(d.name) {
			next.scope, found = cmp.Or(scope, next.scope), true
		}
	}
	for _, key := range []string{d.name + "@" + d.spec, d.name} {
		if to, has := l.provided[l.key(key)]; has && !found {
			l.require(project, edge{d.name, to, scope}, false)
			return true
		}
	}
	return found
}
