package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Notice is one thing that a team should know now.
type Notice struct {
	Repository string `json:"repository"`
	Team       string `json:"team,omitempty"`
	Kind       string `json:"kind"` // access, advisory, finding, regression or run
	ID         string `json:"id,omitempty"`
	Severity   string `json:"severity,omitempty"`
	Text       string `json:"text"`
	Page       string `json:"page,omitempty"` // in the site
	// Keys name the facts that make it worth telling. It is news to a reader who has not been told one of them.
	Keys []string `json:"-"`
}

// Notices lists all that needs attention, with lost checks of access and the most urgent advisories first.
func (e Estate) Notices() []Notice {
	var exposures []*exposure
	var access, advisories, others []Notice
	for _, m := range e.active() {
		exposures = append(exposures, m.pressingExposures()...)
		page := e.Address("repositories", m.name)
		if r := m.lostAccess(e.Now); r != nil {
			access = append(access, Notice{
				Repository: m.name, Team: m.team, Kind: "access", Text: words.Clipped(r.lostAccessLine().String()), Page: r.Page,
				Keys: []string{shortHash(r.Repository, r.Commit, "access")},
			})
		}
		for _, f := range m.pressingFindings() {
			others = append(others, f.notice("finding", f.ID(), f.ID(), line(f.title(), f.comeback()).String(), page+"#findings"))
		}
		for _, g := range stillOpen(m.regressions) {
			id := goals.ID(g.goal)
			others = append(others, g.notice("regression", id, id, fmt.Sprintf("The goal %q is no longer met.", goals.All[g.goal].Title), page+"#regressions"))
		}
		var state concerns
		m.stateConcerns(&state)
		for _, c := range state {
			others = append(others, Notice{
				Repository: m.name, Team: m.team, Kind: "run", Text: c.said[0].Text + ":" + c.said[1:].String(), Page: page, Keys: []string{shortHash(m.name, c.said[0].Text)},
			})
		}
	}
	slices.SortStableFunc(exposures, byUrgency)
	for _, x := range exposures {
		n := x.notice("advisory", x.ID, x.firstID, e.sentence(x), e.Address("advisories", x.ID))
		n.Severity = string(x.severity())
		for fact, holds := range map[string]bool{
			"reached": x.reached(), "proved": x.proved(), "malicious": x.Malicious, "exploited": x.threat.exploited, "overdue": x.overdueAt(e.Now), "critical": x.Severity == runs.Critical,
		} {
			if holds {
				n.Keys = append(n.Keys, shortHash(n.Keys[0], fact))
			}
		}
		advisories = append(advisories, n)
	}
	return slices.Concat(access, advisories, others)
}

// notice has a key that outlasts a rename, since it goes by the run that opened the interval.
func (i *interval) notice(kind, id, lastingID, text, page string) Notice {
	m := i.opened.member
	return Notice{Repository: m.name, Team: m.team, Kind: kind, ID: id, Text: words.Clipped(text), Page: page, Keys: []string{i.key(lastingID)}}
}

func (i *interval) key(id string) string { return shortHash(i.opened.Repository, i.opened.Folder, id) }

// sentence tells an exposure where there is no table.
func (v View) sentence(x *exposure) string {
	_, why := x.urgency()
	var reasons []string
	for _, span := range line(why, v.dueCell(x)) {
		if span.Tone != "" {
			reasons = append(reasons, span.Text)
		}
	}
	if x.ruling != nil && !x.decided {
		reasons = append(reasons, "back, since "+strings.Replace(x.ruling.why, "it lapsed", "its decision lapsed", 1))
	}
	return fmt.Sprintf("%s in %s %s (%s): %s", x.ID, x.Package, x.Version, strings.Join(reasons, "; "), cmp.Or(x.Summary, "no summary"))
}

// A Standpoint is how one repository stands to one advisory.
type Standpoint struct {
	OpenAdvisory
	Repository, Team string
	// State is open, cleared or fixed, or the status of a decision that holds.
	State                   string
	Key                     string // the same for as long as the exposure lasts
	Sentence                string
	Opened, Seen, Due, Shut time.Time
	Reason                  string // of the decision, or why it was closed
	Decision                *Decision
	Exploited, Production   bool
	Chance                  *float64 // by EPSS, if it has a score
	LastKnown               bool     // no run that stands has confirmed it
	Packages                []OpenAdvisory
}

// Standpoints has one for each repository and advisory, by its latest exposure. The most urgent of the open ones are first.
// One that ended otherwise than by an upgrade or a removal, as when its record was withdrawn, counts as cleared.
func (e Estate) Standpoints() (all []Standpoint) {
	var exposures []*exposure
	for _, m := range e.active() {
		exposures = append(exposures, m.latestExposures()...)
	}
	pressing := func(x *exposure) int { return map[bool]int{false: 1}[x.isOpen() && !x.cleared && !x.decided] }
	slices.SortStableFunc(exposures, func(a, b *exposure) int { return cmp.Or(pressing(a)-pressing(b), byUrgency(a, b)) })
	for _, x := range exposures {
		m := x.opened.member
		s := Standpoint{
			OpenAdvisory: x.OpenAdvisory, Repository: m.name, Team: m.team, State: "open", Key: x.key(x.firstID), Sentence: e.sentence(x), Packages: x.found,
			Opened: x.opened.Started, Seen: x.seen.Started, Shut: x.closed, Reason: string(x.reason),
			Exploited: x.threat.exploited, Production: x.inProduction(), LastKnown: x.isOpen() && !m.confirms(&x.interval),
		}
		if s.Severity = x.severity(); x.threat.scored {
			s.Chance = &x.threat.chance
		}
		switch {
		case x.reason == Upgraded || x.reason == Removed:
			s.State = "fixed"
		case !x.isOpen() || x.cleared:
			s.State = "cleared"
		case x.decided:
			s.State, s.Reason, s.Decision = x.ruling.Status, x.ruling.Reason, x.ruling.Decision
		default:
			s.Due = x.due
		}
		all = append(all, s)
	}
	return all
}

// A Flaw is an open finding of one repository, with the decision on it if one holds.
type Flaw struct {
	Finding
	Decision *Decision
}

// Flaws lists the open findings of an estate of one.
func (e Estate) Flaws() (all []Flaw) {
	for _, f := range stillOpen(e.members[0].findings) {
		flaw := Flaw{Finding: f.Finding}
		if f.decided {
			flaw.Decision = f.ruling.Decision
		}
		all = append(all, flaw)
	}
	return all
}
