package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// An advisoryStanding is how the estate stands to one advisory. Each repository is in one list, by its latest exposure.
type advisoryStanding struct{ open, cleared, closed []*exposure }

func (e Estate) advisories() map[string]advisoryStanding {
	all := map[string]advisoryStanding{}
	for _, m := range e.members {
		latest := map[string]*exposure{}
		for _, x := range m.exposures {
			if earlier := latest[x.ID]; earlier == nil || !earlier.isOpen() {
				latest[x.ID] = x
			}
		}
		for id, x := range latest {
			s := all[id]
			switch {
			case !x.isOpen():
				s.closed = append(s.closed, x)
			case x.cleared:
				s.cleared = append(s.cleared, x)
			default:
				s.open = append(s.open, x)
			}
			all[id] = s
		}
	}
	return all
}

func (s advisoryStanding) first() *exposure { return slices.Concat(s.open, s.cleared, s.closed)[0] }

// harm is the worst in any repository.
func (s advisoryStanding) harm() (worst int) {
	for _, x := range s.open {
		worst = max(worst, x.harm())
	}
	return worst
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

// advisoryBlocks lists the worst first, and folds away those to which nobody is exposed.
func (e Estate) advisoryBlocks() []Block {
	var open, past [][]Line
	all := e.advisories()
	for _, id := range slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(all[b].harm()-all[a].harm(), len(all[b].open)-len(all[a].open), strings.Compare(a, b))
	}) {
		s := all[id]
		affected, proved, fixed := s.counts()
		cells := row(link(id, e.Address("advisories", id)), s.first().title(), len(s.open), affected, proved,
			len(s.cleared), fixed)
		if len(s.open) > 0 {
			open = append(open, cells)
		} else {
			past = append(past, cells)
		}
	}
	head := []string{"Advisory", "Summary", "Exposed", "Affected", "Proved", "Cleared", "Fixed"}
	return []Block{table(open, head...),
		fold(words.Count(len(past), "advisory")+" to which nobody is known to be exposed now", table(past, head...))}
}

func (e Estate) advisoryPage(id string, s advisoryStanding) Document {
	affected, proved, fixed := s.counts()
	first, retired := s.first(), figures.CountIf(s.closed, func(x *exposure) bool { return x.reason == LeftTheFleet })
	figures := []Line{
		line("Exposed: ", len(s.open), ", with the vulnerable code reached in ", affected, "."),
		line("Proved: in ", proved, " of those, a test fails on the version in use and passes on a fixed one."),
		line("Cleared: ", len(s.cleared), ", whose code does not reach the flaw."),
		line("Fixed: ", fixed, " with a proof, of ", len(s.closed)-retired, " no longer exposed."),
	}
	if retired > 0 {
		figures = append(figures, line("Retired before a fix: ", retired, "."))
	}
	summary := first.title()
	if len(summary) == 0 {
		summary = line("The advisory has no summary.")
	}
	d := Document{Title: id}
	d.Add("outcome", "Summary", paragraph(summary), Block{List: figures})
	repository := func(x *exposure) Line { return line(e.repositoryLink(x.opened.member)) }
	d.Add("exposed", "Who is exposed", openExposureTable(s.open, "Repository", repository),
		paragraph(e.mayBeExposedToo(s)))
	d.Add("cleared", "Who is cleared", openExposureTable(s.cleared, "Repository", repository))
	d.Add("left", "Who is no longer exposed", closedExposureTable(s.closed, "Repository", repository))
	return d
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

func openExposureTable(all []*exposure, subject string, name func(*exposure) Line) Block {
	var rows [][]Line
	for _, x := range all {
		seen := line(runLink(*x.seen.Digest))
		if !x.seen.member.confirms(&x.interval) {
			seen = line(seen, " ", Span{Text: "last known", Tone: Unknown})
		}
		proof := link(cmp.Or(x.Proof, "not attempted"), x.seen.Page+"#advisories")
		if x.cleared {
			proof = Span{}
		}
		rows = append(rows,
			row(name(x), x.packagesCell(), runLink(*x.opened.Digest), seen, proof, figures.DraftStatus(x.Status)))
	}
	return table(rows, subject, "Package", "Since", "Last seen", "Proof", "Draft VEX status")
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
	n := figures.CountIf(e.active(), (*member).advisoriesUnknown) - figures.CountIf(s.open, func(x *exposure) bool {
		return x.seen.member.advisoriesUnknown()
	})
	if n == 0 {
		return nil
	}
	return line(Span{Text: "The list is partial.", Tone: Unknown}, " Not all dependencies are known for ",
		link(words.Count(n, "other repository"), e.Address("", "")), ".")
}

func (m *member) advisoriesUnknown() bool { return m.now.state != Current || !m.now.run.lookedUpAll() }
