package lockfile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

func readDenoJSON(in input, m *manifest) error {
	var file struct{ Imports map[string]string }
	if err := json.Unmarshal(jsonc.ToJSON([]byte(in.text)), &file); err != nil {
		return err
	}
	specs := map[string]string{}
	for _, target := range file.Imports {
		if fromNPM, is := strings.CutPrefix(target, "npm:"); is {
			name, version := cutVersion(strings.TrimPrefix(fromNPM, "/"))
			specs[name], _, _ = strings.Cut(version, "/")
		}
	}
	// Deno's code can import any address, so a manifest without imports proves nothing.
	m.declared, m.shares, m.more = requirements{Dependencies: specs}.declared(), true, true
	return nil
}

func readDenoLock(in input, l *lock) error {
	type sources struct{ NPM, JSR map[string]json.RawMessage }
	var file struct {
		sources
		Version  string
		Packages sources // in version 3
		Remote   map[string]string
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	if !slices.Contains([]string{"3", "4", "5"}, file.Version) {
		return adapter.Limitation("fleetproof reads only versions 3 to 5 of Deno's lock file")
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(file.NPM)), slices.Sorted(maps.Keys(file.Packages.NPM))) {
		name, version := cutVersion(key)
		version, _, _ = strings.Cut(version, "_") // its peers follow
		l.list(&entry{name: name, version: version})
	}
	if len(file.JSR)+len(file.Packages.JSR)+len(file.Remote) > 0 {
		l.faults = append(l.faults, "it also has code from JSR or from web addresses, for which OSV has no advisories")
	}
	return nil
}
