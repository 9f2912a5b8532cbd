package fleet

import (
	"cmp"
	"fmt"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// Lists of events stop here on pages that stand for many repositories.
const eventsShown = 20

// Overview is all but the Answers on the page of an estate, or of a part of one.
func (e Estate) Overview() Document {
	var d Document
	d.Add("warnings", "Read this first", Block{List: e.warnings()})
	d.Add("strength", "Strength of the tests", paragraph(e.catchLine()))
	d.Add("outcome", "Needs attention", e.attentionBlocks()...)
	ranked, days := e.rankedAdvisories(), e.Trend()
	d.Add("urgent", "Most urgent advisories", e.urgentBlocks(ranked)...)
	d.Add("trends", "Trends", trendBlocks(days)...)
	d.Add("regressions", "Latest regressions", e.regressionTable(e.Regressions(), eventsShown))
	shown := len(ranked)
	if e.home == "" {
		shown = rowsInBrief
	}
	d.Add("advisories", "Advisories", e.advisoryBlocks(ranked, shown)...)
	d.Add("fixing", "Deadlines and time to fix", e.fixingBlocks(days)...)
	d.Add("generators", "Generators and acceptance", e.makerBlocks()...)
	d.Add("retired", "Retired", e.retiredBlock())
	if len(e.Batches) > 0 {
		d.Add("batches", "Latest batches", e.batchList())
	}
	d.Add("data", "Data",
		paragraph("The whole fleet's trends as ", link("CSV", "trends.csv"), " and ", link("JSON", "trends.json"),
			", each repository's state and history as ", link("JSON", "fleet.json"), ", and regressions as ",
			link("an Atom feed", "regressions.atom"), "."),
		paragraph("Each repository's advisories as ", link("CSV", "advisories.csv"), ", its packages as ", link("CSV", "packages.csv"),
			", and new advisories as ", link("an Atom feed", cmp.Or(e.feed, "advisories.atom")), "."))
	return d
}

func (e Estate) retiredBlock() Block {
	var rows [][]Line
	for _, m := range e.members {
		if m.now.state == Retired {
			rows = append(rows, row(e.repositoryLink(m), m.team, words.Date(m.now.from), m.now.open))
		}
	}
	return fold(words.Count(len(rows), "repository")+" that batches no longer list",
		table(rows, "Repository", "Team", "Retired on", "Open advisories then"))
}

// Pages returns, by address, the page of each goal, advisory, batch and former name of a repository, and those that list all of a kind.
func (e Estate) Pages() map[string]Document {
	pages := map[string]Document{}
	for _, m := range e.members {
		for _, former := range m.formerly {
			d := Document{Title: former}
			d.Add("outcome", "Renamed", paragraph("This repository is now ", e.repositoryLink(m), ", which has its history."))
			pages[e.Address("repositories", former)] = d
		}
	}
	for _, m := range e.members { // another repository may have taken the name
		delete(pages, e.Address("repositories", m.name))
	}
	days, regressions := e.Trend(), e.Regressions()
	for i := range goals.All {
		pages[e.Address("goals", goals.ID(i))] = e.goalPage(i, days, regressions)
	}
	for kind, list := range e.lists(days) {
		pages[e.Address("", kind)] = list
	}
	for id, s := range e.advisories() {
		pages[e.Address("advisories", id)] = e.advisoryPage(id, s)
	}
	pages[e.Address("upgrades", "index")], pages[e.Address("decisions", "index")] = e.upgradesPage(), e.decisionsPage()
	for _, b := range e.batches() {
		pages[e.Address("batches", b.record.ID)] = e.batchPage(b)
	}
	return pages
}

func runLink(d Digest) Span { return link(words.Moment(d.Started), d.Page) }

func (e Estate) repositoryLink(m *member) Span {
	return link(m.name, e.Address("repositories", m.name))
}

// regressionTable has one row for each run, since one cause can take many goals with it.
func (e Estate) regressionTable(regressions []Regression, most int) Block {
	var rows [][]Line
	for i, r := range regressions {
		if i == 0 || regressions[i-1].Run.Page != r.Run.Page || !regressions[i-1].Run.Started.Equal(r.Run.Started) {
			if len(rows) == most {
				break
			}
			rows = append(rows, row(runLink(r.Run), link(r.Run.Repository, e.Address("repositories", r.Run.Repository)), "",
				""))
		}
		cells, goal := rows[len(rows)-1], Span{Text: fmt.Sprint(r.Title, ": ", r.Verdict),
			Tone: document.VerdictTone(r.Verdict), File: e.Address("goals", r.Goal)}
		if r.Reason == "" {
			cells[2] = line(cells[2], goal, " ")
			continue
		}
		goal.Text, goal.Tone = fmt.Sprint(r.Title, ": ", r.Reason), cmp.Or(map[Reason]Tone{Repaired: Good}[r.Reason], Neutral)
		cells[3] = line(cells[3], goal, " on ", words.Date(r.Closed), " ")
	}
	return table(rows, "Run", "Repository", "Still open", "Over")
}

// runTable says of each run that does not count why it does not.
func (e Estate) runTable(all []*sighting) Block {
	var rows [][]Line
	for len(all) > 0 {
		r := all[0]
		var repository Span
		if len(e.members) > 1 {
			repository = e.repositoryLink(r.member)
		}
		result := line(cmp.Or(r.Problem, r.Summary.String()))
		switch {
		case !r.Verifies():
			result = line("Nothing is taken from it: ", r.Doubt, ".")
		case r.misdated:
			result = line(Span{Text: "wrong clock", Tone: Unknown}, " Passed over: ", result)
		case r.aside:
			result = line(Span{Text: "side run", Tone: Neutral}, " Made by hand",
				clause(" of ", code(cmp.Or(r.Branch, r.Ref)), ""), ", and not part of the fleet's history: ", result)
		}
		alike := 0
		for all = all[1:]; len(all) > 0 && all[0].Page == r.Page && all[0].Summary == r.Summary &&
			all[0].misdated == r.misdated; all = all[1:] {
			alike++ // only folded nights share a page
		}
		if alike > 0 {
			result = line(result, ". The same in ", words.Count(alike, "folded night"), " before it.")
		}
		evidence := r.evidence()
		evidence.File = r.Page + "#evidence"
		rows = append(rows, row(runLink(*r.Digest), repository, code(r.Head), r.Summary.Status, result, evidence))
	}
	return table(rows, "Run", "Repository", "Commit", "Status", "Result", "Evidence")
}
