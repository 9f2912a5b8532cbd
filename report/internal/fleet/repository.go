package fleet

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Repositories returns an estate of one for each repository, with its latest finished run that counts.
// Where it has none, the digest holds only the repository's name and team.
func (e Estate) Repositories(yield func(Estate, Digest) bool) {
	for _, m := range e.members {
		var latest Digest
		if r := m.lastKnown((*sighting).finished); r != nil {
			latest = *r.Digest
		}
		if latest.Repository, latest.Team = m.name, m.team; !yield(e.of(m), latest) {
			return
		}
	}
}

// RepositoryPage is the page of an estate of one. latest is the run that Repositories named, or nil.
func (e Estate) RepositoryPage(latest *runs.Run) Document {
	m := e.members[0]
	d := Document{Title: m.name}
	var said []Line
	for _, c := range m.concerns(e.Now) {
		said = append(said, c.said)
	}
	var formerly Line
	if len(m.formerly) > 0 {
		formerly = line(" It was called ", strings.Join(m.formerly, " and "), " before.")
	}
	d.Add("outcome", "Where it stands", paragraph(m.headline()), paragraph(m.standingSentence()), Block{List: said},
		paragraph("Its history has ", words.Count(len(m.runs), "run"), ", ", figures.CountIf(m.runs, (*sighting).finished),
			" of them finished, and ", words.Count(len(m.regressions), "regression"), ".",
			clause(" It belongs to ", link(m.team, e.Address("teams", m.team)), "."), formerly), paragraph(calendarNotice(m.runs)))
	d.Add("advisories", "Advisories", e.exposureBlocks(m)...)
	d.Add("upgrades", "Upgrades", e.upgradeBlocks(m)...)
	d.Add("findings", "Findings", e.findingBlocks(m)...)
	d.Add("decided", "Decided", e.decidedTable())
	hasRun := latest != nil && m.lastKnown((*sighting).finished) != nil
	if hasRun {
		d.Add("routes", "Routes", RouteBlocks(latest.Tested())...)
	}
	d.Add("trends", "Trends", charts(e.Trend(), severityPlot, strengthPlot, goalsPlot)...)
	d.Add("regressions", "Regressions", e.regressionTable(e.Regressions(), len(m.runs)))
	d.Add("generators", "Generators and acceptance", e.makerBlocks()...)
	newestFirst := slices.Clone(m.runs)
	slices.Reverse(newestFirst)
	d.Add("history", "History", e.runTable(newestFirst))
	if hasRun {
		d.Add("tests", "Tests on offer", offeredFiles(latest.Tested())...)
	}
	return d
}

// headline is that of the run that stands, unless its figures are partial.
func (m *member) headline() Line {
	if run := m.now.standing(); run != nil && !run.Summary.Stopped {
		return run.Summary.Catch.Headline(figures.ThisPatch)
	}
	return nil
}

func (m *member) standingSentence() Line {
	if run := m.now.standing(); run != nil {
		rest := run.Summary
		if len(m.headline()) > 0 {
			rest.Catch, rest.Strength = figures.Catch{}, figures.Strength{}
		}
		return line("The latest run, of ", runLink(*run), ", is ", rest.Status, ": ", rest, ".")
	}
	said := line(Span{Text: "unknown", Tone: Unknown}, " No run stands for it.")
	if m.now.state == Retired {
		said = line(Span{Text: "retired", Tone: Neutral}, " No batch has listed it since ", words.Date(m.now.from), ".")
	}
	if last := m.lastKnown((*sighting).finished); last != nil {
		return line(said, " The last that is known is from ", runLink(*last.Digest), ": ", last.Summary, ".")
	}
	return said
}

func (e Estate) exposureBlocks(m *member) []Block {
	var cleared, closed []*exposure
	for _, x := range slices.Backward(m.exposures) {
		if x.isOpen() && x.cleared {
			cleared = append(cleared, x)
		} else if !x.isOpen() && !x.cleared {
			closed = append(closed, x)
		}
	}
	open := m.pressingExposures()
	var entries []string
	for _, x := range open {
		entries = append(entries, e.entryToPaste("advisory", x.ID, m.name))
	}
	name := func(x *exposure) Line { return line(link(x.ID, e.Address("advisories", x.ID)), " ", x.title()) }
	return []Block{
		e.openExposureTable(open, "Advisory", name), entriesFold(entries...),
		fold(words.Count(len(cleared), "advisory")+" cleared", e.openExposureTable(cleared, "Advisory", name)),
		fold(words.Count(len(closed), "past exposure"), closedExposureTable(closed, "Advisory", name)),
	}
}

func (f *finding) title() Line {
	if strings.Contains(f.Summary, f.Subject) {
		return line(f.Summary)
	}
	return line(f.Subject, ": ", f.Summary)
}

func (e Estate) findingBlocks(m *member) []Block {
	var open, closed [][]Line
	var entries []string
	for _, f := range slices.Backward(m.findings) {
		if f.isOpen() && !f.decided {
			open = append(open, row(line(f.title(), f.comeback()), f.Class, runLink(*f.opened.Digest), runLink(*f.seen.Digest), code(f.ID())))
			entries = append(entries, e.entryToPaste("finding", f.ID(), m.name))
		} else if !f.isOpen() {
			closed = append(closed, row(f.title(), f.Class, runLink(*f.opened.Digest), f.closedCell(), f.reason))
		}
	}
	return []Block{
		table(open, "Finding", "Kind", "Since", "Last seen", "Id"), entriesFold(entries...),
		fold(words.Count(len(closed), "past finding"), table(closed, "Finding", "Kind", "Since", "Until", "Why")),
	}
}

func offeredFiles(run *runs.Run) []Block {
	var blocks []Block
	room := 80 << 10 // bytes of source; colouring makes a page about three times that
	for _, p := range run.Packages {
		files, _, _ := gitdiff.Parse(bytes.NewReader(p.Patch)) // G1 reports a patch that does not parse
		for _, file := range files {
			var content strings.Builder
			if gitdiff.Apply(&content, strings.NewReader(""), file) != nil {
				continue
			}
			if content.Len() > room {
				blocks = append(blocks, paragraph(code(file.NewName), " does not fit on this page. The patch has it."))
				continue
			}
			room -= content.Len()
			listing := &Listing{Language: strings.TrimPrefix(path.Ext(file.NewName), "."), Text: content.String()}
			blocks = append(blocks, fold(file.NewName, Block{Listing: listing}))
		}
	}
	return blocks
}
