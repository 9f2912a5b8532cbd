package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/runs"
)

// In the documents of an Estate, a link's file is an address from the top of the site.

// Lists of events stop here on pages that stand for many repositories.
const eventsShown = 20

// Overview is what follows the tables on the page of an estate, or of a part of one.
func (e Estate) Overview() Document {
	var d Document
	d.add("trends", "Trends", e.trendBlocks()...)
	d.add("regressions", "Latest regressions", e.regressionTable(e.Regressions(), eventsShown))
	d.add("advisories", "Advisories", e.advisoryTable())
	d.add("generators", "Generators and acceptance", e.makerBlocks()...)
	if len(e.Batches) > 0 {
		d.add("batches", "Latest batches", e.batchList())
	}
	d.add("data", "Data", paragraph("The whole fleet's trends as ", link("CSV", "trends.csv"), " and ", link("JSON", "trends.json"),
		", and its regressions as ", link("an Atom feed", "regressions.atom"), "."))
	return d
}

// Pages returns the page of each goal, advisory and batch, by address.
func (e Estate) Pages() map[string]Document {
	pages := map[string]Document{}
	days, regressions := e.Trend(), e.Regressions()
	for i, goal := range goals {
		d := Document{Title: goalID(i) + " " + goal.title}
		var missing []Line
		for _, h := range e.histories {
			if run := e.at(h, e.Now); run != nil && run.Verdicts[i] == runs.NotMet {
				missing = append(missing, line("Not met in ", link(run.Repository, run.Page+"#goals")))
			}
		}
		today := Day{Goals: make([]Tally, len(goals))}
		for _, h := range e.histories {
			today.add(e.at(h, e.Now))
		}
		now := today.Goals[i]
		d.add("outcome", "Now", paragraph("Of ", Count(today.Repositories, "repository"), ": ", now.Met, " met, ", now.NotMet, " not met, ",
			now.Unknown, " unknown, ", now.NotApplicable, " not applicable."), Block{List: missing})
		d.add("trends", "Trend", goalChart("Repositories by verdict, by day", days, i, i)...)
		d.add("regressions", "Regressions", e.regressionTable(slices.DeleteFunc(slices.Clone(regressions), func(r Regression) bool { return r.Goal != goalID(i) }), len(regressions)))
		pages[e.Address("goals", goalID(i))] = d
	}
	for id, s := range e.standings() {
		pages[e.Address("advisories", id)] = e.advisoryPage(id, s)
	}
	for _, b := range e.batches() {
		pages[e.Address("batches", b.record.ID)] = e.batchPage(b)
	}
	return pages
}

// Repositories returns an estate of one for each repository, with its latest run.
func (e Estate) Repositories(yield func(Estate, Digest) bool) {
	for _, h := range e.histories {
		if !yield(Estate{View: e.View, histories: []history{h}}, h.latest()) {
			return
		}
	}
}

// RepositoryPage is the page of an estate of one. latest is its latest run.
func (e Estate) RepositoryPage(latest *runs.Run) Document {
	h := e.histories[0]
	last := h.latest()
	d := Document{Title: last.Repository}
	_, attention := e.attention(last)
	finished := count(h, func(d Digest) bool { return d.Summary.Status == runs.Finished })
	d.add("outcome", "Where it stands", paragraph(attention),
		paragraph("The latest run, of ", runLink(last), ", is ", last.Summary.Status, ": ", last.Summary, "."),
		paragraph(finished, " of its ", Count(len(h), "run"), " finished, with ", Count(len(e.Regressions()), "regression"), " among them.",
			clause(" It belongs to ", link(last.Team, e.Address("teams", last.Team)), ".")))
	d.add("trends", "Trends", e.trendBlocks()...)
	d.add("regressions", "Regressions", e.regressionTable(e.Regressions(), len(h)))
	d.add("generators", "Generators and acceptance", e.makerBlocks()...)
	newestFirst := slices.Clone(h)
	slices.Reverse(newestFirst)
	d.add("history", "History", e.runTable(newestFirst))
	if last.Trust != runs.Broken {
		d.add("tests", "Tests on offer", offeredFiles(latest.Tested())...)
	}
	return d
}

func offeredFiles(run *runs.Run) []Block {
	var blocks []Block
	for _, p := range run.Packages {
		files, _, _ := gitdiff.Parse(bytes.NewReader(p.Patch)) // G1 reports a patch that does not parse
		for _, file := range files {
			var content strings.Builder
			if gitdiff.Apply(&content, strings.NewReader(""), file) == nil {
				blocks = append(blocks, fold(file.NewName, Block{Listing: sourceListing(file.NewName, content.String())}))
			}
		}
	}
	return blocks
}

// Badge is the text and tone of the badge of an estate of one.
func (e Estate) Badge() Span {
	run := e.at(e.histories[0], e.Now)
	if run == nil {
		return Span{Text: "unknown", Tone: Unknown}
	}
	with := func(verdict runs.Verdict) int {
		return count(run.Verdicts, func(v runs.Verdict) bool { return v == verdict })
	}
	badge := Span{Text: fmt.Sprintf("%d of %d met", with(runs.Met), len(goals)-with(runs.NotApplicable)), Tone: Good}
	if with(runs.NotMet) > 0 {
		badge.Tone = Bad
	} else if with(runs.NotMeasured) > 0 || !run.lookedUpAll() || run.Summary.Exposure.OldData != "" {
		badge.Tone = Unknown
	}
	if run.Summary.Exposure.Partial {
		badge.Text += ", partial"
	}
	return badge
}

func runLink(d Digest) Span { return link(moment(d.Started), d.Page) }

func (e Estate) repositoryLink(d Digest) Span {
	return link(d.Repository, e.Address("repositories", d.Repository))
}

// regressionTable has one row for each run, since one failure can take many goals with it.
func (e Estate) regressionTable(regressions []Regression, most int) Block {
	var rows [][]Line
	for i, r := range regressions {
		if i == 0 || regressions[i-1].Run.Page != r.Run.Page {
			if len(rows) == most {
				break
			}
			rows = append(rows, row(runLink(r.Run), e.repositoryLink(r.Run), ""))
		}
		cell := &rows[len(rows)-1][2]
		*cell = line(*cell, Span{Text: fmt.Sprint(r.Goal, " ", r.Verdict), Tone: verdictTone(r.Verdict), File: e.Address("goals", r.Goal)}, " ")
	}
	return table(rows, "Run", "Repository", "Was met, and became")
}

func (e Estate) runTable(digests []Digest) Block {
	var rows [][]Line
	for _, d := range digests {
		var repository Span
		if len(e.histories) > 1 {
			repository = e.repositoryLink(d)
		}
		rows = append(rows, row(runLink(d), repository, code(d.Head), d.Summary.Status, cmp.Or(d.Problem, d.Summary.String()),
			Span{Text: d.evidence().Text, Tone: trustTone(d.Trust), File: d.Page + "#evidence"}))
	}
	return table(rows, "Run", "Repository", "Commit", "Status", "Result", "Evidence")
}
