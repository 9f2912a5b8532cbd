package fleet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/versions"
	"github.com/fleetproof/fleetproof/runs"
)

// An upgrade takes one package of one repository to another version.
type upgrade struct {
	member *member
	packageName
	from, to string
	through  string             // the direct dependency that brings an indirect one in
	closes   []*exposure        // the most urgent first
	tried    *figures.Rehearsal // nil if the version only comes from the advisories
}

type packageName struct{ ecosystem, name string }

func riskOf(exposures []*exposure) (points int) {
	for _, x := range exposures {
		points += max(x.points, 1)
	}
	return points
}

// upgrades are the fewest that close the member's advisories: first those that work, then those that were seen to
// break something, and last those that no run has tried. unfixed are the exposures that no one upgrade closes.
func (m *member) upgrades() (all []*upgrade, unfixed []*exposure) {
	open := m.pressingExposures()
	for _, works := range []bool{true, false} {
		for u := m.bestRehearsed(open, works); u != nil; u = m.bestRehearsed(open, works) {
			all = append(all, u)
			open = slices.DeleteFunc(slices.Clone(open), func(x *exposure) bool { return slices.Contains(u.closes, x) })
		}
	}
	untried, unfixed := m.namedUpgrades(open)
	return append(all, untried...), unfixed
}

// rehearsals are those of the last run that listed the member's packages.
func (m *member) rehearsals() []figures.Rehearsal {
	if m.inventoried == nil {
		return nil
	}
	return m.inventoried.Rehearsals
}

// bestRehearsed returns the rehearsal that closes the most of some exposures, or nil if none closes any.
func (m *member) bestRehearsed(open []*exposure, works bool) (best *upgrade) {
	for _, r := range m.rehearsals() {
		closes := closedBy(r, open)
		if r.Joint() || r.Verdict.Works() != works || len(closes) == 0 || best != nil && riskOf(closes) <= riskOf(best.closes) {
			continue
		}
		move := r.Asked[0]
		best = &upgrade{member: m, packageName: packageName{r.Ecosystem, move.Package}, from: move.From, to: move.To, closes: closes, tried: &r}
	}
	return best
}

func closedBy(r figures.Rehearsal, open []*exposure) []*exposure {
	return slices.DeleteFunc(slices.Clone(open), func(x *exposure) bool {
		return !slices.ContainsFunc(x.names(), func(name string) bool { return slices.Contains(r.Closes, name) })
	})
}

// namedUpgrades go to the first version that a package's advisories name as fixed, in the order of the risk that they close.
func (m *member) namedUpgrades(open []*exposure) (all []*upgrade, unfixed []*exposure) {
	byPackage := map[packageName]*upgrade{}
	for _, x := range open {
		found := slices.DeleteFunc(slices.Clone(x.found), func(a OpenAdvisory) bool { return a.harm() == harmCleared })
		if len(found) == 0 || slices.ContainsFunc(found, func(a OpenAdvisory) bool { return a.Package != x.Package || a.fixFrom(a.Version, 1) == "" }) {
			unfixed = append(unfixed, x)
			continue
		}
		name := packageName{x.Ecosystem, x.Package}
		if byPackage[name] == nil {
			byPackage[name] = &upgrade{member: m, packageName: name, from: x.Version, through: x.Through}
			all = append(all, byPackage[name])
		}
		byPackage[name].closes = append(byPackage[name].closes, x)
	}
	for _, u := range all {
		u.to = targetOf(u.closes)
	}
	slices.SortStableFunc(all, func(a, b *upgrade) int { return riskOf(b.closes) - riskOf(a.closes) })
	return all, unfixed
}

// fixFrom returns the lowest fixed version that is above another, with a least order of 1, or at least that one, with 0.
func (a OpenAdvisory) fixFrom(version string, leastOrder int) (lowest string) {
	for _, fixed := range strings.Fields(a.Fixed) {
		if order, compared := versions.Compare(a.Ecosystem, fixed, version); compared && order >= leastOrder &&
			(lowest == "" || versions.Order(a.Ecosystem, fixed, lowest) < 0) {
			lowest = fixed
		}
	}
	return lowest
}

// targetOf rises until no advisory has a later fix that it may still need: a flaw that is fixed in 1.9.5 and 2.0.3 may be in 2.0.1.
func targetOf(closes []*exposure) (target string) {
	for risen := true; risen; {
		risen = false
		for _, x := range closes {
			for _, a := range x.found {
				for _, fix := range []string{a.fixFrom(a.Version, 1), a.fixFrom(target, 0)} {
					if order, _ := versions.Compare(a.Ecosystem, fix, target); fix != "" && (target == "" || order > 0) {
						target, risen = fix, true
					}
				}
			}
		}
	}
	return target
}

// A name with any other character could mean something to a shell.
var plainInShell = regexp.MustCompile(`^[\w@][\w@./:+~-]*$`)

// command is empty where the ecosystem has no one command for it.
func (u *upgrade) command() string {
	format := map[string]string{
		"Go": "go get %s@%s && go mod tidy", "PyPI": "pip install %s==%s", "npm": "npm install %s@%s", "crates.io": "cargo update %s --precise %s",
		"Maven": "mvn versions:use-dep-version -Dincludes=%s -DdepVersion=%s -DforceVersion", "NuGet": "dotnet add package %s --version %s",
		"Packagist": "composer require %s:%s",
	}[u.ecosystem]
	switch {
	case !plainInShell.MatchString(u.name) || !plainInShell.MatchString(u.to) || format == "":
		return ""
	case u.ecosystem == "Go" && u.name == runs.StandardLibrary:
		return "go get toolchain@go" + strings.TrimPrefix(u.to, "v")
	case u.through != "" && u.ecosystem == "npm": // installing it would add a second copy
		return "npm update " + u.name
	case u.through != "" && u.ecosystem == "Maven":
		return ""
	}
	return fmt.Sprintf(format, u.name, u.to)
}
