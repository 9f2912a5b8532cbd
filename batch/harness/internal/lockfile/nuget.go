package lockfile

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

func readNuGetLock(in input, l *lock) error {
	var file struct {
		Dependencies map[string]map[string]struct { // by framework, then by name
			Type, Resolved string
			Dependencies   map[string]string
		}
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	if file.Dependencies == nil {
		return adapter.Limitation("it has no list of dependencies")
	}
	l.linked = true
	entries := map[string]*entry{}
	for _, target := range slices.Sorted(maps.Keys(file.Dependencies)) {
		packages := file.Dependencies[target]
		names := slices.Sorted(maps.Keys(packages))
		for _, name := range names {
			entries[target+" "+l.key(name)] = l.list(&entry{name: name, version: packages[name].Resolved, own: packages[name].Type == "Project"})
		}
		framework, _, _ := strings.Cut(target, "/") // a runtime's list has only what differs from its framework's
		for _, name := range names {
			e := entries[target+" "+l.key(name)]
			if packages[name].Type == "Direct" {
				l.require(l.project("."), edge{name: name, to: e}, true)
			}
			for _, next := range slices.Sorted(maps.Keys(packages[name].Dependencies)) {
				// NuGet leaves out a package that the framework itself has.
				l.require(e, edge{name: next, to: cmp.Or(entries[target+" "+l.key(next)], entries[framework+" "+l.key(next)])}, false)
			}
		}
	}
	return nil
}

// readNuGetLibraries reads what a restore or a build leaves behind, where projects stand among the packages.
func readNuGetLibraries(in input, l *lock) error {
	var file struct {
		Libraries map[string]struct{ Type string } // by name/version
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	if file.Libraries == nil {
		return adapter.Limitation("it has no list of libraries")
	}
	for _, key := range slices.Sorted(maps.Keys(file.Libraries)) {
		name, version, _ := strings.Cut(key, "/")
		l.list(&entry{name: name, version: version, own: file.Libraries[key].Type == "project"})
	}
	return nil
}
