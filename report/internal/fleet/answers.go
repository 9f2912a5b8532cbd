package fleet

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

// The fleet page shows this many rows of a list that has a page of its own.
const rowsInBrief = 10

// Answers is what the page of a part has beside its Overview: headline figures, news, goals and repositories.
func (p Part) Answers() Document {
	var d Document
	ranked, days := p.Fleet().Repositories, p.Trend()
	if len(ranked) == 0 || len(days) == 0 {
		return d
	}
	d.Add("figures", "Headline figures", Block{Figures: p.headlineFigures(days)})
	d.Add("news", "New since the last night", p.newsBlocks()...)
	d.Add("grid", "Goals", paragraph(goalsCaveat), p.goalsTable(days))
	var rest Line
	if p.home == "" && len(ranked) > rowsInBrief {
		rest = line("These need attention most. See ", link("all "+words.Count(len(ranked), "repository"), p.listAddress("repositories")), ".")
		ranked = ranked[:rowsInBrief]
	}
	d.Add("repositories", "Repositories", p.repositoryTable(ranked), paragraph(rest))
	return d
}

// listAddress is where the whole of a list is: on a page of its own for the fleet, and further down the page for a part of it.
func (e Estate) listAddress(kind string) string {
	if e.home != "" {
		return e.home + "#" + kind
	}
	return e.Address("", kind)
}

// A measure is a headline figure as it was on one day.
type measure struct {
	value float64
	known bool
	// whole is false if some repository is missing from it.
	whole bool
}

// A week is today, and the day a week ago if the fleet is that old.
type week struct {
	today Day
	ago   *Day
}

// change calls a change good only if both figures are whole and of as many repositories. Losing sight of one improves nothing.
func (w week) change(of func(Day) measure, unit string, moreIsBetter bool) Line {
	now := of(w.today)
	if !now.known {
		return nil
	} else if w.ago == nil || !of(*w.ago).known {
		return line("no figure for a week ago")
	}
	then := of(*w.ago)
	by := tenths(now.value - then.value)
	if by == 0 {
		return line("unchanged in a week")
	}
	if math.Abs(by) == 1 {
		unit = strings.TrimSuffix(unit, "s")
	}
	said := Span{Text: fmt.Sprintf("%s %g%s in a week", map[bool]string{true: "up", false: "down"}[by > 0], math.Abs(by), unit)}
	if (by > 0) != moreIsBetter {
		said.Tone = Bad
	} else if now.whole && then.whole && w.today.Repositories == w.ago.Repositories {
		said.Tone = Good
	}
	return line(said)
}

func (e Estate) headlineFigures(days []Day) []document.Figure {
	w, weekAgo := week{today: days[len(days)-1]}, e.Now.UTC().AddDate(0, 0, -7).Format(time.DateOnly)
	if i := slices.IndexFunc(days, func(d Day) bool { return d.Date == weekAgo }); i >= 0 {
		w.ago = &days[i]
	}
	today, advisories := w.today, e.listAddress("advisories")
	if len(e.advisories()) == 0 && e.home != "" { // the page then has no such section
		advisories = ""
	}
	doubt := func(holds bool, text string) Line {
		if !holds {
			return nil
		}
		return line(Span{Text: text, Tone: Unknown}, " ")
	}
	exposures := func(label string, count func(Day) int, note Line) document.Figure {
		of := func(d Day) measure {
			return measure{float64(count(d)), count(d) > 0 || d.AdvisoriesUnknown < d.Repositories, d.AdvisoriesUnknown == 0}
		}
		f := document.Figure{Label: line(link(label, advisories)), Value: "unknown", Change: w.change(of, "", false), Note: note}
		if now := of(today); now.known {
			f.Value, f.Note = fmt.Sprint(count(today)), line(doubt(!now.whole, "or more"), note)
		}
		return f
	}
	unrated := today.bySeverity[len(severities)-1]
	strength := document.Figure{Label: line("Your tests catch"), Value: "unknown", Change: w.change(func(d Day) measure {
		return measure{float64(d.ownShare()), d.catch.Known(), d.strengthDoubt() == ""}
	}, " points", true)}
	if today.catch.Known() {
		strength.Value, strength.Note = fmt.Sprint(today.ownShare(), "%"), doubt(today.strengthDoubt() != "", today.strengthDoubt())
	}
	fixing := document.Figure{Label: line("Median days to fix"), Value: "–", Note: line("no fix in 30 days "), Change: w.change(func(d Day) measure {
		return measure{d.DaysToFix, d.Fixed > 0, d.AdvisoriesUnknown == 0}
	}, "", false)}
	if today.Fixed > 0 {
		fixing.Value, fixing.Note = fmt.Sprintf("%.1f", today.DaysToFix), line(words.Count(today.Fixed, "fix"), " in 30 days ")
	}
	if today.Overdue > 0 {
		fixing.Note = line(fixing.Note, Span{Text: fmt.Sprint(today.Overdue, " overdue"), Tone: Bad})
	}
	goalsMet := func(d Day) measure {
		t := d.allGoals()
		return measure{float64(words.Hundredths(t.Met, t.Met+t.NotMet+t.Unknown)), t.Met+t.NotMet > 0, t.Unknown == 0}
	}
	verdicts := document.Figure{Label: line(link("Goals met by runs", e.Address("", "goals"))), Value: "unknown", Change: w.change(goalsMet, " points", true)}
	if now, unknown := goalsMet(today), today.allGoals().Unknown; now.known {
		verdicts.Value, verdicts.Note = fmt.Sprint(now.value, "%"), doubt(unknown > 0, words.Count(unknown, "verdict")+" unknown")
	}
	return []document.Figure{
		exposures("Open advisories", func(d Day) int { return sum(d.bySeverity[:]) }, line("in ", words.Count(today.exposed, "repository"))),
		exposures("Critical or high", func(d Day) int { return d.bySeverity[0] + d.bySeverity[1] }, doubt(unrated > 0, fmt.Sprint(unrated, " unrated"))),
		fixing, strength, verdicts,
		{
			Label: line(link("Not fully known", e.listAddress("repositories"))), Value: fmt.Sprint(today.AdvisoriesUnknown),
			Note:   line("of ", words.Count(today.Repositories, "repository")),
			Change: w.change(func(d Day) measure { return measure{float64(d.AdvisoriesUnknown), true, true} }, "", false),
		},
	}
}
