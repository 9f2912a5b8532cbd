//go:build go1.21

// Package hooks is what instrumented code calls: it switches one mutant on,
// counts steps, and notes what was reached.
package hooks

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
)

// The protocol between an instrumented test binary and the harness.
const (
	MutantVariable = "FLEETPROOF_MUTANT"
	StepsVariable  = "FLEETPROOF_STEPS"
	TraceVariable  = "FLEETPROOF_TRACE"
	StartedMarker  = "fleetproof: start-up is over"
	ExitOutOfSteps = 97
	ForcedFailure  = -1
	MaxID          = 1 << 18
)

// OutOfSteps is the panic that ends a call in a driver.
type OutOfSteps struct{}

// Set before the package under test initialises, so a mutant acts from the start, as an edit would.
var (
	active    = number(MutantVariable)
	stepLimit = number(StepsVariable)
)

var (
	steps, place atomic.Int64
	hits         [MaxID]atomic.Uint32
	testsBegan   bool
	panicking    bool // running out of steps panics, where it would otherwise exit

	mu      sync.Mutex
	reached []int
	trace   *os.File
)

func number(variable string) *atomic.Int64 {
	n, _ := strconv.ParseInt(os.Getenv(variable), 10, 64) // unset means zero: no mutant, no limit
	var holder atomic.Int64
	holder.Store(n)
	return &holder
}

// On reports whether mutant id is switched on.
func On(id int) bool {
	hit(id)
	return int64(id) == active.Load()
}

// Step marks the start of a block. Counting steps makes a time-out the same on every machine.
func Step(id int) {
	hit(id)
	place.Store(int64(id))
	n := steps.Add(1)
	if n&(n-1) == 0 && trace != nil {
		fmt.Fprintln(trace, "steps", n)
	}
	if limit := stepLimit.Load(); limit > 0 && n > limit {
		if panicking {
			panic(OutOfSteps{})
		}
		os.Exit(ExitOutOfSteps)
	}
	if testsBegan && active.Load() == ForcedFailure {
		panic("fleetproof: forced failure")
	}
}

func hit(id int) {
	if hits[id].Add(1) != 1 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	reached = append(reached, id)
	if trace != nil {
		// Written at once, because nothing of ours runs when a test binary exits.
		fmt.Fprintln(trace, "reached", id)
	}
}

// BeginTests separates start-up from tests. The init function of an added test file calls it.
func BeginTests() {
	forgetHits()
	if file := os.Getenv(TraceVariable); file != "" {
		trace, _ = os.Create(file) // without it the trace is empty, and nothing counts as reached
		fmt.Fprintln(trace, "steps", steps.Load())
	}
	testsBegan = true
	fmt.Fprintln(os.Stderr, StartedMarker)
}

func forgetHits() {
	mu.Lock()
	defer mu.Unlock()
	for _, id := range reached {
		hits[id].Store(0)
	}
	reached = reached[:0]
}
