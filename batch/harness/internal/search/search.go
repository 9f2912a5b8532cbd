// Package search finds few, simple inputs that pin down what a function does.
//
// It starts from real calls, explores by coverage and by living mutants, picks the cases that kill the most, shrinks
// them toward the real ones, and confirms their results on other machines. Every budget counts cases, so a seed
// always gives the same result.
package search

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Version changes whenever the same seed would give other cases.
const Version = "builtin/9"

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
	// Real are the arguments, each set as a record, of calls that its tests and examples make.
	Real []value.Value
	// Starting are those that crashed it in earlier runs.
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
	// When is the condition that sets it apart from the other cases, in words.
	When string `json:"when,omitempty"`
	// Also are the boundaries that it checks beside the one in When.
	Also []string `json:"also,omitempty"`
}

// A Crash is a shrunk call that did not return.
type Crash struct {
	Kind, Message, Shape string
	Args                 []value.Value
	Extreme              bool
	OwnFormat            bool   // it takes a format for its other arguments that no real call has
	At                   string // the file and line, where the driver knows them
	Block                int    // for a hang, the switch of the block that it was in
	Deliberate           bool   // the repository's code raised it itself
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
	// Branches are by the switch of their block. Boundaries say, by a mutant's switch, when only that one differs.
	Branches   map[int]Branch
	Boundaries map[int]string
	// Aimed means that Mutants are only those that the repository's own tests leave alive, which may be none.
	// A function with nothing to kill is then explored briefly, for crashes and Result.Inputs, and keeps no case.
	Aimed bool
}

// Run searches for all functions together, so that many share each sandbox start.
func Run(ctx context.Context, caller Caller, functions []Function, options Options) ([]Result, error) {
	defer release(caller)
	var searches []*functionSearch
	all := map[int]bool{}
	for _, function := range functions {
		searches = append(searches, newFunctionSearch(function, options, all))
	}
	take := func(steps ...[]step) (err error) {
		for _, step := range slices.Concat(steps...) {
			if err = takeStep(ctx, caller, searches, step); err != nil {
				break
			}
		}
		return err
	}
	times := func(n int, one step) []step { return slices.Repeat([]step{one}, n) }
	type s = *functionSearch
	err := take(times(exploreRounds, s.explore), times(surveyRounds, s.survey), times(strikes, s.strike), []step{s.measure})
	// The second choice is for the kills of cases that did not hold.
	for round := 0; round < 2 && err == nil; round++ {
		choose(searches, options)
		err = take(times(shrinkRounds, s.shrink), []step{s.prune, s.observe, s.confirmEast, s.confirmWest})
	}
	if err == nil {
		err = take([]step{s.confirmHang})
	}
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, s := range searches {
		results = append(results, s.result())
	}
	return results, nil
}
