package fleet

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/runs"
)

// A Reason says why an interval was closed.
type Reason string

// The reasons.
const (
	Upgraded     Reason = "upgraded"          // the package is at another version
	Removed      Reason = "removed"           // it is no longer a dependency
	Withdrawn    Reason = "no longer listed"  // the same version is no longer among the advisory's
	Cleared      Reason = "cleared"           // the code no longer reaches the flaw
	Repaired     Reason = "repaired"          // the goal is met again
	Inapplicable Reason = "no longer applies" // the goal has nothing to judge
	NotFound     Reason = "no longer found"   // by a run that looked in the same places
	LeftTheFleet Reason = "repository retired"
)

// An interval lasts from the first run that saw something until one that would have seen it and did not.
// A night that failed, was lost or does not verify therefore changes none.
type interval struct {
	opened, seen *sighting
	closer       *sighting // nil while it is open, and after a retirement
	closed       time.Time
	reason       Reason
	evidence     []evidence // oldest first
	ruling       *ruling    // of a decision on it, which may have ended
	decided      bool       // that holds now
}

func (i *interval) isOpen() bool { return i.reason == "" }

func (i *interval) close(r *sighting, reason Reason) {
	i.closer, i.closed, i.reason = r, r.Started, reason
}

// An exposure is one advisory in one repository, however many of its packages have it.
// While the advisory is cleared, an exposure of its own records that.
type exposure struct {
	interval
	OpenAdvisory // as it was last seen, in the package where it is worst
	cleared      bool
	left         *OpenAdvisory // the new version and its proof, if a run compared the two
	found        []OpenAdvisory
	firstID      string // ID may become that of an alias
	threat       threat
	points       int // of its urgency
	due          time.Time
}

func (x *exposure) reached() bool { return x.Status == runs.VEXAffected }

func (x *exposure) proved() bool { return x.Proof == runs.Proved }

type regression struct {
	interval
	goal int
}

type finding struct {
	interval
	Finding
}

// A ledger holds one member's intervals, oldest first.
type ledger struct {
	exposures   []*exposure
	regressions []*regression
	findings    []*finding
	judged      *sighting // the last finished run
	inventoried *sighting // the last run that listed its packages
	claims      []*decided
	pressing    []*exposure // set once the exposures are weighed
}

func (l *ledger) observe(r *sighting) {
	if len(r.Packages) > 0 {
		l.inventoried = r
		l.noteClaims(r)
	}
	l.observeAdvisories(r)
	l.observeFindings(r)
	// A failed run measures next to nothing. The repository shows as failed, and its goals wait for a run that finishes.
	if r.finished() {
		l.observeGoals(r)
		l.judged = r
	}
}

func (l *ledger) intervals() (all []*interval) {
	for _, x := range l.exposures {
		all = append(all, &x.interval)
	}
	for _, g := range l.regressions {
		all = append(all, &g.interval)
	}
	for _, f := range l.findings {
		all = append(all, &f.interval)
	}
	return all
}

func (l *ledger) closeAll(at time.Time) {
	for _, i := range l.intervals() {
		if i.isOpen() {
			i.closed, i.reason = at, LeftTheFleet
		}
	}
}

func stillOpen[T interface{ isOpen() bool }](all []T) (open []T) {
	for _, one := range all {
		if one.isOpen() {
			open = append(open, one)
		}
	}
	return open
}

// openExposures leaves out the cleared ones.
func (l *ledger) openExposures() []*exposure {
	return slices.DeleteFunc(stillOpen(l.exposures), func(x *exposure) bool { return x.cleared })
}

// latestExposures has one for each advisory: that which is open, or else the last.
func (l *ledger) latestExposures() (latest []*exposure) {
	places := map[string]int{}
	for _, x := range l.exposures {
		if i, known := places[x.ID]; !known {
			places[x.ID], latest = len(latest), append(latest, x)
		} else if !latest[i].isOpen() {
			latest[i] = x
		}
	}
	return latest
}

func (l *ledger) observeGoals(r *sighting) {
	for _, g := range stillOpen(l.regressions) {
		switch r.Verdicts[g.goal] {
		case runs.Met:
			g.close(r, Repaired)
		case runs.NotApplicable:
			g.close(r, Inapplicable)
		default:
			g.seen = r
		}
	}
	for goal := range goals.All {
		if l.judged != nil && r.RegressedSince(*l.judged.Digest, goal) {
			l.regressions = append(l.regressions, &regression{interval{opened: r, seen: r}, goal})
		}
	}
}

func (l *ledger) observeFindings(r *sighting) {
	type key struct{ class, name, subject string }
	open := map[key]*finding{}
	for _, f := range stillOpen(l.findings) {
		open[key{f.Class, f.Package, f.Subject}] = f
	}
	tonight := map[key]evidence{}
	for _, found := range r.Findings {
		k := key{found.Class, found.Package, found.Subject}
		tonight[k] = evidence{from: r.at, confidence: max(tonight[k].confidence, found.Confidence), findings: tonight[k].findings + 1}
		if open[k] == nil {
			open[k] = &finding{interval: interval{opened: r}}
			l.findings = append(l.findings, open[k])
		}
		open[k].seen, open[k].Finding = r, found
	}
	for k, f := range open {
		if f.seen == r {
			f.noteEvidence(tonight[k])
		} else if r.finished() && !r.Summary.Stopped && !r.Forgotten && r.Untested.within(f.seen.Untested) {
			f.close(r, NotFound)
		}
	}
}

