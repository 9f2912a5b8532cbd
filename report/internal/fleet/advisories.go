package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// An advisoryStanding is how the estate stands to one advisory. Each repository is in one list, by its latest exposure.
type advisoryStanding struct{ open, decided, cleared, closed []*exposure }

func (e Estate) advisories() map[string]advisoryStanding {
	all := map[string]advisoryStanding{}
	for _, m := range e.members {
		for _, x := range m.latestExposures() {
			s := all[x.ID]
			switch {
			case !x.isOpen():
				s.closed = append(s.closed, x)
			case x.cleared:
				s.cleared = append(s.cleared, x)
			case x.decided:
				s.decided = append(s.decided, x)
			default:
				s.open = append(s.open, x)
			}
			all[x.ID] = s
		}
	}
	return all
}

// first is the most urgent exposure, if any is open.
func (s advisoryStanding) first() *exposure {
	if len(s.open) > 0 {
		return slices.MinFunc(s.open, byUrgency)
	}
	return slices.Concat(s.decided, s.cleared, s.closed)[0]
}

// rankedAdvisories puts the most urgent first, and those last to which nobody is exposed.
func (e Estate) rankedAdvisories() []advisoryStanding {
	type ranked struct {
		advisoryStanding
		worst *exposure
	}
	var all []ranked
	for _, s := range e.advisories() {
		all = append(all, ranked{s, s.first()})
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(min(len(b.open), 1)-min(len(a.open), 1), byUrgency(a.worst, b.worst), len(b.open)-len(a.open), strings.Compare(a.worst.ID, b.worst.ID))
	})
	standings := make([]advisoryStanding, len(all))
	for i, one := range all {
		standings[i] = one.advisoryStanding
	}
	return standings
}

