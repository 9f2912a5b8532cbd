//go:build go1.21

// Package hooks is what instrumented code calls: it switches one mutant on,
// counts steps, and notes what was reached.
package hooks

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"
)

// The protocol between an instrumented test binary and the harness.
const (
	MutantVariable  = "FLEETPROOF_MUTANT"
	StepsVariable   = "FLEETPROOF_STEPS"
	TraceVariable   = "FLEETPROOF_TRACE"
	ReverseVariable = "FLEETPROOF_REVERSE_MAPS"
	// FramingFlag is given to every test binary that the harness starts, and to none that a test starts.
	FramingFlag    = "-test.v=test2json"
	StartedMarker  = "fleetproof: start-up is over"
	ExitOutOfSteps = 97
	ExitForced     = 98
	ForcedFailure  = -1
)

// Each line of a trace is one of these letters and a number.
const (
	TracedAtStartUp = 'i'
	TracedInTests   = 't'
	TracedSteps     = 's' // the process took fewer than twice as many
)

// OutOfSteps is the panic that ends a call in a driver.
type OutOfSteps struct{}

// RanOut is set with that panic, since code may recover from it, as package fmt does.
var RanOut bool

// Set before the package under test initialises, so a mutant acts from the start, as an edit would.
var (
	active    = number(MutantVariable)
	stepLimit = number(StepsVariable)
	trace     = openTrace()
	recording = trace != nil || watched
	// A process that a test has started, such as a service, is part of that test from its first step.
	startedByTest = !slices.Contains(os.Args, FramingFlag)
	testsBegan    = startedByTest
)

// Atomic counters would slow a tight loop tenfold. Goroutines that race lose a few steps, which the limits allow for.
var (
	steps, nextCheck int64
	place            int
	panicking        bool // running out of steps panics, where it would otherwise exit
)

func number(variable string) int64 {
	n, _ := strconv.ParseInt(os.Getenv(variable), 10, 64) // unset means zero: no mutant, no limit
	return n
}

// openTrace appends, since a test may start its own binary again.
func openTrace() *os.File {
	file, _ := os.OpenFile(os.Getenv(TraceVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644) // mostly there is none
	return file
}

// note writes at once, because nothing of ours runs when a test binary exits.
func note(kind byte, n int64) {
	if trace != nil {
		_, _ = trace.Write(append(strconv.AppendInt([]byte{kind}, n, 10), '\n')) // a full disk also fails the run
	}
}

// On reports whether mutant id is switched on. Hooks are not inlined, so that instrumented code compiles quickly.
//
//go:noinline
func On(id int) bool {
	if recording {
		hit(id)
	}
	return int64(id) == active
}

// Mark notes a block that follows another without a branch or a loop.
//
//go:noinline
func Mark(id int) {
	if recording {
		hit(id)
	}
}

// Step marks the start of a block. Counting steps makes a time-out the same on every machine.
//
//go:noinline
func Step(id int) {
	if recording {
		hit(id)
		place = id
	}
	if steps++; steps > nextCheck {
		checkSteps()
	}
}

func checkSteps() {
	if testsBegan && active == ForcedFailure {
		os.Exit(ExitForced) // a test could recover from a panic
	}
	if stepLimit > 0 && steps > stepLimit {
		if panicking {
			RanOut = true
			panic(OutOfSteps{})
		}
		if startedByTest && !watched {
			time.Sleep(math.MaxInt64) // an exit would fail the test, and a hang must not pass for a kill
		}
		os.Exit(ExitOutOfSteps)
	}
	next := int64(math.MaxInt64)
	if trace != nil {
		note(TracedSteps, steps)
		next = 2*steps - 1
	}
	if stepLimit > 0 {
		next = min(next, stepLimit)
	}
	nextCheck = next
}

// BeginTests separates start-up from tests. The init function of an added test file calls it.
func BeginTests() {
	forgetHits()
	testsBegan, nextCheck = true, 0
	if !startedByTest {
		fmt.Println("\x16" + StartedMarker)
	}
}
