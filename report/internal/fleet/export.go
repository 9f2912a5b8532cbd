package fleet

import (
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/runs"
)

// A Member is what the model says of one repository.
type Member struct {
	Name     string   `json:"name"`
	Formerly []string `json:"formerly,omitempty"`
	Team     string   `json:"team,omitempty"`
	State    State    `json:"state"`
	// Run is the page of the latest run that counts. It stands for the repository only in the state Current.
	Run string `json:"run,omitempty"`
	// AllLookedUp means that a run stands, and that it looked every dependency up.
	AllLookedUp bool       `json:"all_looked_up"`
	Exposures   []Interval `json:"exposures"`
	Regressions []Interval `json:"regressions"`
	Findings    []Interval `json:"findings"`
}

// An Interval is how long an advisory, a regression or a finding was open. It has a Reason once it is closed.
type Interval struct {
	Subject string    `json:"subject"`
	Opened  time.Time `json:"opened"`
	Seen    time.Time `json:"last_seen"`
	Closed  time.Time `json:"closed,omitzero"`
	Reason  Reason    `json:"reason,omitempty"`
	// Decision is the status of one that keeps an open interval out of attention.
	Decision string `json:"decision,omitempty"`
}

func (i *interval) about(subject string) Interval {
	about := Interval{Subject: subject, Opened: i.opened.Started.UTC(), Seen: i.seen.Started.UTC(), Closed: i.closed.UTC(), Reason: i.reason}
	if i.isOpen() && i.decided {
		about.Decision = i.ruling.Status
	}
	return about
}

// Members lists every repository by name, with the retired ones.
func (e Estate) Members() []Member {
	all := []Member{}
	for _, m := range e.members {
		one := Member{
			Name: m.name, Formerly: m.formerly, Team: m.team, State: m.now.state, AllLookedUp: m.now.state == Current &&
				m.now.run.lookedUpAll(),
			Exposures: []Interval{}, Regressions: []Interval{}, Findings: []Interval{},
		}
		if last := m.lastKnown(func(*sighting) bool { return true }); last != nil {
			one.Run = last.Page
		}
		for _, x := range m.exposures {
			if !x.cleared {
				one.Exposures = append(one.Exposures, x.about(x.ID))
			}
		}
		for _, g := range m.regressions {
			one.Regressions = append(one.Regressions, g.about(goals.ID(g.goal)))
		}
		for _, f := range m.findings {
			one.Findings = append(one.Findings,
				f.about(strings.Join(strings.Fields(f.Class+" "+f.Package+" "+f.Subject), " ")))
		}
		all = append(all, one)
	}
	return all
}

// A Regression is a goal that one finished run met and the repository's next did not.
type Regression struct {
	Goal, Title string
	Verdict     runs.Verdict
	Run         Digest // with the repository's name of today
	// Closed and Reason are set once the regression is over.
	Closed time.Time
	Reason Reason
}

// Regressions lists them newest first.
func (e Estate) Regressions() []Regression {
	var all []Regression
	for _, m := range e.members {
		for _, g := range m.regressions {
			all = append(all, Regression{goals.ID(g.goal), goals.All[g.goal].Title, g.opened.Verdicts[g.goal],
				g.opened.named(), g.closed, g.reason})
		}
	}
	slices.SortStableFunc(all, func(a, b Regression) int { return b.Run.Started.Compare(a.Run.Started) })
	return all
}

func (r *sighting) named() Digest {
	d := *r.Digest
	d.Repository = r.member.name
	return d
}

// Baseline returns what a gate compares a run with: the last finished run of the fleet's ref before it, or nil.
func (e Estate) Baseline(run Digest) *Digest {
	for _, m := range e.members {
		if m.name == run.Repository {
			if last := m.lastKnown(func(r *sighting) bool {
				return r.finished() && r.Started.Before(run.Started)
			}); last != nil {
				return last.Digest
			}
		}
	}
	return nil
}
