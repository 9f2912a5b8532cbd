package fleet

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A State says whether a run stands for a repository, or why none does.
type State string

// The states. In all but the first and the last, the repository is unknown.
const (
	Current    State = "current"
	Stale      State = "stale"      // its last run is too old
	NotRun     State = "not run"    // the latest batch left it no run that counts
	Unfinished State = "unfinished" // its latest run was never signed
	Unverified State = "unverified" // its latest run does not verify, or is gone
	Retired    State = "retired"
)

// A member is one repository, under all its names.
type member struct {
	name, team string
	formerly   []string
	languages  []string
	runs       []*sighting // oldest first
	listings   map[*plan]listing
	phases     []phase // oldest first
	now        phase
	ledger
}

// A listing is a member's part in one batch.
type listing struct {
	entry runs.Entry
	run   *sighting // nil if there is none
}

// A sighting is a run, and what the model makes of it.
type sighting struct {
	*Digest
	member   *member
	plan     *plan     // nil for a run by hand, or if the batch's record is lost
	at       time.Time // its place in history
	misdated bool
	aside    bool // it is not of the fleet's ref
}

func newSighting(d *Digest, p *plan, now time.Time) *sighting {
	r := &sighting{Digest: d, plan: p, at: earlier(d.Started, now), misdated: d.Started.After(now.Add(clockSkew))}
	if p != nil && p.readable() {
		if r.misdated = r.misdated || p.misdated || !p.covers(d.Started); r.misdated || r.at.Before(p.at) {
			r.at = p.at
		}
	}
	return r
}

// counts reports whether the run's facts are part of its repository's history.
func (r *sighting) counts() bool { return r.Verifies() && !r.misdated && !r.aside }

// A phase is a member's state from one time until the next phase.
type phase struct {
	from    time.Time
	state   State
	run     *sighting // the one that began it, if any
	why     string    // for a state without a run
	open    int       // advisories that were open by the last that was known
	fetched time.Time // when a run last looked at the repository, for the state Current
}

// standing returns the run that stands for the repository, or nil if it is unknown.
func (p phase) standing() *Digest {
	if p.state != Current {
		return nil
	}
	return p.run.Digest
}

// at returns the member's phase at a time. It has no state before the member joined.
func (m *member) at(t time.Time, standsFor time.Duration) phase {
	i := sort.Search(len(m.phases), func(i int) bool { return m.phases[i].from.After(t) })
	if i == 0 {
		return phase{}
	}
	p := m.phases[i-1]
	if p.state == Current && t.Sub(p.fetched) > standsFor {
		p.state = Stale
	}
	return p
}

// A follower goes through one member's batches and runs in the order of time.
type follower struct {
	*member
	View
	planned bool   // a batch has listed it
	series  string // of the last batch that did
}

func (m *member) follow(plans []*plan, view View) {
	slices.SortStableFunc(m.runs, func(a, b *sighting) int { return a.at.Compare(b.at) })
	m.setAside()
	f, next := follower{member: m, View: view}, 0
	for _, p := range plans {
		for ; next < len(m.runs) && m.runs[next].at.Before(p.at); next++ {
			f.takeRun(m.runs[next])
		}
		if p.readable() && p.placed() {
			f.takePlan(p)
		}
	}
	for _, r := range m.runs[next:] {
		f.takeRun(r)
	}
	if len(m.phases) == 0 {
		f.enter(phase{from: view.Now, state: NotRun, why: "It has no run with a date that can be believed."})
	}
	// Only a retirement that lasts closes anything, so leaving the fleet for a night restarts no clock.
	if m.now = m.at(view.Now, view.StandsFor); m.now.state == Retired {
		m.closeAll(m.now.from)
	}
}

func (f *follower) enter(p phase) {
	p.open = len(f.openExposures())
	f.phases = append(f.phases, p)
}

func (f *follower) inFleet() bool {
	return len(f.phases) > 0 && f.phases[len(f.phases)-1].state != Retired
}

func (f *follower) takeRun(r *sighting) {
	if r.Batch == "" && r.plan == nil && f.planned && !f.inFleet() {
		r.aside = true // a run by hand does not bring a retired repository back
	}
	switch {
	case r.misdated || r.aside:
	case r.Verifies() && r.Unfetched:
		f.takeRecheck(r)
	case r.Verifies():
		f.observe(r)
		f.enter(phase{from: r.at, state: Current, run: r, fetched: r.Started})
		if f.planned = f.planned || r.Batch != ""; r.Batch != "" || r.Team != "" {
			f.team = r.Team
		}
		if r.Ecosystem != "" {
			f.languages = slices.Compact(slices.Sorted(slices.Values(append(runs.SplitEcosystems(r.Ecosystem),
				r.Languages...))))
		}
	case r.Summary.Status == runs.Incomplete:
		f.enter(phase{from: r.at, state: Unfinished, run: r})
	default:
		f.enter(phase{from: r.at, state: Unverified, run: r})
	}
}

