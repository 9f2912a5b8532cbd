//go:build go1.21

package hooks

// A Call is what one call in a driver executed.
type Call struct {
	Hits  map[int]uint32
	SetUp map[int]uint32 // the part of Hits from before BeginCall
	Steps int64
	Place int    // the last block entered
	Timed bool   // it read the clock
	Taint string // why its results need not hold elsewhere
}

var (
	setUp map[int]uint32
	timed bool
)

// Observe runs call with one mutant on, or none for zero. Past limit steps, call panics with OutOfSteps.
func Observe(mutant int, limit int64, call func()) Call {
	forgetHits()
	forgetVariables()
	panicking, setUp = true, nil
	steps, nextCheck, stepLimit = 0, 0, limit
	settleClock()
	taint.Store(nil)
	timed = false
	observing.Store(true)
	active, recording = int64(mutant), true
	call()
	settleClock()
	observed := Call{Hits: countHits(), SetUp: setUp, Steps: steps, Place: place, Timed: timed}
	active, stepLimit = 0, 0
	if why := taint.Load(); why != nil {
		observed.Taint = *why
	}
	return observed
}

// BeginCall separates building a call's inputs from the call.
func BeginCall() {
	setUp = countHits()
	settleClock()
}

// countHits is nil under a mutant, where only the results matter.
func countHits() map[int]uint32 {
	if active != 0 {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	counts := make(map[int]uint32, len(reached))
	for _, c := range reached {
		counts[c.id] = c.count
	}
	return counts
}
