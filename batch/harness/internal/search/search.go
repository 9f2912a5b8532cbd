// Package search finds few, simple inputs that pin down what a function does.
//
// It explores by coverage and by living mutants, picks the cases that kill the
// most, shrinks them, and confirms their results in fresh processes. Every
// budget counts cases, so a seed always gives the same result.
package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Version changes whenever the same seed would give other cases.
const Version = "builtin/4"

const (
	exploreRounds = 12
	// Exploring a function ends after this many rounds in a row that showed nothing new.
	barrenRounds = 3
	briefRounds  = 2
	shrinkRounds = 12
	// After this many lost processes a function is not explored further.
	deathLimit = 3
)

// A Function is something to generate cases for.
type Function struct {
	Symbol string
	Params []*value.Type
	// Numbers and Texts are constants of its source; Examples come from the repository's tests.
	Numbers, Texts []value.Value
	Examples       Examples
	// Starting are arguments, each set as a record, that crashed it in earlier runs.
	Starting []value.Value
	// Kept are those of its last test. They stay as long as they kill something, so that a new seed only adds.
	Kept []value.Value
	// Cost, if set, is how many plain calls one call of it is worth.
	Cost int
	// Routes means that it hands most work to other functions, whose own tests should kill what they can.
	Routes bool
	// Property means that it crashes for an input that breaks a rule. One such input, and it has no cases.
	Property bool
}

// Examples are literals that the repository's own tests use near a function.
type Examples struct{ Numbers, Texts []value.Value }

// Admits reports whether some arguments, which may be from another version, fit the parameters.
func (f Function) Admits(args []value.Value) bool {
	return (&value.Type{Kind: value.Record, Fields: f.Params}).Admits(value.Value{Items: args})
}

// A Case is a call and what it returned.
type Case struct {
	ID      string        `json:"id"`
	Args    []value.Value `json:"args"`
	Results []value.Value `json:"results"`
	Shape   string        `json:"shape"`
}

// A Crash is a shrunk call that did not return.
type Crash struct {
	Kind, Message, Shape string
	Args                 []value.Value
	Extreme              bool
}

// A Result is what the search found for one function.
type Result struct {
	Symbol   string
	Cases    []Case
	Crashes  []Crash
	Lost     [][]value.Value // arguments whose call ended its process, or was stopped by the clock
	Inputs   []value.Value   // all that showed something, as records
	Tried    int
	Unstable int           // cases cut because their results did not repeat
	Stalled  bool          // a wall-clock limit decided something, so a replay may differ
	Obstacle runs.Obstacle // set if there are no cases
}

// Harmless reports whether nothing that was seen forbids calling the function again.
func (r Result) Harmless() bool {
	return r.Obstacle.Reason != runs.ReasonNeedsNetwork && r.Obstacle.Reason != runs.ReasonSideEffects
}

// Options are what decides a search's result, apart from the code.
type Options struct {
	Seed    seed.Seed
	Package string // a label of each function's streams
	Cases   int    // for each function
	Mutants []int
	// Aimed means that Mutants are only those that the repository's own tests leave alive, which may be none.
	// A function with nothing to kill is then explored briefly, for crashes and Result.Inputs, and keeps no case.
	Aimed bool
}

// Run searches for all functions together, so that many share each sandbox start.
func Run(ctx context.Context, caller Caller, functions []Function, options Options) ([]Result, error) {
	var hunts []*hunt
	all := newTogether()
	for _, function := range functions {
		hunts = append(hunts, newHunt(function, options, all))
	}
	steps := slices.Concat(
		slices.Repeat([]step{(*hunt).explore}, exploreRounds),
		[]step{(*hunt).measure, (*hunt).choose},
		slices.Repeat([]step{(*hunt).shrink}, shrinkRounds),
		[]step{(*hunt).confirmHang, (*hunt).observe, (*hunt).confirm},
	)
	for _, step := range steps {
		if err := takeStep(ctx, caller, hunts, step); err != nil {
			return nil, err
		}
	}
	var results []Result
	for _, h := range hunts {
		results = append(results, h.result())
	}
	return results, nil
}

// A step returns a function's next request, or nil if it has none.
type step func(*hunt) *request

// A request is a job, and what to do with its reports once all have arrived.
type request struct {
	hunt     *hunt
	job      Job
	done     func([]Report)
	reports  []Report
	finished int // cases before this one need not be sent again
	deaths   int
}

func takeStep(ctx context.Context, caller Caller, hunts []*hunt, step step) error {
	var all []*request
	for _, h := range hunts {
		if h.obstacle.Reason != "" || h.refuted() {
			continue
		}
		if r := step(h); r != nil && len(r.job.Cases) > 0 {
			r.hunt, r.job.Symbol, r.job.Cost, r.job.Routes = h, h.Symbol, max(h.Cost, 1), h.Routes
			all = append(all, r)
		}
	}
	for pending := all; len(pending) > 0; {
		var jobs []Job
		for _, r := range pending {
			job := r.job
			job.Cases = job.Cases[r.finished:]
			job.Duties = job.Duties[min(r.finished, len(job.Duties)):]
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
func (r *request) absorb(outcome Outcome) bool {
	const restartLimit = 20
	remaining := len(r.job.Cases) - r.finished
	for _, report := range outcome.Reports {
		// Reports come from the sandbox, so their numbers are not trusted.
		if report.Case >= 0 && report.Case < remaining {
			report.Case += r.finished
			r.reports = append(r.reports, report)
		}
	}
	death := outcome.Death
	if death == nil || death.Case < 0 || death.Case >= remaining {
		return false
	}
	h := r.hunt
	r.deaths++
	r.finished += death.Case
	h.stalled = h.stalled || death.Ending == Stalled
	if death.Mutant != 0 {
		h.fatal[death.Mutant] = true
		r.job.Mutants = slices.DeleteFunc(slices.Clone(r.job.Mutants), func(id int) bool { return id == death.Mutant })
	} else {
		r.reports = append(r.reports, Report{Case: r.finished, Ending: death.Ending, Message: death.Message})
		r.finished++
		h.noteDeath(*death)
	}
	givenUp := h.obstacle.Reason != "" || r.deaths > restartLimit || r.job.Mode == Explore && h.deaths >= deathLimit
	return !givenUp && r.finished < len(r.job.Cases)
}
