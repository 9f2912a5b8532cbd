package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

const trendDays = 90

// A Day is the estate at the end of one day in UTC, or now for today.
type Day struct {
	Date         string `json:"date"`
	Repositories int    `json:"repositories"`
	// The advisories are those of the repositories that are not unknown.
	Open              int     `json:"open_advisories"`
	Affected          int     `json:"affected_advisories"`
	AdvisoriesUnknown int     `json:"repositories_with_unknown_advisories"`
	Goals             []Tally `json:"goals"`
	// LastKnown counts the advisories that were open when last seen, and that no standing run confirms or rules out.
	LastKnown int `json:"last_known_advisories"`
	Fixing
	exposed, clean, measured int                  // repositories
	bySeverity               [len(severities)]int // open advisories, with the last known and the decided ones
	catch                    figures.Catch        // of the measured repositories
}

// severities are in the order of the chart's legend.
var severities = [...]runs.Severity{runs.Critical, runs.High, runs.Medium, runs.Low, runs.Unrated}

// A Tally counts repositories by their verdict on one goal.
type Tally struct {
	ID            string `json:"id"`
	Met           int    `json:"met"`
	NotMet        int    `json:"not_met"`
	NotApplicable int    `json:"not_applicable"`
	Unknown       int    `json:"unknown"` // not measured, or no run stands for it
}

// Trend returns each of the last 90 days on which the fleet had a repository.
func (e Estate) Trend() []Day {
	days := []Day{}
	for back := trendDays - 1; back >= 0; back-- {
		if d := e.dayAt(e.endOfDay(back)); d.Repositories > 0 {
			days = append(days, d)
		}
	}
	return days
}

func (e Estate) dayAt(end time.Time) Day {
	d := Day{Date: end.UTC().Format(time.DateOnly), Goals: make([]Tally, len(goals.All)), Fixing: fixingAt(end, e.members)}
	for _, m := range e.members {
		then := m.at(end, e.StandsFor)
		if then.state == "" || then.state == Retired {
			continue
		}
		d.add(then)
		for _, x := range m.exposures {
			if x.cleared || x.opened.at.After(end) || !x.isOpen() && !x.closedAt().After(end) {
				continue
			}
			place := slices.Index(severities[:], x.severity())
			if place < 0 { // a word that this version does not know
				place = len(severities) - 1
			}
			d.bySeverity[place]++
		}
	}
	return d
}

// closedAt is the place in history at which an interval ended.
func (i *interval) closedAt() time.Time {
	if i.closer == nil {
		return i.closed
	}
	return i.closer.at
}

var noRun = Digest{Verdicts: make([]runs.Verdict, len(goals.All))}

// addFigures counts a repository in all but the goals.
func (d *Day) addFigures(p phase) {
	d.Repositories++
	run := cmp.Or(p.standing(), &noRun)
	if !run.Summary.Stopped && run.Summary.Catch.Measured > 0 {
		d.catch, d.measured = d.catch.Plus(run.Summary.Catch), d.measured+1
	}
	e := run.Summary.Exposure
	d.Open, d.Affected, d.LastKnown = d.Open+e.Open, d.Affected+e.Affected, d.LastKnown+max(p.open-e.Open, 0)
	unknown := !run.lookedUpAll() || e.Open == 0 && e.OldData != ""
	if unknown {
		d.AdvisoriesUnknown++
	}
	if p.open > 0 {
		d.exposed++
	} else if !unknown {
		d.clean++
	}
}

func (d *Day) add(p phase) {
	d.addFigures(p)
	for i, verdict := range cmp.Or(p.standing(), &noRun).Verdicts {
		tally := &d.Goals[i]
		tally.ID = goals.ID(i)
		switch verdict {
		case runs.Met:
			tally.Met++
		case runs.NotMet:
			tally.NotMet++
		case runs.NotApplicable:
			tally.NotApplicable++
		default:
			tally.Unknown++
		}
	}
}