func (l *ledger) observeAdvisories(r *sighting) {
	type key struct {
		id      string
		cleared bool
	}
	open, seen, byID := stillOpen(l.exposures), map[string]bool{}, map[key]*exposure{}
	for _, x := range open {
		byID[key{x.ID, x.cleared}] = x
	}
	for _, found := range byAdvisory(r.Advisories) {
		worst := slices.MaxFunc(found, func(a, b OpenAdvisory) int { return a.harm() - b.harm() })
		cleared := worst.harm() == harmCleared
		x := byID[key{worst.ID, cleared}]
		for i := 0; x == nil && i < len(open); i++ {
			if other := open[i]; other.cleared == cleared && other.is(worst) && !r.has(other.ID) && other.seen != r {
				x = other
			}
		}
		if x == nil {
			x = &exposure{interval: interval{opened: r}, cleared: cleared, firstID: worst.ID}
			l.exposures = append(l.exposures, x)
		}
		x.see(r, worst, found)
		seen[worst.ID] = true
	}
	for _, x := range open {
		switch {
		case x.seen == r:
		case x.cleared && seen[x.ID]:
			x.close(r, NotFound) // the exposure that has just opened takes its place
		// An advisory's absence tells something only if all that was read when it was last seen has been read again.
		case !r.Summary.Exposure.Known || !r.Unread.within(x.seen.Unread) || r.Summary.Exposure.Partial &&
			len(r.Unread) == 0:
		case seen[x.ID]:
			x.close(r, Cleared)
		default:
			if reason := l.whyGone(x, r); r.Summary.Exposure.OldData == "" || reason == Upgraded || reason == Removed {
				x.close(r, reason)
			}
		}
	}
	for _, left := range r.Left {
		l.noteLeft(r, left)
	}
}

func (x *exposure) see(r *sighting, worst OpenAdvisory, found []OpenAdvisory) {
	// A night that could not look at the code, or made no attempt, does not undo what an earlier one showed.
	if worst.Unanalysed && x.reached() {
		worst.Status = x.Status
	}
	if x.proved() && worst.Version == x.Version {
		worst.Proof = x.Proof
	}
	x.seen, x.OpenAdvisory, x.found = r, worst, found
	x.noteEvidence(evidence{
		from: r.at, reached: x.reached(), proved: x.proved(), malicious: x.Malicious, production: x.inProduction(), severity: x.severity(),
	})
}

func (l *ledger) whyGone(x *exposure, r *sighting) Reason {
	if l.inventoried == nil || l.inventoried != r && l.inventoried.Folder != r.Source {
		return NotFound
	}
	reason := Removed
	for _, a := range x.found {
		if l.inventoried.Packages.has(markOf(a.Package, a.Version)) {
			return Withdrawn
		} else if l.inventoried.Packages.has(markOf(a.Package)) {
			reason = Upgraded
		}
	}
	return reason
}

// noteLeft adds what a comparison with a base says of an upgrade. Its proof may come nights later.
func (l *ledger) noteLeft(r *sighting, left OpenAdvisory) {
	for _, x := range slices.Backward(l.exposures) {
		if x.is(left) {
			if !x.isOpen() && (x.left == nil || x.left.Status != runs.VEXFixed) {
				x.left = &left
			}
			return
		}
	}
	// The base had it, and no run was ever made of the base.
	x := &exposure{interval: interval{opened: r, seen: r}, OpenAdvisory: OpenAdvisory{ID: left.ID, Summary: left.Summary,
		Aliases: left.Aliases, Package: left.Package, Severity: left.Severity, CVSS: left.CVSS}, left: &left}
	x.close(r, cmp.Or(map[bool]Reason{true: Upgraded}[r.Packages.has(markOf(left.Package))], Removed))
	l.exposures = append(l.exposures, x)
}

// is goes by aliases too, since the id that leads a group of records can change as databases grow.
func (x *exposure) is(a OpenAdvisory) bool {
	return x.ID == a.ID || hasWord(a.Aliases, x.ID) || hasWord(x.Aliases, a.ID)
}

func hasWord(text, word string) bool {
	return strings.Contains(text, word) && slices.Contains(strings.Fields(text), word)
}

func byAdvisory(all []OpenAdvisory) (groups [][]OpenAdvisory) {
	places := map[string]int{}
	for _, a := range all {
		if _, known := places[a.ID]; !known {
			places[a.ID], groups = len(groups), append(groups, nil)
		}
		groups[places[a.ID]] = append(groups[places[a.ID]], a)
	}
	return groups
}

// How bad an advisory is for a repository, by our own evidence.
const (
	harmCleared = iota
	harmOpen
	harmProved
	harmReached
	harmMalicious
)

func (a OpenAdvisory) harm() int {
	switch {
	case a.Malicious:
		return harmMalicious
	case a.Status == runs.VEXAffected:
		return harmReached
	case a.Status == runs.VEXNotAffected:
		return harmCleared
	case a.Proof == runs.Proved:
		return harmProved
	}
	return harmOpen
}
