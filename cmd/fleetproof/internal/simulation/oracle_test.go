package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report"
)

// The oracle reads no record. It goes by what the world did.

func (o *outcome) verifies() bool {
	return o.dir != "" && o.fate != killed && o.fate != stranger && !o.spoilt && (o.carries == nil || !o.carries.spoilt)
}

func (o *outcome) counts() bool { return o.verifies() && !o.misdated }

func (r *repository) last() *outcome { return r.history[len(r.history)-1] }

func (r *repository) state(now time.Time) report.State {
	switch o := r.last(); {
	case o.fate == dropped:
		return report.Retired
	case o.misdated || o.fate == leftOut:
		return report.NotRun
	case o.fate == killed:
		return report.Unfinished
	case !o.verifies():
		return report.Unverified
	case now.Sub(o.at) > 3*day:
		return report.Stale
	}
	return report.Current
}

// trace follows one thing through the nights that count. judge says whether a night shows it, or else why the night ends it, if it does.
func (r *repository) trace(subject string, judge func(o, lastSeen *outcome) (bool, report.Reason)) (all []report.Interval) {
	var lastSeen *outcome
	for _, o := range r.history {
		if !o.counts() {
			continue
		}
		shown, reason := judge(o, lastSeen)
		if shown && lastSeen == nil {
			all = append(all, report.Interval{Subject: subject, Opened: o.at})
		}
		if shown {
			all[len(all)-1].Seen, lastSeen = o.at, o
		} else if lastSeen != nil && reason != "" {
			all[len(all)-1].Closed, all[len(all)-1].Reason, lastSeen = o.at, reason, nil
		}
	}
	if lastSeen != nil && r.last().fate == dropped {
		all[len(all)-1].Closed, all[len(all)-1].Reason = r.last().at, report.LeftTheFleet
	}
	return all
}

// blinder is true of a night that read less than the one that last saw something, and so cannot say that it is gone.
func (o *outcome) blinder(lastSeen *outcome) bool {
	return o.fate == failed || lastSeen != nil && o.fate == partial && lastSeen.fate != partial
}

func (r *repository) exposures() (all []report.Interval) {
	for p := range packages {
		all = append(all, r.trace(advisoryOf(p).ID, func(o, lastSeen *outcome) (bool, report.Reason) {
			switch {
			case o.sees(p) && o.exposed(p):
				return true, ""
			case !o.sees(p) || o.blinder(lastSeen):
				return false, ""
			case o.flagged(p):
				return false, report.Cleared
			}
			return false, map[string]report.Reason{absent: report.Removed, fixed: report.Upgraded, flawed: report.Withdrawn}[o.version[p]]
		})...)
	}
	return all
}

func (r *repository) regressions() []report.Interval {
	var before *outcome
	return r.trace("G11", func(o, lastSeen *outcome) (bool, report.Reason) {
		if o.fate == failed {
			return false, ""
		}
		// A suite that never could run has not got worse on the night on which that is first noticed.
		fell := before != nil && before.strong() && (before.measured || !o.unknown())
		before = o
		return !o.strong() && (fell || lastSeen != nil), report.Repaired
	})
}

func (o *outcome) unknown() bool { return o.measured && o.suiteBroken }

func (o *outcome) strong() bool { return !o.weak && !o.unknown() }

// catch is what the fleet page may say of the repository's own tests.
func (r *repository) catch(now time.Time) string {
	switch o := r.last(); {
	case r.state(now) != report.Current || o.fate == failed || !o.measured:
		return ""
	case o.unknown():
		return "unknown"
	case o.weak:
		return "0%"
	}
	return "100%"
}

func (r *repository) findings() []report.Interval {
	return r.trace("defect app Parse", func(o, lastSeen *outcome) (bool, report.Reason) {
		if o.fate != failed && o.defective {
			return true, ""
		} else if o.blinder(lastSeen) {
			return false, ""
		}
		return false, report.NotFound
	})
}

// flatteries lists where a member looks better than the truth. It uses none of the rules above.
func (r *repository) flatteries(m report.Member) (found []string) {
	for p := range packages {
		open := false
		for _, x := range m.Exposures {
			if x.Subject != advisoryOf(p).ID {
				continue
			}
			open = open || x.Reason == ""
			night := slices.IndexFunc(r.history, func(o *outcome) bool { return o.at.Equal(x.Closed) })
			if x.Reason != "" && x.Reason != report.LeftTheFleet && (night < 0 || r.history[night].exposed(p)) {
				found = append(found, fmt.Sprintf("%s was closed on %s, while it was there", x.Subject, x.Closed))
			}
		}
		if m.AllLookedUp && r.last().exposed(p) && !open {
			found = append(found, "it is shown to be free of "+advisoryOf(p).ID)
		}
	}
	if m.State == report.Retired && r.listed {
		found = append(found, "it is shown as retired")
	}
	return found
}