// urgentBlocks shows the few advisories to take first, and why.
func (e Estate) urgentBlocks(ranked []advisoryStanding) []Block {
	const shown = 5
	var rows [][]Line
	for _, s := range ranked[:min(len(ranked), shown)] {
		if x := s.first(); len(s.open) > 0 {
			_, why := x.urgency()
			where := line(e.repositoryLink(x.opened.member), map[bool]string{true: fmt.Sprint(" and ", len(s.open)-1, " more")}[len(s.open) > 1])
			rows = append(rows, row(line(link(x.ID, e.Address("advisories", x.ID)), " ", x.Summary), why, e.packageLink(x.Package), where))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []Block{table(rows, "Advisory", "Why", "Package", "In"), paragraph(e.Exploits.sources(e.Now)),
		paragraph(link("The upgrades that close the most", e.Address("upgrades", "index")))}
}

func (s advisoryStanding) counts() (affected, proved, fixed int) {
	return figures.CountIf(s.open, (*exposure).reached), figures.CountIf(s.open, (*exposure).proved),
		figures.CountIf(s.closed, func(x *exposure) bool { return x.left != nil && x.left.Status == runs.VEXFixed })
}

func (x *exposure) title() Line {
	if x.Malicious {
		return line(Span{Text: "malicious", Tone: Bad}, " ", x.Summary)
	}
	return line(x.Summary)
}

func (s advisoryStanding) all() []*exposure {
	return slices.Concat(s.open, s.decided, s.cleared, s.closed)
}

// title takes another repository's summary where the first has none.
func (s advisoryStanding) title() Line {
	for _, x := range append([]*exposure{s.first()}, s.all()...) {
		if title := x.title(); len(title) > 0 {
			return title
		}
	}
	return nil
}

// keywords are the advisory's other names, its packages and its summary.
func (s advisoryStanding) keywords() string {
	names := map[string]bool{}
	for _, x := range s.all() {
		for _, name := range append(strings.Fields(x.Aliases), x.Package) {
			names[name] = true
		}
	}
	return strings.Join(append(slices.Sorted(maps.Keys(names)), s.title().String()), " ")
}

// teams names those that are exposed now.
func (e Estate) teams(s advisoryStanding) (said Line) {
	const shown = 20
	counts := map[string]int{}
	for _, x := range slices.Concat(s.open, s.decided) {
		if team := x.opened.member.team; team != "" {
			counts[team]++
		}
	}
	for i, name := range slices.Sorted(maps.Keys(counts)) {
		if i == shown {
			return line(said, " and ", len(counts)-shown, " more.")
		}
		said = line(said, map[bool]string{true: "Teams that have it: ", false: ", "}[i == 0], link(name, e.Address("teams", name)), " (", counts[name], ")")
	}
	if len(said) == 0 {
		return nil
	}
	return line(said, ".")
}

// advisoryBlocks lists the worst first, and folds away those to which nobody is exposed. It links to those beyond the first shown.
func (e Estate) advisoryBlocks(ranked []advisoryStanding, shown int) []Block {
	var open, past [][]Line
	var rest Line
	if len(ranked) > shown {
		rest = line("These are the most urgent. See ", link("all "+words.Count(len(ranked), "advisory"), e.listAddress("advisories")), ".")
	}
	for _, s := range ranked[:min(len(ranked), shown)] {
		affected, proved, fixed := s.counts()
		x, decided := s.first(), ""
		if len(s.decided) > 0 {
			decided = fmt.Sprint(len(s.decided))
		}
		cells := row(link(x.ID, e.Address("advisories", x.ID)), s.title(), code(x.Package),
			ordered(x.rating(), 1000*x.severity().Rank()+int(10*x.CVSS.Score)), len(s.open), affected, proved, len(s.cleared), fixed, decided)
		if len(s.open)+len(s.decided) > 0 {
			open = append(open, cells)
		} else {
			past = append(past, cells)
		}
	}
	head := []string{"Advisory", "Summary", "Package", "Severity", "Exposed", "Affected", "Proved", "Cleared", "Fixed", "Decided"}
	return []Block{table(open, head...),
		fold(words.Count(len(past), "advisory")+" to which nobody is known to be exposed now", table(past, head...)), paragraph(rest)}
}

func (e Estate) advisoryPage(id string, s advisoryStanding) Document {
	affected, proved, fixed := s.counts()
	first, retired := s.first(), figures.CountIf(s.closed, func(x *exposure) bool { return x.reason == LeftTheFleet })
	reach := line("Exposed: ", len(s.open), ", with the vulnerable code reached in ", affected, ".")
	if untold := figures.CountIf(s.open, func(x *exposure) bool { return x.Status != runs.VEXAffected }); untold > 0 {
		reach = line(reach, " For ", untold, " it is not known whether the code reaches it.")
	}
	figures := []Line{
		reach,
		line("Proved: in ", proved, " of those, a test fails on the version in use and passes on a fixed one."),
		line("Cleared: ", len(s.cleared), ", whose code does not reach the flaw."),
		line("Fixed: ", fixed, " with a proof, of ", len(s.closed)-retired, " no longer exposed."),
	}
	if len(s.decided) > 0 {
		figures = append(figures, line("Decided: ", len(s.decided), " more, which are out of attention for now."))
	}
	if retired > 0 {
		figures = append(figures, line("Retired before a fix: ", retired, "."))
	}
	summary := s.title()
	if len(summary) == 0 {
		summary = line("The advisory has no summary.")
	}
	d := Document{Title: id, Keywords: s.keywords()}
	d.Add("outcome", "Summary", paragraph(summary), paragraph(e.facts(first)), paragraph(e.teams(s)), Block{List: figures})
	repository := func(x *exposure) Line { return line(e.repositoryLink(x.opened.member)) }
	var exposed []string
	for _, x := range s.open {
		exposed = append(exposed, x.opened.member.name)
	}
	d.Add("exposed", "Who is exposed", e.openExposureTable(slices.SortedStableFunc(slices.Values(s.open), byUrgency), "Repository", repository),
		paragraph(e.mayBeExposedToo(s)), entriesFold(e.entryToPaste("advisory", id, exposed...)))
	var decided [][]Line
	for _, x := range s.decided {
		_, why := x.urgency()
		decided = append(decided, append(row(repository(x), x.packagesCell(), why), x.decidedCells()...))
	}
	d.Add("decided", "Who has decided", table(decided, append([]string{"Repository", "Package", "Evidence"}, decidedHead...)...))
	d.Add("cleared", "Who is cleared", e.openExposureTable(s.cleared, "Repository", repository))
	d.Add("left", "Who is no longer exposed", closedExposureTable(s.closed, "Repository", repository))
	return d
}

// facts are what holds of an advisory in any repository.
func (e Estate) facts(x *exposure) Line {
	said := line("Severity: ", x.rating(), clause(" ", code(x.CVSS.Vector), ""), ". ")
	if x.threat.exploited {
		said = line(said, Span{Text: "known to be exploited", Tone: Bad}, " CISA listed it on ", words.Date(x.threat.listed), ". ")
	}
	if x.threat.scored {
		said = line(said, fmt.Sprintf("EPSS gives it a chance of %.1f%% of being exploited within 30 days. ", 100*x.threat.chance))
	}
	return line(said, clause("It is also called ", Span{Text: strings.ReplaceAll(x.Aliases, " ", ", ")}, ". "),
		clause("It is fixed in ", Span{Text: strings.ReplaceAll(x.Fixed, " ", ", ")}, ". "), "See who uses ", e.packageLink(x.Package), ".")
}

func (x *exposure) packagesCell() (cell Line) {
	for _, a := range x.found {
		cell = line(cell, code(a.Package+" "+a.Version), " ")
	}
	if len(cell) == 0 {
		return line(code(x.Package))
	}
	return cell[:len(cell)-1]
}

func (e Estate) openExposureTable(all []*exposure, subject string, name func(*exposure) Line) Block {
	var rows [][]Line
	for _, x := range all {
		seen := line(runLink(*x.seen.Digest))
		if !x.seen.member.confirms(&x.interval) {
			seen = line(seen, " ", Span{Text: "last known", Tone: Unknown})
		}
		proof := link(cmp.Or(x.Proof, "not attempted"), x.seen.Page+"#advisories")
		_, why := x.urgency()
		if why = line(why, clause(" ", e.dueCell(x), ""), x.comeback()); x.cleared {
			proof, why = Span{}, nil
		}
		team := ""
		if len(e.members) > 1 {
			team = x.opened.member.team
		}
		rows = append(rows,
			row(name(x), team, x.packagesCell(), runLink(*x.opened.Digest), seen, proof, figures.DraftStatus(x.Status), why))
	}
	return table(rows, subject, "Team", "Package", "Since", "Last seen", "Proof", "Draft VEX status", "Urgency")
}

func closedExposureTable(all []*exposure, subject string, name func(*exposure) Line) Block {
	var rows [][]Line
	for _, x := range all {
		why, proof, draft := line(x.reason), Span{}, Span{}
		if x.left != nil && x.closer != nil {
			if x.reason == Upgraded {
				why = line(why, clause(" to ", code(x.left.Version), ""))
			}
			proof, draft = link(cmp.Or(x.left.Proof, "not attempted"), x.closer.Page+"#advisories"),
				figures.DraftStatus(x.left.Status)
		}
		rows = append(rows, row(name(x), x.packagesCell(), runLink(*x.opened.Digest), x.closedCell(), why, proof, draft))
	}
	return table(rows, subject, "Package", "Since", "Until", "Why", "Proof", "Draft VEX status")
}

func (i *interval) closedCell() Span {
	if i.closer == nil {
		return Span{Text: words.Date(i.closed)}
	}
	return runLink(*i.closer.Digest)
}

// mayBeExposedToo counts the repositories whose absence from the list of the exposed proves nothing.
func (e Estate) mayBeExposedToo(s advisoryStanding) Line {
	n := figures.CountIf(e.active(), (*member).advisoriesUnknown) - figures.CountIf(slices.Concat(s.open, s.decided), func(x *exposure) bool {
		return x.seen.member.advisoriesUnknown()
	})
	if n == 0 {
		return nil
	}
	who := "other repository"
	if len(s.all()) == 0 {
		who = "repository"
	}
	return line(Span{Text: "The list is partial.", Tone: Unknown}, " Not all dependencies are known for ",
		link(words.Count(n, who), e.Address("", "repositories")), ".")
}

func (m *member) advisoriesUnknown() bool { return m.now.state != Current || !m.now.run.lookedUpAll() }
