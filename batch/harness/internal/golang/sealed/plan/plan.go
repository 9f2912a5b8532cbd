//go:build go1.21

// Package plan is what the harness asks of the spawn program, and what that answers.
package plan

import "time"

// Frame comes before each line that package testing itself prints under -test.v=test2json.
const Frame = '\x16'

// Everything is the path that stands for all files of the repository.
const Everything = "./..."

// A Plan is processes of one program, to be run in a sandbox.
type Plan struct {
	Program, Dir string
	Processes    []Process
	Env          []string // for all of them, after their own
	Workers      int
	MemoryBytes  uint64 // for each process
	// Work is a folder for the processes' output. Sandboxes that share it and the plan also share the processes out.
	Work string
	// View, if set, makes every process start from the same files. It needs a single worker.
	View *View
}

// A View is a writable copy of the repository.
type View struct {
	Original, Copy string
	Temporary      []string // folders that each process finds empty
	// If set, a line written to the pipe Ask has the servers' data put back, and one from Answer says that it is.
	Ask, Answer string
}

// A Process is one run of the program.
type Process struct {
	Args, Env []string
	Time      time.Duration
	// If set, it is stopped once it has only waited for Idle, or no test has begun or ended for Patience.
	Idle, Patience time.Duration
	// Keep is how many bytes to return from each end of its output. The frames of top-level tests are all kept.
	Keep int
}

// An Exit is how a process ended.
type Exit struct {
	Index    int // in the plan
	ExitCode int
	TimedOut bool // at Time or Idle
	Stalled  bool // at Patience
	Duration time.Duration
	Output   []byte
}

// A Report is what one sandbox did of a plan.
type Report struct {
	Exits []Exit
	Reads []string // what the processes looked at in the View, from its top
}
