package search

import (
	"context"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Caller calls functions in the sandbox. It is all that the search knows of a language.
type Caller interface {
	// Call runs each job in a process of its own, and returns an Outcome for each.
	Call(ctx context.Context, jobs []Job) ([]Outcome, error)
}

// A Mode says how a job's cases are run.
type Mode string

// The modes.
const (
	// Explore reports only a case that shows something not in Seen or kills a
	// mutant, and stops trying a mutant once it is killed.
	Explore Mode = "explore"
	// Measure reports every case, and tries every mutant on it.
	Measure Mode = "measure"
	// Confirm reports every case, after repeating it under many clocks and orders.
	Confirm Mode = "confirm"
	// Patient reports every case, under a far higher step limit.
	Patient Mode = "patient"
)

// A Job is some calls of one function.
type Job struct {
	Symbol    string
	Mode      Mode
	Cases     [][]value.Value
	Mutants   []int
	Duties    [][]int // if set, the only mutants to try for each case; once a case does a duty, the next with that duty are passed over
	Seen      []int
	Dead      []int // mutants that some function kills, and that need no try where they run aside
	Cost      int   // of one call, in plain calls
	Routes    bool  // every mutant counts as aside
	OtherZone bool  // run in a time zone far from UTC
}

// An Ending is how a call ended.
type Ending string

// Endings of a call that the process survives.
const (
	Returned  Ending = "returned"
	Panicked  Ending = "panicked" // raised by the code
	Faulted   Ending = "faulted"  // raised by the runtime
	OutOfStep Ending = "out-of-steps"
	Unstable  Ending = "unstable" // the same call gave different results
	Unwieldy  Ending = "unwieldy" // the result is too long or odd to assert
)

// Endings of a call that take the process with them.
const (
	Stalled      Ending = "stalled"
	Overflowed   Ending = "overflowed" // the stack
	Died         Ending = "died"
	Unbuilt      Ending = "unbuilt" // the adapter's code for the call does not compile
	NeedsNetwork Ending = "needs-network"
	HasEffects   Ending = "has-effects" // it opened a file or started a process
)

// An Outcome is a job's reports, up to the call that ended its process, if one did.
type Outcome struct {
	Reports []Report
	Death   *Death
}

// A Report is one case.
type Report struct {
	Case     int           `json:"case"`
	Ending   Ending        `json:"ending"`
	Results  []value.Value `json:"results"`
	Message  string        `json:"message"`
	Place    int           `json:"place"` // where a panic was raised
	Features []int         `json:"features"`
	Kills    []int         `json:"kills"`
	// Aside are those of Kills that ran only while the inputs were built.
	Aside []int `json:"aside"`
}

// A Death is the call that ended a process.
type Death struct {
	Case    int
	Mutant  int // 0 for the original code
	Ending  Ending
	Message string
}

// CallOnce makes one call, in a process of its own.
func CallOnce(ctx context.Context, caller Caller, symbol string, mode Mode, args []value.Value) (Ending, error) {
	outcomes, err := caller.Call(ctx, []Job{{Symbol: symbol, Mode: mode, Cases: [][]value.Value{args}, Cost: 1}})
	switch {
	case err != nil:
		return "", err
	case outcomes[0].Death != nil:
		return outcomes[0].Death.Ending, nil
	case len(outcomes[0].Reports) == 0:
		return "", nil
	}
	return outcomes[0].Reports[0].Ending, nil
}
