package lockfile

import (
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// A line of a section is "name (version-platform)". Its indent tells a gem from what it requires.
var gemLine = regexp.MustCompile(`^( {2}| {4}| {6})([^\s(!:]+)(?: \(([^)]*)\))?!?$`)

func readGemfileLock(in input, l *lock) error {
	l.linked = true
	type requirement struct {
		of   *entry
		name string
	}
	var requirements []requirement
	var section string
	var gem *entry
	for line := range strings.SplitSeq(in.text, "\n") {
		line = strings.TrimRight(line, " \t")
		parts := gemLine.FindStringSubmatch(line)
		switch {
		case line != "" && line[0] != ' ':
			section, gem = line, nil
		case parts == nil:
		case section == "DEPENDENCIES":
			requirements = append(requirements, requirement{l.project("."), parts[2]})
		case len(parts[1]) == 4:
			version, _, _ := strings.Cut(parts[3], "-")
			if gem = l.list(&entry{name: parts[2], version: version, own: section == "PATH"}); section == "GIT" {
				gem.from = fromGit
			}
		case len(parts[1]) == 6 && gem != nil:
			requirements = append(requirements, requirement{gem, parts[2]})
		}
	}
	if len(l.entries) == 0 && !strings.Contains(in.text, "DEPENDENCIES") {
		return adapter.Limitation("it has none of Bundler's sections")
	}
	for _, r := range requirements {
		// Bundler lists neither itself nor a gem for another platform, though the project names them.
		l.require(r.of, edge{name: r.name, to: l.provided[r.name]}, !r.of.own && r.name != "bundler")
		if r.of.own {
			l.provide(r.name)
		}
	}
	return nil
}