// The tones that only charts have.
const (
	criticalTone Tone = "critical"
	mediumTone   Tone = "medium"
	offeredTone  Tone = "offered"
)

func (d Day) ownShare() int { return d.catch.Share(d.catch.Own) }

// strengthDoubt says in a few words what is missing from the day's share of mutants caught.
func (d Day) strengthDoubt() string {
	switch {
	case d.measured < d.Repositories:
		return fmt.Sprintf("%d of %d not measured", d.Repositories-d.measured, d.Repositories)
	case d.catch.Unknown+d.catch.Unmeasured > 0 || d.catch.Judged < d.catch.Mutants:
		return "known in part"
	}
	return ""
}

func (d Day) advisoryDoubt() string {
	if d.AdvisoriesUnknown == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d not fully known", d.AdvisoriesUnknown, d.Repositories)
}

func (d Day) allGoals() (all Tally) {
	for _, t := range d.Goals {
		all = Tally{Met: all.Met + t.Met, NotMet: all.NotMet + t.NotMet, Unknown: all.Unknown + t.Unknown, NotApplicable: all.NotApplicable + t.NotApplicable}
	}
	return all
}

func verdictPlot(title string, of func(Day) Tally) plot {
	legend := []Span{{Text: "met", Tone: Good}, {Text: "not met", Tone: Bad}, {Text: "unknown", Tone: Unknown}, {Text: "not applicable", Tone: Neutral}}
	return plot{title: title, legend: legend, values: func(d Day) []int {
		t := of(d)
		return []int{t.Met, t.NotMet, t.Unknown, t.NotApplicable}
	}}
}

var (
	severityPlot = plot{
		title: "Open advisories by severity", doubt: Day.advisoryDoubt,
		legend: []Span{
			{Text: "critical", Tone: criticalTone}, {Text: "high", Tone: Bad}, {Text: "medium", Tone: mediumTone},
			{Text: "low", Tone: Neutral}, {Text: "unrated", Tone: Unknown},
		},
		values: func(d Day) []int {
			if d.exposed+d.clean == 0 {
				return nil
			}
			return d.bySeverity[:]
		},
	}
	strengthPlot = plot{
		title: "Share of mutants caught", doubt: Day.strengthDoubt, percent: true,
		legend: []Span{{Text: "by your tests", Tone: Good}, {Text: "added by patches", Tone: offeredTone}, {Text: "unknown", Tone: Unknown}},
		values: func(d Day) []int {
			if d.catch.Mutants == 0 {
				return nil
			}
			c := d.catch
			return []int{d.ownShare(), c.Share(c.WithPatch) - d.ownShare(), words.Hundredths(c.Unknown, c.Mutants)}
		},
	}
	fixingPlot = plot{
		title: "Median days to fix, over 30 days", doubt: Day.advisoryDoubt, legend: []Span{{Text: "days, rounded up", Tone: offeredTone}},
		values: func(d Day) []int {
			if d.Fixed == 0 {
				return nil
			}
			return []int{int(math.Ceil(d.DaysToFix))}
		},
	}
	exposurePlot = plot{
		title:  "Repositories by exposure, by day",
		legend: []Span{{Text: "with open advisories", Tone: Bad}, {Text: "unknown", Tone: Unknown}, {Text: "with none", Tone: Good}},
		values: func(d Day) []int { return []int{d.exposed, d.Repositories - d.exposed - d.clean, d.clean} },
	}
	goalsPlot = verdictPlot("Verdicts on all goals, by day", Day.allGoals)
)

// trendBlocks leaves out the time to fix until something has been fixed.
func trendBlocks(days []Day) []Block {
	if slices.ContainsFunc(days, func(d Day) bool { return d.Fixed > 0 }) {
		return charts(days, severityPlot, fixingPlot, strengthPlot, exposurePlot, goalsPlot)
	}
	return charts(days, severityPlot, strengthPlot, exposurePlot, goalsPlot)
}
