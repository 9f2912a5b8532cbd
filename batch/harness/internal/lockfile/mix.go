package lockfile

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

var (
	// An application's name, then its source, and for Hex the package's name and version.
	mixEntry       = regexp.MustCompile(`"([^"]+)"\s*(?::|=>)\s*\{:(\w+),\s*(?::"?([^\s,"]+)"?,\s*"([^"]+)")?`)
	mixRequirement = regexp.MustCompile(`\{:"?(\w+)"?, (?:"[^"]*"|nil), \[`)
)

func readMixLock(in input, l *lock) error {
	if !strings.HasPrefix(strings.TrimSpace(in.text), "%{") || !strings.HasSuffix(strings.TrimSpace(in.text), "}") {
		return adapter.Limitation("it is not the map that Mix writes")
	}
	l.linked = true
	found, bodies := mixEntry.FindAllStringSubmatch(in.text, -1), mixEntry.Split(in.text, -1)[1:]
	for i, parts := range found {
		e := l.list(&entry{name: cmp.Or(parts[3], parts[1]), version: parts[4], own: parts[2] == "path"})
		if l.provided[parts[1]] = e; strings.Contains(bodies[i], `], "hexpm:`) {
			e.from = fromRegistry
		}
	}
	for i, body := range bodies {
		for _, next := range mixRequirement.FindAllStringSubmatch(body, -1) {
			l.require(l.entries[i], edge{name: next[1], to: l.provided[next[1]]}, false) // it may be optional
		}
	}
	return nil
}
