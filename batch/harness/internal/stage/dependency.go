package stage

import (
	"cmp"
	"context"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// dependencies holds what stages have opened of them, by folder.
type dependencies struct {
	libraries map[string]adapter.Library
	builds    map[[2]string]adapter.Build // and by version
}

// Library returns a dependency's releases, or nil if they cannot or must not be run.
func (e *Env) Library(p *runs.Package) (adapter.Library, error) {
	if e.opened.libraries == nil {
		e.opened = dependencies{map[string]adapter.Library{}, map[[2]string]adapter.Build{}}
	}
	if _, asked := e.opened.libraries[p.Folder]; !asked && !slices.ContainsFunc(Advisories(e.Run.Lookup, p.Item), func(x runs.Exposure) bool { return x.Malicious }) {
		library, err := adapter.LibraryOf(e.Project, p.Item)
		if err != nil {
			return nil, err
		}
		e.opened.libraries[p.Folder] = library
	}
	return e.opened.libraries[p.Folder], nil
}

// Advisories returns those of an item's version, and then those that it has left behind: since the base, or earlier with the proof still to come.
func Advisories(lookup *runs.Lookup, item runs.Item) []runs.Exposure {
	var found []runs.Exposure
	for _, a := range lookup.Advisories {
		if a.About(item, item.Version) {
			found = append(found, runs.Exposure{Advisory: a})
		}
	}
	// After a failed lookup, an advisory's absence means nothing.
	if lookup.Base != nil && item.Advisories != nil {
		for _, a := range lookup.Base.Advisories {
			if a.About(item, item.OldVersion) && !slices.Contains(item.Advisories, a.ID) {
				found = append(found, runs.Exposure{Advisory: a, Left: true})
			}
		}
	}
	for _, a := range lookup.LeftEarlier {
		known := slices.ContainsFunc(found, func(x runs.Exposure) bool { return x.ID == a.ID })
		if a.About(item, a.Version) && item.Advisories != nil && !known && advisory.Older(item.Ecosystem, a.Version, item.Version) {
			found = append(found, runs.Exposure{Advisory: a, Left: true})
		}
	}
	return found
}

// Gained returns the advisories of an item's version that the package did not have at the base. A dependency that has not changed gains none.
func Gained(lookup *runs.Lookup, item runs.Item) []runs.Advisory {
	return slices.DeleteFunc(slices.Clone(lookup.Advisories), func(a runs.Advisory) bool {
		return item.Change == runs.ChangeNone || !a.About(item, item.Version) ||
			slices.ContainsFunc(lookup.Base.Advisories, func(old runs.Advisory) bool { return old.ID == a.ID && old.Package == a.Package })
	})
}

// LeftEarlier returns the advisories that an earlier run saw an upgrade leave behind, and had no time to prove fixed.
func (e *Env) LeftEarlier() (left []runs.Advisory) {
	for _, p := range cmp.Or(e.Earlier, &runs.Run{}).Packages {
		for _, draft := range p.Drafts() {
			if draft.Left && p.Deferral(draft.ID) != nil {
				left = append(left, draft.Advisory)
			}
		}
	}
	return left
}

// Release describes those packages of one version of a dependency that analysis chose to compare.
func (e *Env) Release(ctx context.Context, p *runs.Package, version string) (component adapter.Component, err error) {
	key := [2]string{p.Folder, version}
	if e.opened.builds[key] == nil {
		var release adapter.Release
		if release, err = e.opened.libraries[p.Folder].Release(ctx, version); err == nil {
			e.opened.builds[key], err = release.Build(ctx, nil, release)
		}
	}
	if err == nil {
		component, err = e.opened.builds[key].Component(ctx, p.Usage.Compared)
	}
	if reason, _ := adapter.Fault(err); reason != "" {
		delete(e.opened.builds, key)
		return adapter.Unbuilt(p.Package+" "+version, err), nil
	}
	return component, err
}

// dependencyComponent has only the targets that analysis chose.
func (e *Env) dependencyComponent(ctx context.Context, p *runs.Package) (adapter.Component, error) {
	whole, err := e.Release(ctx, p, p.Version)
	component := adapter.Component{API: *p.API}
	for _, unit := range whole.Units {
		n := narrowed{Unit: unit}
		for _, target := range unit.Targets() {
			if slices.ContainsFunc(p.API.Behaviours, func(b runs.Behaviour) bool { return b.Symbol == target.Symbol }) {
				n.targets = append(n.targets, e.withCallSites(p, target))
			}
		}
		if comparer, compares := unit.(adapter.Comparer); compares && len(n.targets) > 0 {
			component.Units = append(component.Units, narrowedComparer{n, comparer})
		} else if len(n.targets) > 0 {
			component.Units = append(component.Units, n)
		}
	}
	return component, err
}

type narrowed struct {
	adapter.Unit
	targets []adapter.Target
}

type narrowedComparer struct {
	narrowed
	adapter.Comparer
}

// Whole returns a unit as its adapter made it. That of a dependency is narrowed to the functions that get tests.
func Whole(unit adapter.Unit) adapter.Unit {
	if n, isNarrowed := unit.(narrowedComparer); isNarrowed {
		return n.Unit
	}
	return unit
}

func (n narrowed) Targets() []adapter.Target { return n.targets }

var literal = regexp.MustCompile(`"([^"\\]*)"|'([^'\\]*)'|\b(\d+)\b`)

// withCallSites adds the literals that the application passes to a function to its examples.
func (e *Env) withCallSites(p *runs.Package, target adapter.Target) adapter.Target {
	for _, site := range p.Usage.CallSites {
		if !e.opened.libraries[p.Folder].Means(target.Symbol, site.Package, site.Symbol) {
			continue
		}
		content, _ := fs.ReadFile(e.Source, site.File) // it was just read
		lines := strings.Split(string(content), "\n")
		for _, match := range literal.FindAllStringSubmatch(lines[max(0, min(site.Line, len(lines))-1)], -1) {
			if examples := &target.Examples; match[3] != "" {
				examples.Numbers = append(slices.Clip(examples.Numbers), value.Of(match[3]))
			} else {
				examples.Texts = append(slices.Clip(examples.Texts), value.Of(match[1]+match[2]))
			}
		}
	}
	return target
}
