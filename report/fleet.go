package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// A run stands for its repository this long. After that the repository is unknown.
const standsFor = 3 * 24 * time.Hour

// A Digest is what the fleet page needs of one run.
type Digest struct {
	Page                   string // where the caller shows the run
	Repository, Team, Head string
	Started                time.Time
	Problem                string // why it failed or is damaged
	Summary                Summary
	Trust                  runs.Trust
	Advisories             []string // each as its id and package
	Verdicts               []runs.Verdict
}

// DigestOf reduces a run to its digest.
func DigestOf(run *runs.Run, verification runs.Verification, page string) Digest {
	r := run.Record
	d := Digest{
		Page: page, Repository: cmp.Or(r.Repository, "unnamed"), Team: r.Team, Head: ShortCommit(r.Head), Started: r.Started,
		Problem: r.Error, Summary: Summarize(run), Trust: verification.Trust,
	}
	if len(run.Damage) > 0 {
		d.Problem = run.Damage[0].File + ": " + run.Damage[0].Detail
	}
	if run.Lookup != nil {
		for _, advisory := range run.Lookup.Advisories {
			d.Advisories = append(d.Advisories, advisory.ID+" in "+advisory.Package)
		}
	}
	for _, goal := range Assess(run, verification).Goals {
		d.Verdicts = append(d.Verdicts, goal.Verdict)
	}
	return d
}

// Fleet is every repository, those that most need attention first.
type Fleet struct {
	Headline     string     `json:"headline"`
	Goals        []string   `json:"goals"`
	Repositories []Standing `json:"repositories"`
}

// A Standing is a repository as its latest run shows it.
type Standing struct {
	Name       string    `json:"name"`
	Team       string    `json:"team"`
	Attention  Line      `json:"attention"`
	Advisories Span      `json:"advisories"`
	Score      string    `json:"score"`
	Reach      string    `json:"reach"`
	Offered    int       `json:"offered"`
	Evidence   Span      `json:"evidence"`
	Goals      []Span    `json:"goals"`
	Runs       []RunLink `json:"runs"` // the latest first
	urgency    int
}

// A RunLink is one run in a repository's history.
type RunLink struct {
	Page    string `json:"page"`
	Started string `json:"started"`
	Head    string `json:"head"`
	Summary string `json:"summary"`
}

// FleetOf ranks the repositories as of now.
func FleetOf(digests []Digest, now time.Time) Fleet {
	digests = slices.Clone(digests)
	slices.SortFunc(digests, func(a, b Digest) int {
		return cmp.Or(strings.Compare(a.Repository, b.Repository), b.Started.Compare(a.Started), strings.Compare(a.Page, b.Page))
	})
	var fleet Fleet
	for _, goal := range goals {
		fleet.Goals = append(fleet.Goals, goal.title)
	}
	for i, d := range digests {
		if i == 0 || digests[i-1].Repository != d.Repository {
			fleet.Repositories = append(fleet.Repositories, standingOf(d, now))
		}
		standing := &fleet.Repositories[len(fleet.Repositories)-1]
		standing.Runs = append(standing.Runs, RunLink{d.Page, moment(d.Started), d.Head, string(d.Summary.Status) + ": " + d.Summary.String()})
	}
	slices.SortStableFunc(fleet.Repositories, func(a, b Standing) int { return b.urgency - a.urgency })
	fleet.Headline = Count(len(fleet.Repositories), "repository") + " and " + Count(len(digests), "run") + ", as of " + moment(now) + "."
	return fleet
}

func standingOf(d Digest, now time.Time) Standing {
	s := Standing{
		Name: d.Repository, Team: d.Team, Offered: d.Summary.Offered, Score: d.Summary.Strength.Score(), Reach: d.Summary.Strength.Reach(),
		Evidence: Span{Text: string(d.Trust), Tone: trustTone(d.Trust)}, Advisories: exposureSpan(d.Summary.Exposure),
	}
	stale := now.Sub(d.Started) > standsFor
	s.urgency, s.Attention = attention(d, stale)
	// Neither an old run nor altered evidence says how the repository stands today.
	unknown := stale || d.Trust == runs.Broken
	if unknown {
		s.Advisories, s.Score, s.Reach = exposureSpan(Exposure{}), "", ""
	}
	for _, verdict := range d.Verdicts {
		if unknown {
			verdict = "unknown"
		}
		s.Goals = append(s.Goals, Span{Text: string(verdict), Tone: verdictTone(verdict)})
	}
	return s
}

func exposureSpan(e Exposure) Span {
	span := Span{Text: e.String(), Tone: Neutral}
	switch {
	case e.Affected > 0:
		span.Tone = Bad
	case !e.Known || e.Partial:
		span.Tone = Unknown
	case e.Open == 0:
		span.Tone = Good
	}
	return span
}

// attention gives the most pressing thing about a repository, and a rank for it.
func attention(d Digest, stale bool) (int, Line) {
	label := func(text string, tone Tone) Span { return Span{Text: text, Tone: tone} }
	switch s := d.Summary; {
	case d.Trust == runs.Broken:
		return 8, line(label("evidence broken", Bad), " The latest run is not what was signed.")
	case stale:
		return 4, line(label("unknown", Unknown), " No run in the last 3 days.")
	case s.Exposure.Affected > 0:
		return 7, line(label("affected", Bad), " The code uses symbols named in ", Count(s.Exposure.Affected, "advisory"), ".")
	case d.Problem != "":
		return 6, line(label("failed", Bad), " ", d.Problem)
	case s.Status != runs.Finished:
		return 5, line(label("incomplete", Unknown), " The latest run did not finish.")
	case !s.Exposure.Known || s.Exposure.Partial:
		return 3, line(label("unknown", Unknown), " Not all of its advisories could be looked up.")
	case s.Defects > 0:
		return 2, line(label("defect", Bad), " Generated inputs showed ", Count(s.Defects, "possible defect"), ".")
	case s.Gaps > 0:
		return 1, line(label("partial", Unknown), " The run left out ", Count(s.Gaps, "part"), " of it.")
	}
	return 0, nil
}
