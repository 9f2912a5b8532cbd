package lockfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// An installed is one folder of the tree that npm or Bun would lay out.
type installed struct {
	requirements
	Name, Version, Resolved string
	Link, Dev, Optional     bool
	BundleDependencies      json.RawMessage
	from                    string
}

const nodeModules = "node_modules/"

func readNPM(in input, l *lock) error {
	var file struct {
		LockfileVersion int
		Packages        map[string]installed
		Dependencies    map[string]nestedPackage
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	switch {
	case file.LockfileVersion > 3:
		l.faults = append(l.faults, newerFormat(file.LockfileVersion))
	case file.LockfileVersion == 0 && len(file.Packages)+len(file.Dependencies) == 0:
		return adapter.Limitation("it has neither a lockfileVersion nor packages")
	}
	if len(file.Packages) == 0 {
		file.Packages = map[string]installed{}
		flatten(file.Dependencies, "", file.Packages)
	}
	readInstalled(file.Packages, l)
	return nil
}

func newerFormat(version any) string {
	return fmt.Sprintf("its format, version %v, is newer than fleetproof knows", version)
}

// A nestedPackage is in version 1 of the format, whose version field also holds aliases and addresses.
type nestedPackage struct {
	Version, Resolved string
	Dev, Optional     bool
	Requires          json.RawMessage // early releases of npm wrote true
	Dependencies      map[string]nestedPackage
}

func flatten(nested map[string]nestedPackage, parent string, into map[string]installed) {
	for name, p := range nested {
		folder := path.Join(parent, nodeModules, name)
		flat := installed{Name: name, Version: p.Version, Resolved: p.Resolved, Dev: p.Dev, Optional: p.Optional}
		_ = json.Unmarshal(p.Requires, &flat.Dependencies) // anything else requires nothing
		if alias, is := strings.CutPrefix(p.Version, "npm:"); is {
			flat.Name, flat.Version = cutVersion(alias)
		} else if isFolder(p.Version) {
			flat.Resolved = p.Version
		}
		into[folder] = flat
		flatten(p.Dependencies, folder, into)
	}
}

// readInstalled takes packages by folder, and finds what each requires as Node does.
func readInstalled(packages map[string]installed, l *lock) {
	l.linked = true
	folders, entries := slices.Sorted(maps.Keys(packages)), map[string]*entry{}
	for _, folder := range folders {
		p := packages[folder]
		switch at := strings.LastIndex(folder, nodeModules); {
		case p.Link:
		case at < 0:
			entries[folder] = l.project(path.Clean(folder))
			if folder != "" {
				entries[folder].name = cmp.Or(p.Name, path.Base(folder))
			}
		default:
			e := &entry{name: cmp.Or(p.Name, folder[at+len(nodeModules):]), version: p.Version, own: isFolder(p.Resolved), from: p.from, scope: runs.ScopeProduction}
			if gitSpec.MatchString(p.Resolved) || localSpec.MatchString(p.Resolved) {
				e.from = sourceOf(p.Resolved)
			}
			if p.Dev {
				e.scope = runs.ScopeDevelopment
			}
			entries[folder], l.entries = e, append(l.entries, e)
		}
	}
	for _, folder := range folders {
		name, top := strings.CutPrefix(folder, nodeModules)
		if p := packages[folder]; p.Link {
			entries[folder] = cmp.Or(entries[p.Resolved], l.project(path.Clean(p.Resolved)))
			if top && p.Resolved != "" && packages[p.Resolved].Name == "" {
				entries[folder].name = name
			}
		}
		if top && !strings.Contains(name, nodeModules) {
			l.provided[name] = entries[folder]
		}
	}
	for _, folder := range folders {
		p, e := packages[folder], entries[folder]
		for _, d := range p.declared() {
			to := nearest(entries, folder, d.name)
			if to != nil {
				to.from = cmp.Or(to.from, sourceOf(d.spec))
			}
			if !e.own {
				d.scope = ""
			}
			// npm leaves out what an optional package bundles, and what a linked folder needs.
			l.require(e, edge{d.name, to, d.scope}, (!e.own || folder == "") && !d.optional && !p.Optional && p.BundleDependencies == nil)
		}
	}
}

func nearest(entries map[string]*entry, folder, name string) *entry {
	for folder = path.Clean(folder); ; folder = path.Dir(folder) {
		if e := entries[path.Join(folder, nodeModules, name)]; e != nil || folder == path.Dir(folder) {
			return e
		}
	}
}
