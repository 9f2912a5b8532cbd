package adapter

import (
	"context"
	"io"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// An OwnSuite is tests of the repository that start together, such as those of one Go package or one Python project.
// They run as the team runs them, and may write beside their source.
// Its methods return a *BuildError when the fault lies in the code. It may also be a FailureReader.
type OwnSuite interface {
	Name() string
	// Inputs include those of the code in all units that it reaches.
	Inputs() Inputs
	// Reaches names the units whose code its tests can run.
	Reaches() []string
	// Hosts names the units whose generated tests would become part of it. A unit has at most one host.
	Hosts() []string
	// Merged names its tests that came from an earlier patch.
	Merged() []string
	// Build compiles the unchanged code with these tests and any generated ones. All of them are run.
	Build(ctx context.Context, generated []File) (Tests, error)
	// Instrument compiles these tests with the mutants of all units that they reach.
	Instrument(ctx context.Context) (Mutated, error)
}

// Tests are built tests. Closing them frees their room on the disk.
type Tests interface {
	// Run runs them in one process, sealed, with no mutant on.
	Run(ctx context.Context, options RunOptions) (SuiteRun, error)
	// Reads gives what the processes so far have looked at in the repository beyond the Inputs, in the form of Inputs.Paths.
	Reads() []string
	io.Closer
}

// RunOptions are how tests are run. The zero value runs all of them as usual.
type RunOptions struct {
	Disturbed bool          // in another order, and as driver.West
	Patience  time.Duration // if set, the run is stopped once no test has begun or ended for that long
	Without   []string      // tests that are not run
}

// A SuiteRun is one run of some Tests. Names of tests are unique in the component.
type SuiteRun struct {
	// Listed has every test in its usual order, also those that were left out or did not get their turn.
	Listed []string
	// Outcomes has none for a test that did not start. One that took the process down has failed.
	Outcomes map[string]runs.Outcome
	// Covered gives the switches of the blocks that ran, start-up included. Only a Mutated knows them.
	Covered []int
	Output  []byte
	// Failures holds what each failing test said, and each file of tests that could not be loaded.
	Failures map[string]string
	Ended    bool // every test got its turn
	// FailsWhole means that it ended and no test failed, but the runner did, as when a check for leaks follows the tests.
	FailsWhole bool
	TimedOut   bool
	Stalled    bool     // it was stopped at RunOptions.Patience
	Hung       []string // the tests that were then under way
}

// Mutants are the edits that a unit's source allows. They come in the same order for the same source.
// A switch is a positive number that no other mutant or block of the component has.
type Mutants struct {
	Switchable []Mutant
	SetAside   []runs.Mutant // they compile, but cannot be switched at run time
	Invalid    int           // they do not compile
	Blocks     []Block       // all of the unit's statements
	Branches   []Branch
}

// A Branch is a block that runs only if a condition holds, or only if it does not.
type Branch struct {
	File      string
	Switch    int
	Condition string // as the language writes it
	Holds     bool
	// The lines of the condition, and the first and the last of all that the branch holds.
	Line, First, Last int
}

// A Mutant is an edit, and the number that switches it on. The harness gives it its ID.
type Mutant struct {
	runs.Mutant
	Switch int
}

// A Block is statements that always run together.
type Block struct {
	File        string
	Switch      int
	Statements  int
	First, Last int // lines
}

// ForcedFailure is a switch under which any test that runs instrumented code must fail.
const ForcedFailure = -1

// Mutated is built tests with mutants compiled in.
type Mutated interface {
	Tests
	// Trace runs each group of tests in a process of its own with no mutant on, and gives each at most limit.
	Trace(ctx context.Context, groups [][]string, limit time.Duration) ([]Trace, error)
	// Try runs each trial in a process of its own. What one writes must not change the result of a later one.
	Try(ctx context.Context, trials []Trial) ([]TrialResult, error)
}

// A Reorderer is a Mutated that may run a trial's tests in the order given,
// so that one process can begin with the likeliest to fail.
type Reorderer interface {
	Reorders() bool
}

// A Trace is what a group of tests executes, up to their end, also past a row that fails.
type Trace struct {
	Outcome runs.Outcome
	// Switches are those of the mutants that ran in the tests, and AtStartUp of those that ran before, such as at import.
	Switches, AtStartUp []int
	// Functions are all that were entered at either time, named as their mutants name them.
	Functions []string
	Steps     int64
	Duration  time.Duration
	Documents bool // it is an example or a fuzz target, and so is not there only to check
}

// A Trial runs tests in their usual order until one fails, with one mutant on, or none for the switch 0.
type Trial struct {
	Switch int
	Tests  []string
	// AtStartUp means that the mutant runs at start-up too, so it must be on from the process's first step.
	AtStartUp bool
	// Alone means that no other trial may run meanwhile, since the tests hold something such as a fixed port.
	Alone bool
	// A trial times out past Steps, past Time, or once it has done nothing but wait for Idle.
	Steps      int64
	Time, Idle time.Duration
}

// A TrialResult is what a trial's process showed. The harness decides what it means.
type TrialResult struct {
	Started  bool // a test began
	Failed   bool
	TimedOut bool
	FailedIn string // the test, if known
}
