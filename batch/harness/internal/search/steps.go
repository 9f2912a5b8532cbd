package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
)

// A step returns a function's next request, or nil if it has none.
type step func(*functionSearch) *request

// A request is a job, and what to do with its reports once all have arrived.
type request struct {
	search   *functionSearch
	job      driver.Job
	done     func([]driver.Report)
	reports  []driver.Report
	finished int // cases before this one need not be sent again
	deaths   int
}

func takeStep(ctx context.Context, caller Caller, searches []*functionSearch, step step) error {
	var all []*request
	for _, s := range searches {
		if s.isOver() {
			continue
		}
		if r := step(s); r != nil && len(r.job.Cases) > 0 {
			r.search, r.job.Symbol, r.job.Cost, r.job.Routes = s, s.Symbol, s.Cost, s.Routes
			all = append(all, r)
		}
	}
	for pending := all; len(pending) > 0; {
		var jobs []driver.Job
		for _, r := range pending {
			job := r.job.Budgeted()
			job.Cases = job.Cases[r.finished:]
			job.RequiredKills = job.RequiredKills[min(r.finished, len(job.RequiredKills)):]
			jobs = append(jobs, job)
		}
		outcomes, err := caller.Call(ctx, jobs)
		if err != nil {
			return fmt.Errorf("calling functions: %w", err)
		}
		var again []*request
		for i, r := range pending {
			if r.absorb(outcomes[i]) {
				again = append(again, r)
			}
		}
		pending = again
	}
	for _, r := range all {
		r.done(r.reports)
	}
	return nil
}

// absorb takes in an outcome, and reports whether the job must go on in a new
// process. A call that ends its process costs only itself.
func (r *request) absorb(outcome driver.Outcome) bool {
	const restartLimit = 20
	remaining := len(r.job.Cases) - r.finished
	for _, report := range outcome.Reports {
		// Reports come from the sandbox, so their numbers are not trusted.
		if report.Case >= 0 && report.Case < remaining {
			report.Case += r.finished
			r.reports = append(r.reports, report)
		}
	}
	s, death := r.search, outcome.Death
	if r.job.Mode == driver.Explore {
		s.unaffordable += min(max(outcome.Unaffordable, 0), remaining)
	}
	if death == nil || death.Case < 0 || death.Case >= remaining {
		return false
	}
	r.deaths++
	r.finished += death.Case
	s.stalled = s.stalled || death.Ending == driver.Stalled
	if death.Mutant != 0 {
		s.fatal[death.Mutant] = true
		r.job.Mutants = slices.DeleteFunc(slices.Clone(r.job.Mutants), func(id int) bool { return s.fatal[id] })
	} else {
		last := driver.Report{Case: r.finished, Ending: death.Ending, Message: death.Message}
		r.reports = append(r.reports, last)
		r.finished++
		s.noteDeath(*death)
	}
	givenUp := s.obstacle.Reason != "" || r.deaths > restartLimit ||
		r.job.Mode == driver.Explore && s.deaths >= deathLimit
	return !givenUp && r.finished < len(r.job.Cases)
}
