package simulation

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A decision is on one package's advisory in one repository.
type decision struct {
	report.Decision
	night int // it was made before that night's batch
}

// decide has someone accept an advisory for some days, which replaces any earlier decision on it.
func (w *world) decide(r *repository) {
	p := w.random.IntN(packages)
	r.decisions[p] = &decision{night: w.night, Decision: report.Decision{
		Advisory: strings.ToLower(advisoryOf(p).ID), Repositories: []string{r.name}, Status: runs.RiskAccepted, Reason: w.newName(), By: "security",
		Until: w.dusk().Truncate(day).AddDate(0, 0, w.random.IntN(12)),
	}}
	w.note("a decision", r.name, p, r.decisions[p].Until)
}

func (w *world) decisions() (all []report.Decision) {
	for _, r := range w.repositories {
		for _, d := range r.decisions {
			if d != nil {
				all = append(all, d.Decision)
			}
		}
	}
	return all
}

// ruling is the oracle's: the status of the decision that holds on a package's advisory now, if one does.
func (w *world) ruling(r *repository, p int) string {
	d := r.decisions[p]
	if d == nil {
		return ""
	} else if !w.now().Before(d.Until.Add(day)) {
		w.happened["a lapsed decision"]++
		return ""
	}
	made := firstNight.AddDate(0, 0, d.night)
	nights := slices.DeleteFunc(slices.Clone(r.history), func(o *outcome) bool { return !o.counts() || o.fate == dropped || !o.sees(p) || !o.flagged(p) })
	for len(nights) > 1 && nights[1].at.Before(made) {
		nights = nights[1:]
	}
	if !nights[0].reached(p) && slices.ContainsFunc(nights, func(o *outcome) bool { return o.reached(p) }) {
		w.happened["a decision that evidence ended"]++
		return ""
	}
	w.happened["a decision that held"]++
	return d.Status
}

func (w *world) withRulings(r *repository, exposures []report.Interval) []report.Interval {
	for i, x := range exposures {
		for p := range packages {
			if x.Reason == "" && x.Subject == advisoryOf(p).ID {
				exposures[i].Decision = w.ruling(r, p)
			}
		}
	}
	return exposures
}
