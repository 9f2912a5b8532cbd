// Package search finds few, simple inputs that pin down what a function does.
//
// It explores by coverage and by living mutants, picks the cases that kill the
// most, shrinks them, and confirms their results in fresh processes. Every
// budget counts cases, so a seed always gives the same result.
package search

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Version changes whenever the same seed would give other cases.
const Version = "builtin/7"

const (
	exploreRounds = 12
	// Exploring a function ends after this many rounds in a row that showed nothing new.
	barrenRounds = 3
	// With nothing left to kill, an aimed search ends after one such round, or after this many in all.
	briefRounds  = 4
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
	// Reaches, if known, names the functions of its unit that a call can run, as their mutants name them.
	Reaches []string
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
	Kills    []int // the mutants that the cases were chosen to kill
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
	// Functions names, by switch, the function in which each mutant lies.
	// Any function may reach one that it leaves out.
	Functions map[int]string
	// Aimed means that Mutants are only those that the repository's own tests leave alive, which may be none.
	// A function with nothing to kill is then explored briefly, for crashes and Result.Inputs, and keeps no case.
	Aimed bool
}

// Run searches for all functions together, so that many share each sandbox start.
func Run(ctx context.Context, caller Caller, functions []Function, options Options) ([]Result, error) {
	defer release(caller)
	var searches []*functionSearch
	all := newSharedKills()
	for _, function := range functions {
		searches = append(searches, newFunctionSearch(function, options, all))
	}
	steps := slices.Concat(
		slices.Repeat([]step{(*functionSearch).explore}, exploreRounds),
		slices.Repeat([]step{(*functionSearch).survey}, surveyRounds),
		slices.Repeat([]step{(*functionSearch).strike}, strikes),
		[]step{(*functionSearch).measure, (*functionSearch).choose},
		slices.Repeat([]step{(*functionSearch).shrink}, shrinkRounds),
		[]step{(*functionSearch).confirmHang, (*functionSearch).observe, (*functionSearch).confirm},
	)
	for _, step := range steps {
		if err := takeStep(ctx, caller, searches, step); err != nil {
			return nil, err
		}
	}
	var results []Result
	for _, s := range searches {
		results = append(results, s.result())
	}
	return results, nil
}
