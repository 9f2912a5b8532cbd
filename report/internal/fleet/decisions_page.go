package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// The entry on offer lapses after a quarter, which is long enough to fix and short enough to remember why.
const offeredTerm = 90 * day

// entryToPaste offers a decision. Its reason and name are empty, so it is refused until someone fills them in.
func (v View) entryToPaste(key, id string, repositories ...string) string {
	if len(repositories) == 0 {
		return ""
	}
	var quoted []string
	for _, name := range repositories {
		quoted = append(quoted, strconv.Quote(name))
	}
	return fmt.Sprintf("- %s: %q\n  repositories: [%s]\n  status: %s # or %s, or %s\n  reason: \"\"\n  by: \"\"\n  until: %s\n",
		key, id, strings.Join(quoted, ", "), runs.RiskAccepted, runs.NotAffected, runs.FalsePositive, words.Date(v.Now.Add(offeredTerm)))
}

func entriesFold(entries ...string) Block {
	all := strings.Join(entries, "")
	if all == "" {
		return Block{}
	}
	return fold("Decide", paragraph("Paste an entry into the file that ", code("decisions"), " names in the fleet file. Fill in the reason and your name."),
		Block{Listing: &Listing{Language: "yaml", Text: all}})
}

// comeback says why a decision no longer keeps something out of attention.
func (i *interval) comeback() Line {
	if i.ruling == nil || i.decided {
		return nil
	}
	return line(" ", Span{Text: "back", Tone: Bad}, " It was ", i.ruling.Status, " by ", i.ruling.By, ", and came back on ",
		words.Date(i.ruling.ends), ": ", i.ruling.why, ".")
}

var decidedHead = []string{"Decision", "Reason", "By", "Until"}

func (i *interval) decidedCells() []Line {
	until := "it is taken out of " + i.ruling.Place
	if !i.ruling.Until.IsZero() {
		until = words.Date(i.ruling.Until)
	}
	return row(Span{Text: i.ruling.Status, Tone: Neutral}, i.ruling.Reason, i.ruling.By, until)
}

// decidedTable lists what decisions keep out of attention, with the one that lapses first at the top.
func (e Estate) decidedTable() Block {
	type entry struct {
		*interval
		what Line
	}
	var entries []entry
	for _, m := range e.active() {
		for _, x := range m.openExposures() {
			if x.decided {
				_, why := x.urgency()
				entries = append(entries, entry{&x.interval, line(link(x.ID, e.Address("advisories", x.ID)), " ", x.Summary, " ", why)})
			}
		}
		for _, f := range stillOpen(m.findings) {
			if f.decided {
				entries = append(entries, entry{&f.interval, line(code(f.ID()), " ", f.title())})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.ruling.Until.Compare(b.ruling.Until) })
	var rows [][]Line
	for _, one := range entries {
		var repository Span
		if len(e.members) > 1 {
			repository = e.repositoryLink(one.opened.member)
		}
		rows = append(rows, append(row(one.what, repository), one.decidedCells()...))
	}
	return table(rows, append([]string{"What", "Repository"}, decidedHead...)...)
}

func (e Estate) decisionsPage() Document {
	var back, idle []Line
	for _, m := range e.active() {
		for _, x := range m.pressingExposures() {
			if x.ruling != nil {
				back = append(back, line(link(x.ID, e.Address("advisories", x.ID)), " in ", e.repositoryLink(m), x.comeback()))
			}
		}
		for _, f := range slices.DeleteFunc(m.pressingFindings(), func(f *finding) bool { return f.ruling == nil }) {
			back = append(back, line(code(f.ID()), " in ", e.repositoryLink(m), f.comeback()))
		}
	}
	for _, warning := range e.IdleDecisions() {
		idle = append(idle, line(warning))
	}
	d := Document{Title: "Decisions"}
	d.Add("outcome", "What a decision does", paragraph("It keeps an advisory or a finding out of attention and the gates until it lapses, ",
		"or until the evidence grows stronger. The pages of advisories and repositories offer the entries to paste."))
	d.Add("back", "Back in attention", Block{List: back})
	inForce := e.decidedTable()
	if inForce.Table == nil {
		inForce = paragraph("None.")
	}
	d.Add("decided", "In force", inForce)
	d.Add("idle", "Matching nothing", Block{List: idle})
	return d
}
