package fleet

import (
	"fmt"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/document"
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
	exposed, clean int // repositories
}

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
		start := e.Now.UTC().Truncate(day).AddDate(0, 0, -back)
		end := start.Add(day - 1)
		if back == 0 {
			end = e.Now
		}
		d := Day{Date: start.Format(time.DateOnly), Goals: make([]Tally, len(goals.All))}
		for _, m := range e.members {
			if then := m.at(end, e.StandsFor); then.state != "" && then.state != Retired {
				d.add(then)
			}
		}
		if d.Fixing = fixingAt(end, e.members); d.Repositories > 0 {
			days = append(days, d)
		}
	}
	return days
}

func (d *Day) add(p phase) {
	d.Repositories++
	run := p.standing()
	if run == nil {
		run = &Digest{Verdicts: make([]runs.Verdict, len(goals.All))}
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
	for i, verdict := range run.Verdicts {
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

// chart draws values, which has one count for each entry of the legend, and gives them as a table too.
func chart(title string, days []Day, legend []Span, values func(Day) []int) []Block {
	if len(days) == 0 {
		return nil
	}
	c := &document.Chart{Title: title, First: days[0].Date, Last: days[len(days)-1].Date, Top: 1, Legend: legend}
	head := []string{"Day"}
	for _, entry := range legend {
		head = append(head, entry.Text)
	}
	var rows [][]Line
	for _, d := range days {
		cells, total := []any{d.Date}, 0
		for _, n := range values(d) {
			cells, total = append(cells, n), total+n
		}
		rows, c.Top = append(rows, row(cells...)), max(c.Top, total)
	}
	slot := 100 / float64(len(days))
	width := min(slot*0.85, 8)
	for i, d := range days {
		y := 100.0
		for part, n := range values(d) {
			if height := 100 * float64(n) / float64(c.Top); n > 0 {
				y -= height
				c.Bars = append(c.Bars, document.Bar{
					X: words.Rounded(slot*float64(i) + (slot-width)*float64(i)/float64(max(len(days)-1, 1))),
					Y: words.Rounded(max(y, 0)), Width: words.Rounded(width), Height: words.Rounded(height),
					Tone: legend[part].Tone, Label: fmt.Sprintf("%s: %d %s", d.Date, n, legend[part].Text),
				})
			}
		}
	}
	return []Block{{Chart: c}, fold("These figures as a table", table(rows, head...))}
}

// goalChart sums the verdicts of the goals from first up to last.
func goalChart(title string, days []Day, first, last int) []Block {
	legend := []Span{{Text: "met", Tone: Good}, {Text: "not met", Tone: Bad}, {Text: "unknown", Tone: Unknown},
		{Text: "not applicable", Tone: Neutral}}
	return chart(title, days, legend, func(d Day) []int {
		sums := make([]int, len(legend))
		for _, tally := range d.Goals[first : last+1] {
			for i, n := range []int{tally.Met, tally.NotMet, tally.Unknown, tally.NotApplicable} {
				sums[i] += n
			}
		}
		return sums
	})
}

func trendBlocks(days []Day) []Block {
	legend := []Span{{Text: "with open advisories", Tone: Bad}, {Text: "unknown", Tone: Unknown},
		{Text: "with none", Tone: Good}}
	return append(goalChart("Verdicts on all goals, by day", days, 0, len(goals.All)-1),
		chart("Repositories by exposure, by day", days, legend, func(d Day) []int {
			return []int{d.exposed, d.Repositories - d.exposed - d.clean, d.clean}
		})...)
}
