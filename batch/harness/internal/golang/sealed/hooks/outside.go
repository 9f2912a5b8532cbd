//go:build go1.21

package hooks

import (
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"
)

// These hooks act only while a driver observes a call. In a test or a service they leave the code as it is.

// How Bar tells the harness why.
const (
	ExitBarred   = 96
	BarredMarker = "fleetproof: barred: "
)

var (
	observing             atomic.Bool
	clock, tick           atomic.Int64 // nanoseconds
	clockRead             atomic.Bool
	taint, taintWithClock atomic.Pointer[string]
)

// SetClock gives the calls that follow a clock that starts at start and moves by step whenever it is read.
func SetClock(start time.Time, step time.Duration) {
	clock.Store(start.UnixNano())
	tick.Store(int64(step))
}

// AdvanceClock lets time pass.
func AdvanceClock(d time.Duration) { clock.Add(int64(d)) }

func readClock() time.Time {
	if !observing.Load() {
		return time.Now()
	}
	clockRead.Store(true)
	return time.Unix(0, clock.Add(tick.Load()))
}

// Now stands in for time.Now. Each stand-in takes the original, so that the file still uses its import.
func Now(func() time.Time) func() time.Time { return readClock }

// Since stands in for time.Since.
func Since(func(time.Time) time.Duration) func(time.Time) time.Duration {
	return func(t time.Time) time.Duration { return readClock().Sub(t) }
}

// Until stands in for time.Until.
func Until(func(time.Time) time.Duration) func(time.Time) time.Duration {
	return func(t time.Time) time.Duration { return t.Sub(readClock()) }
}

// Sleep stands in for time.Sleep.
func Sleep(sleep func(time.Duration)) func(time.Duration) {
	return func(d time.Duration) {
		refuseWait(d)
		sleep(d)
	}
}

// Timer stands in for time.After and its like.
func Timer[T any](start func(time.Duration) T) func(time.Duration) T {
	return func(d time.Duration) T {
		refuseWait(d)
		return start(d)
	}
}

func refuseWait(d time.Duration) {
	if d <= 0 || !observing.Load() {
		return
	}
	Taint("It waits for time to pass.")
	if canRecover() {
		panic(OutOfSteps{})
	}
	runtime.Goexit()
}

// canRecover is true of the driver's own goroutine, which alone has a recover above it.
func canRecover() bool {
	const first = "goroutine 1 "
	stack := make([]byte, len(first))
	return string(stack[:runtime.Stack(stack, false)]) == first
}

// Taint notes why a call's results need not hold on another day or machine.
// Guards return true, to fit into a condition.
func Taint(why string) bool {
	if noteEffect(why); observing.Load() {
		taint.CompareAndSwap(nil, &why)
	}
	return true
}

// TaintWithClock is Taint for what is harmless unless it is given the time, such as seeding a generator.
func TaintWithClock(why string) bool {
	noteEffect(why)
	taintWithClock.Store(&why)
	return true
}

// settleClock comes after building the inputs, and again after the call.
func settleClock() {
	why, read := taintWithClock.Swap(nil), clockRead.Swap(false)
	if timed = timed || read; why != nil && read {
		Taint(*why)
	}
}

// Bar ends a call before code that a generated test must not reach, or else the process.
func Bar(reason, why string) bool {
	if noteEffect(why); observing.Load() {
		said := BarredMarker + reason + " " + why
		if taint.Store(&said); canRecover() {
			panic(OutOfSteps{})
		}
		fmt.Fprintln(os.Stderr, said)
		os.Exit(ExitBarred)
	}
	return true
}
