package adapter

import (
	"context"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// A Suite is built tests of the unchanged code.
type Suite interface {
	// Run runs every test, sealed. A disturbed run has another order and time zone.
	Run(ctx context.Context, disturbed bool) (SuiteRun, error)
}

// A SuiteRun is one run of a Suite. A test with no outcome did not run to its end.
type SuiteRun struct {
	Outcomes map[string]runs.Outcome
	Blocks   map[Block]bool // whether each was covered; nil if the run left no coverage
	Output   []byte
	// Failures holds what each failing test said, and each file of tests that could not be loaded.
	Failures map[string]string
	Ended    bool // every test got its turn
	TimedOut bool
	Stalled  bool     // it was stopped at Selection.Patience
	Hung     []string // the tests that were then under way
}

// A Block is statements that always run together.
type Block struct {
	File, Range string
	Statements  int
	First, Last int // lines
}

// Mutants are the edits that a unit's source allows.
type Mutants struct {
	Switchable []Mutant
	SetAside   int // they compile, but cannot be switched at run time
	Invalid    int // they do not compile
}

// A Mutant is an edit, and the number that switches it on.
type Mutant struct {
	runs.Mutant
	Switch int
}

// ForcedFailure is a switch under which any test that runs the unit's code must fail.
const ForcedFailure = -1

// Mutated is built tests with every mutant compiled in.
type Mutated interface {
	// Tests lists them in the order in which a trial runs them.
	Tests(ctx context.Context) ([]string, error)
	// Trace runs each test alone with no mutant on.
	Trace(ctx context.Context, tests []string) ([]Trace, error)
	// Try runs each trial in a process of its own.
	Try(ctx context.Context, trials []Trial) ([]TrialResult, error)
}

// A Trace is what one test executes, not counting what runs at start-up.
type Trace struct {
	Test      string
	Outcome   runs.Outcome
	Switches  []int
	Functions []string
	Steps     int64
	Duration  time.Duration
	Documents bool // it is an example or a fuzz target, and so is not there only to check
}

// A Trial runs tests against one mutant until one fails.
type Trial struct {
	Switch int
	Tests  []string
	Steps  int64
	Time   time.Duration
}

// A TrialResult is what a trial's process showed. The stage decides what it means.
type TrialResult struct {
	Started  bool // a test began
	Failed   bool
	TimedOut bool   // by steps or by the clock
	FailedIn string // the test, if known
}
