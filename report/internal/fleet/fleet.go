package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Fleet is the repositories that are not retired, those that most need attention first.
type Fleet struct {
	Headline     string     `json:"headline"`
	Filters      []Filter   `json:"filters"`
	Goals        []Span     `json:"goals"`
	Repositories []Standing `json:"repositories"`
}

// A Standing is a repository as it is known now.
type Standing struct {
	Name       string `json:"name"`
	Team       string `json:"team"`
	Attention  Line   `json:"attention"`
	Advisories Span   `json:"advisories"`
	Exposed    string `json:"exposed"` // how long its oldest open advisory has been known
	Score      string `json:"score"`
	Reach      string `json:"reach"`
	Offered    int    `json:"offered"`
	Evidence   Span   `json:"evidence"`
	Goals      []Span `json:"goals"`
	// Addresses in the site, of the repository and of its latest run.
	// Where the latest batch left no run, both are the repository's.
	Page    string `json:"page"`
	RunPage string `json:"runpage"`
	Started string `json:"started"`
	// LastKnown tells the open advisories that no standing run confirms.
	LastKnown string `json:"lastknown,omitempty"`
	// Catch takes the place of Score and Reach, where the run measured the repository's own tests. Doubts go with it.
	Catch    string `json:"catch,omitempty"`
	Doubts   string `json:"doubts,omitempty"`
	concerns concerns
	member   *member
}

// Fleet ranks the repositories.
func (e Estate) Fleet() Fleet {
	var fleet Fleet
	for i, goal := range goals.All {
		fleet.Goals = append(fleet.Goals, link(goal.Title, e.Address("goals", goals.ID(i))))
	}
	total := 0
	for _, m := range e.active() {
		fleet.Repositories, total = append(fleet.Repositories, e.standingOf(m)), total+len(m.runs)
	}
	slices.SortStableFunc(fleet.Repositories, func(a, b Standing) int { return compareConcerns(a.concerns, b.concerns) })
	// The day alone, so that two builds of the same runs give the same bytes.
	fleet.Headline = words.Count(len(fleet.Repositories), "repository") + " and " + words.Count(total, "run") +
		", as of " + words.Date(e.Now) + " in UTC."
	return fleet
}

func (v View) standingOf(m *member) Standing {
	s := Standing{
		Name: m.name, Team: m.team, Page: v.Address("repositories", m.name), concerns: m.concerns(v.Now), member: m,
		Exposed:    v.daysExposed(m),
		Advisories: exposureSpan(figures.Exposure{}), Evidence: Span{Text: "no run", Tone: Unknown}, Started: "none",
		Goals: slices.Repeat([]Span{{Text: "unknown", Tone: Unknown}}, len(goals.All)),
	}
	s.Attention, s.RunPage = s.concerns.summary(), s.Page
	if latest := m.now.run; latest != nil {
		s.RunPage, s.Started, s.Evidence = latest.Page, words.Date(latest.Started), latest.evidence()
	}
	if run := m.now.standing(); run != nil {
		s.Advisories, s.Offered = exposureSpan(run.Summary.Exposure), run.Summary.Offered
		if !run.Summary.Stopped { // a score of some of the code would pass for that of all
			s.Score, s.Reach = run.Summary.Strength.Score(), run.Summary.Strength.Reach()
			s.Catch, s.Doubts = catchCell(run.Summary.Catch), strings.Join(run.Summary.Catch.Doubts(), "; ")
		}
		for i, verdict := range run.Verdicts {
			s.Goals[i] = Span{Text: string(verdict), Tone: document.VerdictTone(verdict)}
		}
	}
	if pressing := len(m.pressingExposures()); pressing < len(m.openExposures()) {
		s.Advisories.Text += fmt.Sprintf("; %d of the open decided", len(m.openExposures())-pressing)
		if pressing == 0 && s.Advisories.Tone == Bad {
			s.Advisories.Tone = map[bool]Tone{true: Unknown, false: Neutral}[m.advisoriesUnknown()]
		}
	}
	if unconfirmed := m.unconfirmed(); len(unconfirmed) > 0 {
		more := map[bool]string{true: " more"}[len(unconfirmed) < len(m.openExposures())]
		s.LastKnown = fmt.Sprint(len(unconfirmed), more, " open", m.lastSeen(unconfirmed))
		s.Advisories.Tone = cmp.Or(map[Tone]Tone{Bad: Bad}[s.Advisories.Tone], Unknown)
	}
	return s
}