// takeRecheck takes the advisories of a night that did not look at the repository. That cannot make an unknown
// repository known, or keep one from going stale.
func (f *follower) takeRecheck(r *sighting) {
	if f.inventoried == nil || f.inventoried.Folder != r.Source {
		f.enter(phase{from: r.at, state: NotRun, why: "Its advisories were looked up for other packages than those of its latest run."})
		return
	}
	f.observeAdvisories(r)
	p := f.phases[len(f.phases)-1] // that of the inventory, or a later one
	if p.from = r.at; p.state == Retired {
		p.state, p.why = NotRun, "Only its advisories were looked up since it came back to the fleet."
	} else if p.state == Current && p.run.finished() {
		p.run = r
		f.confirmWith(r)
	}
	f.enter(p)
}

// confirmWith has a night that stands in for the last one confirm all that this one had seen, beside the advisories.
func (f *follower) confirmWith(r *sighting) {
	before := f.phases[len(f.phases)-1].run
	for _, i := range f.intervals()[len(f.exposures):] {
		if i.seen == before {
			i.seen = r
		}
	}
}

func (f *follower) takePlan(p *plan) {
	listed, isListed := f.listings[p]
	if !isListed {
		f.takeAbsence(p)
		return
	}
	f.planned, f.series = true, p.record.Series
	f.team = cmp.Or(listed.entry.Team, f.team)
	notRun := func(why string) { f.enter(phase{from: p.at, state: NotRun, why: why}) }
	switch entry, batch := listed.entry, "The batch of "+words.Date(p.record.Started); {
	case p.misdated || listed.run != nil && listed.run.misdated:
		notRun("Its latest run was passed over, because the clock was wrong.")
	case listed.run != nil: // it speaks for itself
	case entry.Run != "":
		f.enter(phase{from: p.at, state: Unverified, why: batch + " recorded the run " + entry.Run + ", which is gone."})
	case entry.Status != runs.NotStarted || p.record.Status != runs.Running:
		notRun(batch + " left it no run: " + strings.TrimSuffix(cmp.Or(words.FirstLine(entry.Error), "it gives no cause"),
			".") + ".")
	case !f.inFleet():
		notRun(batch + " has not got to it.")
	}
}

// takeAbsence decides what it means that a batch does not list the member.
func (f *follower) takeAbsence(p *plan) {
	if !f.inFleet() {
		return
	}
	ours := f.planned && (f.series == "" || f.series == p.record.Series)
	// Without a series, the batch may be another fleet's that shares the folder.
	// The member's own would not leave it this long.
	lapsed := f.series == "" && p.at.Sub(f.phases[len(f.phases)-1].from) > f.StandsFor
	switch {
	case p.undiscovered() && ours:
		f.enter(phase{from: p.at, state: NotRun, why: "Discovery failed in the batch of " + words.Date(p.record.Started) +
			", so it got no run."})
	case !p.undiscovered() && (ours && p.record.Series != "" || lapsed):
		f.enter(phase{from: p.at, state: Retired})
	}
}

// setAside marks the runs by hand that are not of the fleet's ref, which is the one that batches run.
func (m *member) setAside() {
	verified := slices.DeleteFunc(slices.Clone(m.runs), func(r *sighting) bool { return !r.Verifies() })
	first := slices.IndexFunc(verified, func(r *sighting) bool { return r.Batch != "" })
	if first < 0 {
		best := 0
		for _, r := range verified {
			best = max(best, r.likeADefaultBranch())
		}
		for _, r := range verified {
			r.aside = r.likeADefaultBranch() < best
			for p := range m.listings { // it has a fleet's ref, and no run tells which
				r.aside = r.aside || !p.at.After(r.at) || r.likeADefaultBranch() < isDefaultBranch
			}
		}
		return
	}
	fleets := verified[first]
	for _, r := range verified {
		if r.Batch != "" {
			fleets = r
		}
		if r.Branch != "" {
			r.aside = r.Scope != fleets.Scope || r.Branch != fleets.Branch
		} else { // a commit that was named by its id, or a run of the first release
			r.aside = r.Head != fleets.Head && (r.Ref != "" || r.at.After(verified[first].at))
		}
	}
}

const isDefaultBranch = 2

// likeADefaultBranch ranks the runs of a repository that no batch has run, of which only the best count.
func (d Digest) likeADefaultBranch() int {
	switch {
	case d.Branch == "main" || d.Branch == "master" || d.Branch == "" && d.Ref == "":
		return isDefaultBranch
	case d.Ref == "":
		return 1
	}
	return 0
}

// lastKnown returns the latest run that counts and has some quality, or nil.
func (m *member) lastKnown(has func(*sighting) bool) *sighting {
	for _, r := range slices.Backward(m.runs) {
		if r.counts() && has(r) {
			return r
		}
	}
	return nil
}

func (r *sighting) finished() bool { return r.Summary.Status == runs.Finished }
