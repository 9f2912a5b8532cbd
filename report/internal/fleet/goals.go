package fleet

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

const goalsCaveat = "The goals judge a run, and not a repository's safety, so read them beside the advisories. Each number counts repositories."

func (v View) goalLink(goal int) Span {
	return link(goals.All[goal].Title, v.Address("goals", goals.ID(goal)))
}

// goalsTable has a row for each goal, with the share of repositories that met it on each of the last days.
func (e Estate) goalsTable(days []Day) Block {
	if len(days) == 0 {
		return Block{}
	}
	marked := func(n int, tone Tone) Span {
		if n == 0 {
			tone = ""
		}
		return Span{Text: line(n).String(), Tone: tone}
	}
	var rows [][]Line
	for goal := range goals.All {
		var shares []reading
		for _, d := range days[max(len(days)-sparkDays, 0):] {
			t := d.Goals[goal]
			judged := t.Met + t.NotMet + t.Unknown
			shares = append(shares, reading{words.Hundredths(t.Met, judged), t.Met+t.NotMet > 0, t.Unknown == 0})
		}
		now := days[len(days)-1].Goals[goal]
		rows = append(rows, row(e.goalLink(goal), now.Met, marked(now.NotMet, Bad), marked(now.Unknown, Unknown), now.NotApplicable,
			sparkline(shares, 100, "%")))
	}
	block := table(rows, "Goal", "Met", "Not met", "Unknown", "Not applicable", "Share met, 30 days")
	block.Table.Compact = true
	return block
}

func (e Estate) goalsByRepository(ranked []Standing) Block {
	var rows [][]Line
	for _, s := range ranked {
		run := s.member.now.standing()
		if run == nil {
			rows = append(rows, row(link(s.Name, s.Page), s.Team, Span{Text: "unknown", Tone: Unknown}, "", "All, since no run stands for it"))
			continue
		}
		titles := map[runs.Verdict][]string{}
		for goal, verdict := range run.Verdicts {
			titles[verdict] = append(titles[verdict], goals.All[goal].Title)
		}
		rows = append(rows, row(link(s.Name, run.Page+"#goals"), s.Team,
			line(len(titles[runs.Met]), " of ", len(goals.All)-len(titles[runs.NotApplicable])),
			strings.Join(titles[runs.NotMet], "; "), strings.Join(titles[runs.NotMeasured], "; ")))
	}
	return table(rows, "Repository", "Team", "Met", "Not met", "Unknown")
}

func (e Estate) goalPage(goal int, days []Day, regressions []Regression) Document {
	today := Day{Goals: make([]Tally, len(goals.All))}
	var missing, unknown [][]Line
	for _, m := range e.active() {
		today.add(m.now)
		switch run := m.now.standing(); {
		case run == nil:
			unknown = append(unknown, row(e.repositoryLink(m), m.team, "No run stands for it."))
		case run.Verdicts[goal] == runs.NotMeasured:
			unknown = append(unknown, row(e.repositoryLink(m), m.team, link("See why its run could not tell", run.Page+"#goals")))
		case run.Verdicts[goal] == runs.NotMet:
			missing = append(missing, row(e.repositoryLink(m), m.team, link("See what its run measured", run.Page+"#goals")))
		}
	}
	d, now := Document{Title: goals.ID(goal) + " " + goals.All[goal].Title}, today.Goals[goal]
	d.Add("outcome", "Now", paragraph("Of ", words.Count(today.Repositories, "repository"), ": ", now.Met, " met, ",
		now.NotMet, " not met, ", now.Unknown, " unknown, ", now.NotApplicable, " not applicable."),
		Block{Heading: "The rule"}, paragraph(goals.Rules[goal]))
	d.Add("missing", "Who does not meet it", table(missing, "Repository", "Team", "Why"))
	d.Add("unknown", "Who is unknown", table(unknown, "Repository", "Team", "Why"))
	d.Add("trends", "Trend", charts(days, verdictPlot("Repositories by verdict, by day", func(d Day) Tally { return d.Goals[goal] }))...)
	regressions = slices.DeleteFunc(slices.Clone(regressions), func(r Regression) bool { return r.Goal != goals.ID(goal) })
	d.Add("regressions", "Regressions", e.regressionTable(regressions, len(regressions)))
	return d
}
