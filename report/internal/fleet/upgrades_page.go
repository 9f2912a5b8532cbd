package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/versions"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func (u *upgrade) verdict() runs.UpgradeVerdict {
	if u.tried == nil {
		return runs.UpgradeNotTried
	}
	return u.tried.Verdict
}

func (v View) upgradeRow(u *upgrade) []Line {
	command := clause("", code(u.command()), "")
	if u.tried == nil {
		subject := line(code(u.name), " from ", u.from, " to ", u.to, clause(", which comes in through ", code(u.through), ""))
		return row(subject, v.closesCell(u.closes), figures.UpgradeBadge(u.verdict()), command)
	}
	if u.tried.Command != "" {
		command = u.tried.Steps()
	}
	return row(u.tried.Subject(), v.closesCell(u.closes), u.tried.Outcome(), command)
}

// closesCell counts advisories, and names the most urgent.
func (v View) closesCell(closes []*exposure) Line {
	worst := slices.MinFunc(closes, byUrgency)
	_, why := worst.urgency()
	return line(len(closes), map[bool]string{true: ": ", false: ", the worst being "}[len(closes) == 1], link(worst.ID, v.Address("advisories", worst.ID)), " ", why)
}

func (e Estate) upgradeBlocks(m *member) (blocks []Block) {
	all, unfixed := m.upgrades()
	var rows [][]Line
	for _, u := range all {
		rows = append(rows, e.upgradeRow(u))
	}
	if slices.ContainsFunc(all, func(u *upgrade) bool { return u.tried != nil }) {
		blocks = append(blocks, paragraph("Each upgrade was ", link("rehearsed by itself", m.inventoried.Page+"#upgrades"),
			" on a copy of commit ", code(m.inventoried.Head), ", unless it is marked as not tried. An advisory is counted in one row only."))
	}
	blocks = append(blocks, table(rows, "Upgrade", "Advisories that it closes", "Rehearsal", "Command"))
	for _, r := range m.rehearsals() {
		if closes := closedBy(r, m.pressingExposures()); r.Joint() && len(closes) > 0 {
			blocks = append(blocks, paragraph(Span{Text: "In one step.", Strong: true}, " The upgrades that work close ",
				words.Count(len(closes), "advisory"), " together: ", r.Outcome()), paragraph(r.Steps()))
		}
	}
	if slices.ContainsFunc(all, func(u *upgrade) bool { return u.tried == nil }) {
		blocks = append(blocks, paragraph("An upgrade that was not tried goes to a version that the advisories name as fixed. ",
			"Nothing was built or tested with it, and it may have other advisories."))
	}
	if len(unfixed) > 0 {
		blocks = append(blocks, paragraph("No single upgrade is known to close ", e.closesCell(unfixed)))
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
			name := u.packageName
			byPackage[name] = campaign{name, append(byPackage[name].upgrades, u), append(byPackage[name].closes, u.closes...)}
		}
	}
	return slices.SortedFunc(maps.Values(byPackage), func(a, b campaign) int {
		return cmp.Or(riskOf(b.closes)-riskOf(a.closes), strings.Compare(a.name, b.name), strings.Compare(a.ecosystem, b.ecosystem))
	})
}

// verdicts counts the repositories by what became of their rehearsals, the worst first.
func (c campaign) verdicts() (said Line) {
	for _, verdict := range []runs.UpgradeVerdict{
		runs.UpgradeUnresolved, runs.UpgradeBreaksBuild, runs.UpgradeBreaksTests, runs.UpgradeChangesResults,
		runs.UpgradeNotTried, runs.UpgradeBuilds, runs.UpgradePasses,
	} {
		if n := figures.CountIf(c.upgrades, func(u *upgrade) bool { return u.verdict() == verdict }); n > 0 {
			said = line(said, figures.UpgradeBadge(verdict), " in ", n, " ")
		}
	}
	return said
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
		rows = append(rows, row(e.packageLink(c.name), highest.to, e.closesCell(c.closes), c.verdicts(), where))
	}
	d := Document{Title: "Upgrades"}
	d.Add("warnings", "Read this first", Block{List: e.warnings()})
	partial := paragraph(e.mayBeExposedToo(advisoryStanding{}))
	if len(rows) == 0 {
		d.Add("outcome", "What closes the most", paragraph("No open advisory is known to have a fixed version."), partial)
		return d
	}
	d.Add("outcome", "What closes the most", paragraph("The first closes the most, with each advisory weighed by its urgency and counted once for each repository. ",
		"A repository's page has its own version, its command and what its rehearsal showed."), partial,
		table(rows, "Package", "To", "Advisories that it closes", "Rehearsals", "In"),
		paragraph(map[bool]string{true: words.Count(len(all)-mostPackages, "more package") + " close less."}[len(all) > mostPackages]))
	return d
}