func catchCell(c figures.Catch) string {
	switch {
	case c.Measured == 0:
		return ""
	case c.Mutants == 0:
		return "no mutant"
	case !c.Known():
		return "unknown"
	}
	return c.Shares("the patch")
}

// catchLine pools the mutants of the repositories that have a standing, whole measurement, and counts the others.
func (e Estate) catchLine() Line {
	var sum figures.Catch
	members, measured := e.active(), 0
	for _, m := range members {
		if run := m.now.standing(); run != nil && !run.Summary.Stopped && run.Summary.Catch.Measured > 0 {
			sum, measured = sum.Plus(run.Summary.Catch), measured+1
		}
	}
	said := sum.Headline("the patches on offer")
	if others := len(members) - measured; others > 0 && measured > 0 {
		left := fmt.Sprintf("%d of %s not measured.", others, words.Count(len(members), "repository"))
		said = line(said, " ", Span{Text: left, Tone: Unknown})
	}
	if measured > 1 {
		said = line(said, " A repository weighs as much as it has mutants.")
	}
	return said
}

// unconfirmed returns the open exposures that the standing run, if there is one, could neither see nor rule out.
func (m *member) unconfirmed() (all []*interval) {
	for _, x := range m.openExposures() {
		if !m.confirms(&x.interval) {
			all = append(all, &x.interval)
		}
	}
	return all
}

func (v View) daysExposed(m *member) string {
	open := m.openExposures()
	if len(open) == 0 {
		return ""
	}
	if days := int(v.Now.Sub(open[0].opened.Started) / day); days > 0 {
		return "for " + words.Count(days, "day")
	}
	return "for under a day"
}

func exposureSpan(e figures.Exposure) Span {
	span := Span{Text: e.Qualified(), Tone: Bad}
	switch {
	case e.Affected+e.Malicious+e.Proved > 0: // no doubt softens that
	case !e.Known || e.Partial || e.OldData != "":
		span.Tone = Unknown
	case e.Open == 0:
		span.Tone = Good
	}
	return span
}

// Badge is the text and tone of the badge of an estate of one.
func (e Estate) Badge() Span {
	m := e.members[0]
	run := m.now.standing()
	if m.now.state == Retired {
		return Span{Text: "retired", Tone: Neutral}
	} else if run == nil {
		return Span{Text: "unknown", Tone: Unknown}
	}
	with := func(verdict runs.Verdict) int {
		return figures.CountIf(run.Verdicts, func(v runs.Verdict) bool { return v == verdict })
	}
	badge := Span{Text: fmt.Sprintf("%d of %d met", with(runs.Met), len(goals.All)-with(runs.NotApplicable)), Tone: Good}
	switch worst := m.concerns(e.Now).worst().harm; {
	case with(runs.NotMet) > 0 || slices.ContainsFunc(m.pressingExposures(), func(x *exposure) bool {
		return x.harm() > harmOpen || x.threat.exploited
	}):
		badge.Tone = Bad
	case with(runs.NotMeasured) > 0 || worst <= unknowns || run.Summary.Exposure.OldData != "":
		badge.Tone = Unknown
	}
	if run.Summary.Exposure.Partial {
		badge.Text += ", partial"
	} else if len(m.pressingExposures()) > 0 {
		badge.Text += ", exposed"
	} else if len(m.openExposures()) > 0 {
		badge.Text += ", decided"
	}
	return badge
}
