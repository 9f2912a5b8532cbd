package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// dueOf is zero for an exposure without a deadline. A severity that has no time of its own takes that of the next lower one.
func (v View) dueOf(x *exposure) time.Time {
	within := []runs.Severity{runs.Critical, runs.High, runs.Medium, runs.Low}
	switch {
	case x.Malicious || x.threat.exploited:
	case x.severity() == runs.Unrated:
		within = []runs.Severity{runs.Unrated, runs.High, runs.Critical, runs.Medium, runs.Low}
	default:
		within = within[max(slices.Index(within, x.severity()), 0):]
	}
	for _, severity := range within {
		if allowed, has := v.FixWithin[severity]; has {
			return x.opened.Started.Add(allowed)
		}
	}
	return time.Time{}
}

func (x *exposure) overdueAt(t time.Time) bool {
	return !x.due.IsZero() && t.After(x.due) && !x.ruling.holdsAt(t)
}

func (v View) dueCell(x *exposure) Span {
	switch {
	case x.due.IsZero() || x.cleared || x.decided || !x.isOpen():
		return Span{}
	case x.overdueAt(v.Now):
		return Span{Text: "was due " + words.Date(x.due), Tone: Bad}
	}
	return Span{Text: "due " + words.Date(x.due), Tone: Neutral}
}

// Fixing is how some repositories stood with their advisories at one time. It counts what is last known too.
type Fixing struct {
	Overdue int `json:"overdue_advisories"`
	Decided int `json:"decided_advisories"`
	// Fixed are those that an upgrade or a removal closed in the 30 days before. DaysToFix is the median of their ages then.
	Fixed     int     `json:"fixed_in_30_days"`
	DaysToFix float64 `json:"median_days_to_fix"`
	inTime    int
}

func fixingAt(t time.Time, members []*member) (f Fixing) {
	const recent = 30 * day
	var took []time.Duration
	for _, m := range members {
		for _, x := range m.exposures {
			switch {
			case x.cleared || x.opened.at.After(t):
			case !x.isOpen() && !x.closed.After(t):
				if (x.reason == Upgraded || x.reason == Removed) && x.closer != x.opened && t.Sub(x.closed) < recent {
					took = append(took, x.closed.Sub(x.opened.Started))
				}
			case x.ruling.holdsAt(t):
				f.Decided++
			case x.overdueAt(t):
				f.Overdue++
			default:
				f.inTime++
			}
		}
	}
	if slices.Sort(took); len(took) > 0 {
		f.Fixed, f.DaysToFix = len(took), words.Rounded(float64(took[len(took)/2]+took[(len(took)-1)/2])/2/float64(day))
	}
	return f
}

// fixingBlocks compares the teams, and draws the days.
func (e Estate) fixingBlocks(days []Day) []Block {
	if !slices.ContainsFunc(e.members, func(m *member) bool { return len(m.exposures) > 0 }) {
		return nil
	}
	teams := map[string][]*member{}
	for _, m := range e.active() {
		teams[m.team] = append(teams[m.team], m)
	}
	var rows [][]Line
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		f, team, overdue, took := fixingAt(e.Now, teams[name]), Span{Text: "no team"}, Span{}, ""
		if name != "" {
			team = link(name, e.Address("teams", name))
		}
		if len(e.FixWithin) > 0 {
			overdue = Span{Text: fmt.Sprint(f.Overdue), Tone: map[bool]Tone{true: Bad}[f.Overdue > 0]}
		}
		if f.Fixed > 0 {
			took = fmt.Sprintf("%.1f", f.DaysToFix)
		}
		open := line(f.inTime + f.Overdue)
		if slices.ContainsFunc(teams[name], (*member).advisoriesUnknown) {
			open = line(open, " ", Span{Text: "or more", Tone: Unknown})
		}
		rows = append(rows, row(team, open, overdue, f.Decided, f.Fixed, took))
	}
	blocks := []Block{table(rows, "Team", "Open", "Overdue", "Decided", "Fixed in 30 days", "Median days to fix")}
	if len(e.FixWithin) == 0 {
		blocks = append(blocks, paragraph("No advisory has a deadline. Set ", code("fix_within"), " in the fleet file."))
	}
	legend := []Span{{Text: "overdue", Tone: Bad}, {Text: cmp.Or(map[bool]string{true: "not yet due"}[len(e.FixWithin) > 0], "open"), Tone: Unknown}, {Text: "decided", Tone: Neutral}}
	return append(blocks, charts(days, plot{
		title: "Advisories by deadline, by day", legend: legend, doubt: Day.advisoryDoubt,
		values: func(d Day) []int { return []int{d.Overdue, d.inTime, d.Decided} },
	})...)
}

// Misses says which repositories fail a gate: by an advisory of some severity or worse, if one is given, or by one that is overdue.
// An unrated advisory may be of any severity, and a repository whose advisories are not all known may have any.
func (e Estate) Misses(severity runs.Severity, overdue bool) (misses []string) {
	for _, m := range e.active() {
		var severe, late []string
		for _, x := range m.pressingExposures() {
			if severity != "" && (x.severity().Rank() >= severity.Rank() || x.severity() == runs.Unrated || x.Malicious) {
				severe = append(severe, fmt.Sprintf("%s (%s)", x.ID, x.severity()))
			}
			if overdue && x.overdueAt(e.Now) {
				late = append(late, fmt.Sprintf("%s (due %s)", x.ID, words.Date(x.due)))
			}
		}
		if len(severe) > 0 {
			misses = append(misses, fmt.Sprintf("%s: it has %s of %s severity or worse, or unrated: %s", m.name, words.Count(len(severe), "advisory"), severity, words.Some(severe, ", ")))
		}
		if len(late) > 0 {
			misses = append(misses, fmt.Sprintf("%s: it has %s past the deadline: %s", m.name, words.Count(len(late), "advisory"), words.Some(late, ", ")))
		}
		if (severity != "" || overdue) && m.advisoriesUnknown() {
			misses = append(misses, m.name+": not all of its advisories are known")
		}
	}
	return misses
}
