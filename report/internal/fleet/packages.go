package fleet

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/fleetproof/fleetproof/report/internal/versions"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Use is one version of a package in one repository.
type Use struct {
	Ecosystem  string `json:"ecosystem"`
	Package    string `json:"package"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
	Team       string `json:"team,omitempty"`
	Scope      string `json:"scope,omitempty"`
	// Path is "direct", or the packages that lead to it, or says that those are not known.
	Path string `json:"path"`
	// LastKnown is the day of its inventory, if no run that stands has confirmed that.
	LastKnown string `json:"last_known,omitempty"`
	// Uncompared means that a range was asked for, and that the version cannot be compared with it.
	Uncompared bool `json:"uncompared,omitempty"`
}

// Inventory says of an estate of one which run lists its packages: its page, or nothing.
// doubt, if set, is why the repository may use others too.
func (e Estate) Inventory() (page, doubt string) {
	m := e.members[0]
	switch r := m.inventoried; {
	case m.now.state == Retired:
		return "", ""
	case r == nil:
		return "", "no run has listed its packages"
	case !m.confirmsInventory():
		return r.Page, "its packages are last known from " + words.Date(r.Started)
	case len(r.Unread) > 0:
		return r.Page, "only a part of its packages is known"
	default:
		return r.Page, ""
	}
}

func (m *member) confirmsInventory() bool {
	standing := m.now.standing()
	return standing != nil && (standing == m.inventoried.Digest || standing.Source == m.inventoried.Folder)
}

// Uses takes the work list of the run that Inventory names.
func (e Estate) Uses(worklist *runs.Worklist) (uses []Use) {
	m, paths := e.members[0], pathsIn(worklist)
	for _, item := range worklist.Dependencies() {
		use := Use{Ecosystem: item.Ecosystem, Package: item.Package, Version: item.Version, Repository: m.name, Team: m.team, Scope: item.Scope}
		use.Path = cmp.Or(strings.Join(paths(item), " > "), map[bool]string{true: "direct"}[item.Direct()], "not known")
		if !m.confirmsInventory() {
			use.LastKnown = words.Date(m.inventoried.Started)
		}
		uses = append(uses, use)
	}
	return uses
}

// pathsIn gives for an item the packages that lead to it, from the direct dependency on.
func pathsIn(worklist *runs.Worklist) func(runs.Item) []string {
	const longest = 50 // a record could have a loop
	byPURL := map[string]runs.Item{}
	for _, item := range worklist.Items {
		byPURL[item.PURL] = item
	}
	return func(item runs.Item) (path []string) {
		for item.Via != "" && len(path) < longest {
			item = byPURL[item.Via]
			path = append(path, item.Package)
		}
		slices.Reverse(path)
		return path
	}
}

// SortUses orders them by package, then from the oldest version, and then by repository.
func SortUses(uses []Use) {
	slices.SortFunc(uses, func(a, b Use) int {
		if order := cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Ecosystem, b.Ecosystem)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Version, b.Version), strings.Compare(a.Repository, b.Repository))
	})
	// Versions are costly to compare, so each package's few are ordered apart.
	for rest := uses; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Package == rest[0].Package && rest[n].Ecosystem == rest[0].Ecosystem {
			n++
		}
		var distinct []string
		for _, use := range rest[:n] {
			distinct = append(distinct, use.Version)
		}
		distinct = slices.Compact(distinct)
		slices.SortFunc(distinct, func(a, b string) int { return versions.Order(rest[0].Ecosystem, a, b) })
		slices.SortStableFunc(rest[:n], func(a, b Use) int { return slices.Index(distinct, a.Version) - slices.Index(distinct, b.Version) })
		rest = rest[n:]
	}
}

// PackageKey is the same for all spellings of a package's name that any ecosystem takes for one: it is in lower case,
// and has one dash for each row of dashes, dots and underscores. A regular expression would be too slow for a whole fleet.
func PackageKey(name string) string {
	separated := false
	return strings.Map(func(r rune) rune {
		again := separated
		switch separated = r == '-' || r == '_' || r == '.'; {
		case separated && again:
			return -1
		case separated:
			return '-'
		}
		return unicode.ToLower(r)
	}, name)
}

// A Query asks who uses a package.
type Query struct {
	Package string
	within  versions.Range
}

// ParseQuery reads PACKAGE or PACKAGE@RANGE. An npm package's name may begin with an @.
func ParseQuery(text string) (q Query, err error) {
	q.Package = strings.TrimSpace(text)
	if at := strings.LastIndex(q.Package, "@"); at > 0 {
		q.within, err = versions.ParseRange(q.Package[at+1:])
		q.Package = strings.TrimSpace(q.Package[:at])
	} else if at := strings.IndexAny(q.Package, "<>=!"); at > 0 { // as pip writes it
		q.within, err = versions.ParseRange(q.Package[at:])
		q.Package = strings.TrimSpace(q.Package[:at])
	}
	return q, err
}

// Select returns the uses that answer it.
func (q Query) Select(uses []Use) (found []Use) {
	key := PackageKey(q.Package)
	for _, use := range uses {
		// Only PyPI takes a dot for a dash.
		if !strings.EqualFold(use.Package, q.Package) && (use.Ecosystem != "PyPI" || PackageKey(use.Package) != key) {
			continue
		} else if has, certain := q.within.Has(use.Ecosystem, use.Version); has {
			use.Uncompared = !certain
			found = append(found, use)
		}
	}
	return found
}

func (v View) packageLink(name string) Span {
	return Span{Text: name, Code: true, File: v.Address("packages", "index") + "#package=" + url.QueryEscape(name)}
}
