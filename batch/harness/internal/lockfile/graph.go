package lockfile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/runs"
)

// A lock is what one lock file lists.
type lock struct {
	place
	entries  []*entry
	projects map[string]*entry // the repository's own, by folder from the file's
	// provided has the names that a manifest may use, with nil where no package stands behind one.
	provided map[string]*entry
	linked   bool     // the file says what each package requires
	covers   string   // if set, the file is for every manifest in and below this folder
	aside    bool     // it has a part of what a manifest declares, and never all
	dangling []string // required by a package, and not in the file
	faults   []string
	unread   bool
	asked    []*entry // the projects whose manifests were checked against it
}

// Values of entry.from.
const (
	fromGit      = "a git repository"
	fromArchive  = "an archive"
	fromRegistry = "another registry"
)

// An entry is a package. The project at the root of a workspace is one without a name.
type entry struct {
	name, version string
	ecosystem     string // if not the family's
	own           bool
	from          string // empty for a release in the ecosystem's registry
	scope         string // if the file marks it
	requires      []edge
	guessed       bool // requires may have too many
}

// An edge has a scope only where it leaves one of the repository's own projects.
type edge struct {
	name  string // as the manifest has it
	to    *entry
	scope string
}

// list adds a package, which manifests can then ask for by name.
func (l *lock) list(e *entry) *entry {
	l.entries = append(l.entries, e)
	if l.provided[l.key(e.name)] == nil {
		l.provided[l.key(e.name)] = e
	}
	return e
}

// provide notes a name that needs no package.
func (l *lock) provide(name string) {
	l.provided[l.key(name)] = l.provided[l.key(name)]
}

func (l *lock) project(dir string) *entry {
	if l.projects[dir] == nil {
		l.projects[dir] = &entry{own: true}
		l.entries = append(l.entries, l.projects[dir])
	}
	return l.projects[dir]
}

// require adds an edge, or notes that a needed package is missing.
func (l *lock) require(e *entry, to edge, needed bool) {
	if to.to != nil {
		e.requires = append(e.requires, to)
	} else if needed {
		l.dangling = append(l.dangling, to.name)
	}
}

// depths walks out from some projects, along those of their own edges that have a wanted scope.
func depths(projects []*entry, scopes ...string) map[*entry]int {
	depth := map[*entry]int{}
	for _, project := range projects {
		depth[project] = 0
	}
	for queue := slices.Clone(projects); len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		for _, next := range e.requires {
			wanted := slices.Contains(scopes, next.scope)
			if depth[e] > 0 { // a package's own development dependencies are not installed with it
				wanted = next.scope != runs.ScopeDevelopment
			}
			if _, seen := depth[next.to]; wanted && !seen {
				depth[next.to], queue = depth[e]+1, append(queue, next.to)
			}
		}
	}
	return depth
}

// add puts a lock file's packages into the inventory.
func (all *listing) add(l *lock) {
	projects := l.asked
	if !l.above {
		projects = slices.DeleteFunc(slices.Clone(l.entries), func(e *entry) bool { return !e.own })
	}
	production, possibly := depths(projects, runs.ScopeProduction), depths(projects, runs.ScopeProduction, "")
	depth := depths(projects, runs.ScopeProduction, "", runs.ScopeDevelopment)
	items := map[*entry]runs.Item{}
	var unversioned, foreign []string
	for _, e := range l.entries {
		item := runs.Item{
			Package: e.name, Version: e.version, PURL: l.purl(e.name, e.version), Ecosystem: cmp.Or(e.ecosystem, l.ecosystem),
			Change: runs.ChangeNone, Depth: runs.DepthUnknown, Reachable: runs.ReachUnknown, OnlyListed: true, Scope: e.scope,
		}
		steps, reached := depth[e]
		switch _, needed := possibly[e]; {
		case l.above && !reached && (l.linked || e.own), e.name == "":
			continue
		case e.own:
			item.Change, item.Depth, item.Version, item.PURL, item.Scope = runs.ChangeFirstParty, 0, "", l.purl(e.name, ""), ""
		case !advisory.IsVersion(item.Ecosystem, e.version):
			unversioned = append(unversioned, e.name)
			continue
		case !reached:
		case production[e] > 0:
			item.Depth, item.Scope = steps, runs.ScopeProduction
		case !needed && l.linked:
			item.Depth, item.Scope = steps, cmp.Or(e.scope, runs.ScopeDevelopment)
		default:
			item.Depth = steps
		}
		if e.from != "" && !e.own {
			item.VersionFrom, item.Unreleased, foreign = "a copy from "+e.from, true, append(foreign, e.name)
		}
		items[e] = item
	}
	all.addItems(l, items)
	all.note(l.file, len(adapter.Merge(slices.Collect(maps.Values(items)))), slices.Concat(l.faults,
		fault("it has no version to look up for ", unversioned, ""),
		fault("it takes ", foreign, " from outside the registry, so the advisories of that version may not be the whole truth"),
		fault("its packages require ", l.dangling, ", which it does not list")))
}

func fault(before string, names []string, after string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{before + some(names) + after}
}

// addItems leaves out the edges of a package unless all of them are known.
func (all *listing) addItems(l *lock, items map[*entry]runs.Item) {
	for _, e := range l.entries {
		from := adapter.Repository
		if item, listed := items[e]; listed {
			all.Items, from = append(all.Items, item), item.PURL
		} else if !e.own || l.above && !slices.Contains(l.asked, e) {
			continue
		}
		if !e.own && (!l.linked || e.guessed) {
			continue
		}
		required := all.Edges[from]
		for _, next := range e.requires {
			if item, listed := items[next.to]; listed && item.PURL != from {
				required = append(required, item.PURL)
			}
		}
		all.Edges[from] = required
	}
}
