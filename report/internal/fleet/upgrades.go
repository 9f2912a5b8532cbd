package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/versions"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// An upgrade takes one package of one repository to the first version that its advisories name as fixed.
type upgrade struct {
	member *member
	of     OpenAdvisory // one of those that it closes, for the package
	to     string
	closes []*exposure // the most urgent first
}

type packageName struct{ ecosystem, name string }

func riskOf(exposures []*exposure) (points int) {
	for _, x := range exposures {
		points += max(x.points, 1)
	}
	return points
}

// upgrades come in the order of the risk that they close. unfixed are the exposures that no one upgrade closes.
func (m *member) upgrades() (all []*upgrade, unfixed []*exposure) {
	byPackage := map[packageName]*upgrade{}
	for _, x := range m.pressingExposures() {
		found := slices.DeleteFunc(slices.Clone(x.found), func(a OpenAdvisory) bool { return a.harm() == harmCleared })
		if len(found) == 0 || slices.ContainsFunc(found, func(a OpenAdvisory) bool { return a.Package != x.Package || a.fixFrom(a.Version, 1) == "" }) {
			unfixed = append(unfixed, x)
			continue
		}
		name := packageName{x.Ecosystem, x.Package}
		if byPackage[name] == nil {
			byPackage[name] = &upgrade{member: m, of: x.OpenAdvisory}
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
	a := u.of
	format := map[string]string{
		"Go": "go get %s@%s && go mod tidy", "PyPI": "pip install %s==%s", "npm": "npm install %s@%s", "crates.io": "cargo update %s --precise %s",
		"Maven": "mvn versions:use-dep-version -Dincludes=%s -DdepVersion=%s -DforceVersion", "NuGet": "dotnet add package %s --version %s",
		"Packagist": "composer require %s:%s",
	}[a.Ecosystem]
	switch {
	case !plainInShell.MatchString(a.Package) || !plainInShell.MatchString(u.to) || format == "":
		return ""
	case a.Ecosystem == "Go" && a.Package == runs.StandardLibrary:
		return "go get toolchain@go" + strings.TrimPrefix(u.to, "v")
	case a.Through != "" && a.Ecosystem == "npm": // installing it would add a second copy
		return "npm update " + a.Package
	case a.Through != "" && a.Ecosystem == "Maven":
		return ""
	}
	return fmt.Sprintf(format, a.Package, u.to)
}

func (u *upgrade) what() Line {
	return line(code(u.of.Package), " from ", u.of.Version, " to ", u.to, clause(", which comes in through ", code(u.of.Through), ""))
}

// closesCell counts advisories, and names the most urgent.
func (v View) closesCell(closes []*exposure) Line {
	worst := slices.MinFunc(closes, byUrgency)
	_, why := worst.urgency()
	return line(len(closes), map[bool]string{true: ": ", false: ", the worst being "}[len(closes) == 1], link(worst.ID, v.Address("advisories", worst.ID)), " ", why)
}

func untried() Block {
	return paragraph(Span{Text: "not tried", Tone: Unknown}, " Each version is one that the advisories name as fixed. ",
		"Nothing was built or tested with it, and it may have other advisories.")
}

func (e Estate) upgradeBlocks(m *member) []Block {
	all, unfixed := m.upgrades()
	var rows [][]Line
	for _, u := range all {
		rows = append(rows, row(u.what(), e.closesCell(u.closes), clause("", code(u.command()), "")))
	}
	var blocks []Block
	if len(rows) > 0 {
		blocks = []Block{untried(), table(rows, "Upgrade", "Advisories that it closes", "Command")}
	}
	if len(unfixed) > 0 {
		blocks = append(blocks, paragraph("Advisories for which no one upgrade is known: ", e.closesCell(unfixed)))
	}
	return blocks
}

// A campaign is the upgrades of one package in all repositories.
type campaign struct {
	packageName
	upgrades []*upgrade
	closes   []*exposure
}

// campaigns come in the order of the risk that they close.
func (e Estate) campaigns() []campaign {
	byPackage := map[packageName]campaign{}
	for _, m := range e.active() {
		all, _ := m.upgrades()
		for _, u := range all {
			name := packageName{u.of.Ecosystem, u.of.Package}
			byPackage[name] = campaign{name, append(byPackage[name].upgrades, u), append(byPackage[name].closes, u.closes...)}
		}
	}
	return slices.SortedFunc(maps.Values(byPackage), func(a, b campaign) int {
		return cmp.Or(riskOf(b.closes)-riskOf(a.closes), strings.Compare(a.name, b.name), strings.Compare(a.ecosystem, b.ecosystem))
	})
}

func (e Estate) upgradesPage() Document {
	// A larger fleet finds the rest on its repositories' pages, and all users of a package under Packages.
	const mostPackages, mostRepositories = 200, 8
	var rows [][]Line
	all := e.campaigns()
	for _, c := range all[:min(len(all), mostPackages)] {
		var where Line
		for _, u := range c.upgrades[:min(len(c.upgrades), mostRepositories)] {
			where = line(where, link(u.member.name, e.Address("repositories", u.member.name)+"#upgrades"), " ")
		}
		if more := len(c.upgrades) - mostRepositories; more > 0 {
			where = line(where, "and ", more, " more")
		}
		highest := slices.MaxFunc(c.upgrades, func(a, b *upgrade) int { return versions.Order(c.ecosystem, a.to, b.to) })
		rows = append(rows, row(e.packageLink(c.name), highest.to, e.closesCell(c.closes), where))
	}
	d := Document{Title: "Upgrades"}
	d.Add("warnings", "Read this first", Block{List: e.warnings()})
	if len(rows) == 0 {
		d.Add("outcome", "What closes the most", paragraph("No open advisory is known to have a fixed version."))
		return d
	}
	d.Add("outcome", "What closes the most", paragraph("The first closes the most, with each advisory weighed by its urgency and counted once for each repository. ",
		"A repository's page has its own version and command."), untried(), table(rows, "Package", "To", "Advisories that it closes", "In"),
		paragraph(map[bool]string{true: words.Count(len(all)-mostPackages, "more package") + " close less."}[len(all) > mostPackages]))
	return d
}
