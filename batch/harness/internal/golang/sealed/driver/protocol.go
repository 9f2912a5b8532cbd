//go:build go1.21 && linux

package driver

import "strconv"

// These mirror package internal/driver, which explains them and cannot be compiled into a module under test.

const (
	repository   = "/src/"
	scratch      = "/scratch"
	jobsPipe     = scratch + "/jobs"
	outcomesPipe = scratch + "/outcomes"
)

// The adapter sets these.
const (
	coresVariable  = "FLEETPROOF_CORES"  // how many workers may run at once
	folderVariable = "FLEETPROOF_FOLDER" // where they start
)

// A heading is the part of a job that the supervisor needs.
type heading struct {
	Symbol    string
	Fresh     bool
	Elsewhere string
	Budget    budget
}

type job struct {
	heading
	Mode                string
	Cases               [][]wireValue
	Mutants, Seen, Dead []int
	RequiredKills       [][]int `json:"required_kills"`
	Routes, Traced      bool
	Cost                int64
}

type budget struct {
	CallSteps             int64 `json:"call_steps"`
	MutantFactor          int64 `json:"mutant_factor"`
	MutantSteps           int64 `json:"mutant_steps"`
	TimeOuts              int   `json:"time_outs"`
	Repeats               int
	Overhead, Ample, Most int64
	CallSeconds           int `json:"call_seconds"`
	JobSeconds            int `json:"job_seconds"`
}

type report struct {
	Case       int         `json:"case"`
	Ending     string      `json:"ending"`
	Results    []wireValue `json:"results,omitempty"`
	Message    string      `json:"message,omitempty"`
	Place      int         `json:"place,omitempty"`
	Steps      int64       `json:"steps,omitempty"`
	At         string      `json:"at,omitempty"`
	Deliberate bool        `json:"deliberate,omitempty"`
	Blocks     []int       `json:"blocks,omitempty"`
	Features   []int       `json:"features,omitempty"`
	Kills      []int       `json:"kills,omitempty"`
	InSetUp    []int       `json:"in_set_up,omitempty"`
}

type death struct {
	Case    int64  `json:"case"`
	Mutant  int64  `json:"mutant"`
	Ending  string `json:"ending"`
	Message string `json:"message"`
}

type wireValue struct {
	Nil   bool        `json:"nil,omitempty"`
	Text  wireText    `json:"text,omitempty"`
	Items []wireValue `json:"items,omitempty"`
}

type wireText string

func (t wireText) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(t))
	return quoted[1 : len(quoted)-1], nil
}

func (t *wireText) UnmarshalText(escaped []byte) error {
	text, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = wireText(text)
	return err
}

const (
	explore = "explore"

	returned   = "returned"
	panicked   = "panicked"
	faulted    = "faulted"
	outOfSteps = "out-of-steps"
	unstable   = "unstable"
	unwieldy   = "unwieldy"

	stalled      = "stalled"
	overflowed   = "overflowed"
	died         = "died"
	needsNetwork = "needs-network"
	hasEffects   = "has-effects"
)
