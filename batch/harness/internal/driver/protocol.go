// Package driver is the protocol between the search and the programs that call functions in the sandbox.
//
// A driver reads Jobs from the pipe JobsPipe, one as JSON on each line. After an empty line it runs them, and writes
// an Outcome for each to OutcomesPipe, one on each line and in the same order. It exits when JobsPipe ends.
// It holds no budget of its own, and what it answers must not depend on the number of cores.
// testdata/vectors.json has the jobs that every driver must answer alike.
package driver

import "github.com/fleetproof/fleetproof/batch/harness/internal/value"

// The named pipes, in the sandbox's scratch folder.
const (
	JobsPipe     = "jobs"
	OutcomesPipe = "outcomes"
)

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

// A Job is some calls of one function. Mutants and blocks go by their switches, which have up to 53 bits.
type Job struct {
	Symbol  string          `json:"symbol"`
	Mode    Mode            `json:"mode"`
	Cases   [][]value.Value `json:"cases"`
	Mutants []int           `json:"mutants,omitempty"`
	// RequiredKills, if set, has the only mutants to try for each case, which stops at the first that lives.
	// Once a case kills all of its own, the cases right after it that have the same are passed over.
	RequiredKills [][]int `json:"required_kills,omitempty"`
	// Seen are the features that earlier jobs reported.
	Seen []int `json:"seen,omitempty"`
	// Dead are mutants that some function kills, in order. They need no try where they run only in a call's set-up.
	Dead []int `json:"dead,omitempty"`
	// Cost is how many plain calls one call is worth.
	Cost int `json:"cost"`
	// Routes makes every mutant count as one that runs only in the set-up.
	Routes bool `json:"routes"`
	// Long gives each call, and the job, far more steps.
	Long bool `json:"-"`
	// Fresh asks for a process in which no other job has run.
	Fresh bool `json:"fresh"`
	// Elsewhere, if set, implies Fresh.
	Elsewhere Elsewhere `json:"elsewhere"`
	// Traced asks for the Blocks of each report.
	Traced bool   `json:"traced"`
	Budget Budget `json:"budget"`
}

// Elsewhere stands for another machine: one with another home, user, locale and number of cores, in a far time zone.
type Elsewhere string

// The zones lie at both ends of the day, so a date that they agree on is the same everywhere.
const (
	East Elsewhere = "east" // 12:45 hours ahead of UTC, with summer time
	West Elsewhere = "west" // 12 hours behind
)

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

// An Outcome is a job's reports, up to the call that ended its process, if one did. It comes from the sandbox,
// so none of it is trusted.
type Outcome struct {
	Reports []Report `json:"reports"`
	Death   *Death   `json:"death"`
	// Unaffordable is how many cases at the end were not run, since Budget.Most was spent.
	Unaffordable int `json:"unaffordable"`
}

// A Report is one case.
type Report struct {
	Case    int           `json:"case"`
	Ending  Ending        `json:"ending"`
	Results []value.Value `json:"results"` // not when exploring
	Message string        `json:"message"`
	Place   int           `json:"place"` // where a panic was raised
	Steps   int64         `json:"steps"` // of the original code
	// At is the file and line of the repository at which it crashed. Deliberate means that this line raised it itself.
	At         string `json:"at"`
	Deliberate bool   `json:"deliberate"`
	// Blocks are the switches of those that the call itself ran.
	Blocks []int `json:"blocks"`
	// Features are what an explored call was the first to show: each block that it reached with a rough count of
	// visits or, if it did not return, how and where it ended.
	Features []int `json:"features"`
	Kills    []int `json:"kills"`
	// InSetUp are those of Kills that ran only while the inputs were built.
	InSetUp []int `json:"in_set_up"`
}

// A Death is the call that ended a process.
type Death struct {
	Case    int    `json:"case"`
	Mutant  int    `json:"mutant"` // 0 for the original code
	Ending  Ending `json:"ending"`
	Message string `json:"message"`
}
