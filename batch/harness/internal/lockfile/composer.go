package lockfile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// A phpMap is written as [] when it is empty.
type phpMap map[string]string

func (m *phpMap) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return nil
	}
	return json.Unmarshal(text, (*map[string]string)(m))
}

// packages leaves out the platform, such as php and ext-json, whose names have no vendor.
func (m phpMap) packages() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(name string) bool { return !strings.Contains(name, "/") })
}

type composerPackage struct {
	Name, Version             string
	Dist                      struct{ Type string }
	Require, Replace, Provide phpMap
	Development               phpMap `json:"require-dev"`
}

func readComposerLock(in input, l *lock) error {
	var file struct {
		Packages    []composerPackage
		Development []composerPackage `json:"packages-dev"`
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	if file.Packages == nil {
		return adapter.Limitation("it has no list of packages")
	}
	l.linked = true
	all := slices.Concat(file.Packages, file.Development)
	for i, p := range all {
		e := l.list(&entry{name: p.Name, version: p.Version, own: p.Dist.Type == "path", scope: scopeIf(i >= len(file.Packages))})
		if strings.HasPrefix(p.Version, "dev-") || strings.HasSuffix(p.Version, "-dev") {
			e.version = "" // a branch
		}
	}
	for i, p := range all {
		for _, name := range slices.Concat(p.Replace.packages(), p.Provide.packages()) {
			if l.provided[l.key(name)] == nil {
				l.provided[l.key(name)] = l.entries[i]
			}
		}
	}
	for i, p := range all {
		for _, name := range p.Require.packages() {
			l.require(l.entries[i], edge{name: name, to: l.provided[l.key(name)]}, false) // composer.json may replace it
		}
	}
	return nil
}

func readComposerJSON(in input, m *manifest) error {
	var file composerPackage
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	m.name = file.Name
	for i, table := range []phpMap{file.Require, file.Development} {
		for _, name := range table.packages() {
			d := declared{name: name, scope: scopeIf(i > 0), optional: file.Replace[name]+file.Provide[name] != ""}
			if exactSemver.MatchString(table[name]) {
				d.pin = declaredPin{name, strings.Trim(table[name], "= ")}
			}
			m.declared = append(m.declared, d)
		}
	}
	return nil
}
