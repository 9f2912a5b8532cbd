package report

import (
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// Fleet is some repositories, those that most need attention first.
type Fleet struct {
	Headline     string     `json:"headline"`
	Filters      []Filter   `json:"filters"`
	Goals        []Span     `json:"goals"`
	Repositories []Standing `json:"repositories"`
}

// A Standing is a repository as its latest run shows it.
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
	Page    string `json:"page"`
	RunPage string `json:"runpage"`
	Started string `json:"started"`
	urgency int
}

// Fleet ranks the repositories.
func (e Estate) Fleet() Fleet {
	var fleet Fleet
	for i, goal := range goals {
		fleet.Goals = append(fleet.Goals, link(goal.title, e.Address("goals", goalID(i))))
	}
	total := 0
	for _, h := range e.histories {
		standing := e.standingOf(h.latest())
		e.noteRegression(h, &standing)
		standing.Page = e.Address("repositories", standing.Name)
		if exposed := h.daysExposed(e.Now); exposed != "" && e.at(h, e.Now) != nil {
			standing.Exposed = exposed
		}
		fleet.Repositories, total = append(fleet.Repositories, standing), total+len(h)
	}
	slices.SortStableFunc(fleet.Repositories, func(a, b Standing) int { return b.urgency - a.urgency })
	// The day alone, so that two builds of the same runs give the same bytes.
	fleet.Headline = Count(len(fleet.Repositories), "repository") + " and " + Count(total, "run") + ", as of " + e.Now.UTC().Format(time.DateOnly) + " in UTC."
	return fleet
}

func (v View) standingOf(d Digest) Standing {
	s := Standing{
		RunPage: d.Page, Started: d.Started.UTC().Format(time.DateOnly),
		Name: d.Repository, Team: d.Team, Offered: d.Summary.Offered, Score: d.Summary.Strength.Score(), Reach: d.Summary.Strength.Reach(),
		Evidence: d.evidence(), Advisories: exposureSpan(d.Summary.Exposure),
	}
	s.urgency, s.Attention = v.attention(d)
	// Neither an old run nor altered evidence says how the repository stands today.
	unknown := v.stale(d) || d.Trust == runs.Broken
	if unknown {
		s.Advisories, s.Score, s.Reach = exposureSpan(Exposure{}), "", ""
	}
	if d.Summary.Stopped { // a score of some of the code would pass for that of all
		s.Score, s.Reach = "", ""
	}
	for _, verdict := range d.Verdicts {
		if unknown {
			verdict = "unknown"
		}
		s.Goals = append(s.Goals, Span{Text: string(verdict), Tone: verdictTone(verdict)})
	}
	return s
}

// noteRegression ranks a repository by the goals that its latest run lost, among those that are as pressing otherwise.
func (e Estate) noteRegression(h history, s *Standing) {
	const regressed = 3 // as pressing as unknown advisories
	var lost []string
	for _, r := range (Estate{histories: []history{h}}).Regressions() {
		if r.Run.Page == h.latest().Page && !e.stale(r.Run) {
			lost = append(lost, r.Goal)
		}
	}
	if len(lost) > 0 {
		s.urgency, s.Attention = max(s.urgency, regressed), line(Span{Text: "regressed", Tone: Bad}, " No longer met: ", strings.Join(lost, ", "), ". ", s.Attention)
	}
	s.urgency = s.urgency*(len(goals)+1) + len(lost)
}

func (v View) stale(d Digest) bool { return v.Now.Sub(d.Started) > v.StandsFor }

func exposureSpan(e Exposure) Span {
	span := Span{Text: e.qualified(), Tone: Neutral}
	switch {
	case e.Affected > 0:
		span.Tone = Bad
	case !e.Known || e.Partial || e.OldData != "":
		span.Tone = Unknown
	case e.Open == 0:
		span.Tone = Good
	}
	return span
}

// attention gives the most pressing thing about a repository, and a rank for it. That its run was stopped is said in any case.
func (v View) attention(d Digest) (int, Line) {
	const incomplete = 5
	rank, said := v.mostPressing(d)
	if d.Summary.Stopped && d.Summary.Status == runs.Finished {
		return max(rank, incomplete), line(Span{Text: "stopped", Tone: Unknown}, " The latest run was stopped at its deadline, so its figures are partial. ", said)
	}
	return rank, said
}

func (v View) mostPressing(d Digest) (int, Line) {
	label := func(text string, tone Tone) Span { return Span{Text: text, Tone: tone} }
	switch s := d.Summary; {
	case d.Trust == runs.Broken:
		return 8, line(label("evidence broken", Bad), " The latest run is not what was signed.")
	case v.stale(d):
		return 4, line(label("unknown", Unknown), " No run since ", d.Started.UTC().Format(time.DateOnly), ".")
	case s.Exposure.Affected > 0:
		return 7, line(label("affected", Bad), " The code uses symbols named in ", Count(s.Exposure.Affected, "advisory"), ".")
	case d.Problem != "":
		return 6, line(label("failed", Bad), " ", d.Problem)
	case s.Status != runs.Finished:
		return 5, line(label("incomplete", Unknown), " The latest run did not finish.")
	case !s.Exposure.Known:
		return 3, line(label("unknown", Unknown), " Its advisories could not be looked up.")
	case s.Exposure.Partial:
		return 3, line(label("partial", Unknown), " Some of its dependencies were not read or not looked up.")
	case s.Changes > 0:
		return 3, line(label("changed", Unknown), " New commits made ", Count(s.Changes, "change"), " of behaviour.")
	case s.Defects > 0:
		return 2, line(label("defect", Bad), " Generated inputs showed ", Count(s.Defects, "possible defect"), ".")
	case s.Exposure.OldData != "":
		return 1, line(label("old data", Unknown), " Its advisories were looked up in data of ", s.Exposure.OldData, ".")
	case s.Gaps > 0:
		return 1, line(label("partial", Unknown), " The run left out ", Count(s.Gaps, "part"), " of it.")
	}
	return 0, nil
}
