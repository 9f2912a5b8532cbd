package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// lists returns, by name, the pages that list all of one kind.
func (e Estate) lists(days []Day) map[string]Document {
	ranked := e.Fleet().Repositories
	page := func(id, title string, lead Line, blocks ...Block) Document {
		d := Document{Title: title}
		d.Add("warnings", "Read this first", Block{List: e.warnings()})
		d.Add(id, "All "+id, append([]Block{paragraph(lead)}, blocks...)...)
		return d
	}
	repositories := page("repositories", "Repositories", line(words.Count(len(ranked), "repository"),
		", those that most need attention first. The small lines show the last 30 days."), e.repositoryTable(ranked))
	repositories.Add("retired", "Retired", e.retiredBlock())
	advisories := e.rankedAdvisories()
	goals := page("goals", "Goals", line(goalsCaveat), e.goalsTable(days))
	goals.Add("repositories", "By repository", e.goalsByRepository(ranked))
	return map[string]Document{
		"repositories": repositories, "goals": goals,
		"advisories": page("advisories", "Advisories", line("The most urgent come first. Each number counts repositories. ",
			e.mayBeExposedToo(advisoryStanding{}), " ", e.Exploits.sources(e.Now)), e.advisoryBlocks(advisories, len(advisories))...),
		"teams": page("teams", "Teams", line("A team's page has its own figures, trends and repositories. An advisory counts once in each repository."),
			e.teamTable(ranked)),
		"batches": page("batches", "Batches", line("A batch runs each repository of the fleet once. The newest comes first."), e.batchTable()),
	}
}

// ordered has a table sort a cell by a number, and not by its text.
func ordered(span Span, by int) Span {
	span.Order = fmt.Sprint(by)
	return span
}

func (e Estate) repositoryTable(ranked []Standing) Block {
	var rows [][]Line
	for _, s := range ranked {
		m, worst := s.member, s.concerns.worst().harm
		attention := ordered(Span{Text: "Nothing"}, int(noHarm))
		if worst < noHarm {
			attention.Text, attention.Order = harmTitles[worst], fmt.Sprint(int(worst))
		}
		advisories := s.Advisories
		if open := len(m.openExposures()); open > 0 || !m.advisoriesUnknown() {
			advisories = ordered(advisories, open)
		}
		openLine, caughtLine := e.sparks(m)
		rows = append(rows, row(link(s.Name, s.Page), link(s.Team, e.Address("teams", s.Team)), attention,
			line(advisories, clause(" ", Span{Text: s.LastKnown}, ""), clause(" ", Span{Text: s.Exposed}, ""), openLine),
			line(s.strength(), caughtLine), s.Offered, s.Evidence, link(s.Started, s.RunPage)))
	}
	return table(rows, "Repository", "Team", "Needs attention", "Advisories", "Its tests catch", "Tests offered", "Evidence", "Latest run")
}

func (s Standing) strength() string {
	switch {
	case s.Catch != "" && s.Doubts != "":
		return s.Catch + " (" + s.Doubts + ")"
	case s.Catch != "":
		return s.Catch
	case s.Score != "":
		return line("not measured; generated tests score ", s.Score, clause(" on ", Span{Text: s.Reach}, " of sites")).String()
	}
	return "no score"
}

func (e Estate) teamTable(ranked []Standing) Block {
	teams, troubled := map[string][]*member{}, map[string]int{}
	for _, s := range ranked {
		if teams[s.Team] = append(teams[s.Team], s.member); len(s.concerns) > 0 {
			troubled[s.Team]++
		}
	}
	var rows [][]Line
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		part, today := e.part(selection{team: team{name, name == ""}}), e.of(teams[name]...).dayAt(e.Now)
		if !e.hasTeams() {
			part = e.Whole()
		}
		orMore, caught := Span{}, line("unknown")
		if today.AdvisoriesUnknown > 0 {
			orMore = Span{Text: "or more", Tone: Unknown}
		}
		if today.catch.Known() {
			caught = line(today.ownShare(), "%", clause(" ", Span{Text: today.strengthDoubt(), Tone: Unknown}, ""))
		}
		openLine, caughtLine := e.sparks(teams[name]...)
		rows = append(rows, row(link(cmp.Or(name, "no team"), part.Address), len(teams[name]), troubled[name], today.AdvisoriesUnknown,
			line(sum(today.bySeverity[:]), clause(" ", orMore, ""), openLine), today.Overdue, line(caught, caughtLine)))
	}
	return table(rows, "Team", "Repositories", "Need attention", "Not fully known", "Open advisories", "Overdue", "Their tests catch")
}

func (e Estate) batchTable() Block {
	var rows [][]Line
	for _, b := range e.batches() {
		rows = append(rows, row(link(words.Moment(b.record.Started), e.Address("batches", b.record.ID)), len(b.runs),
			figures.CountIf(b.runs, func(r *sighting) bool { return !r.Verifies() }), b.outcome()))
	}
	if len(rows) == 0 {
		return paragraph("No batch has run yet.")
	}
	return table(rows, "Batch", "Runs", "Not verified", "Outcome")
}
