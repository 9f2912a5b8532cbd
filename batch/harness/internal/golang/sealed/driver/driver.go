//go:build go1.21

// Package driver calls a package's functions with the search's inputs, with
// and without mutants, and reports what each call did.
package driver

import (
	"encoding/json"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"
)

const (
	stepLimit        = 100_000
	patientStepLimit = 50_000_000
	// Once a job has spent this on mutants that lived, it tries them only on calls that reach something new.
	// Each call also counts for what it takes to make one.
	exploreSteps, stepsPerCall = 5_000_000, 100
	// Past this, measuring tries a mutant only until it is killed, and shrinking stops.
	measureSteps = 4 * exploreSteps
	// A mutant that keeps running out of steps costs the most and is never a kill.
	timeOutsTried = 3
	// Steps are counted only in the package itself; the clock catches a call that blocks elsewhere.
	stallLimit        = 3 * time.Second
	patientStallLimit = 30 * time.Second
)

// Functions has, by symbol, a function that makes the call from a row of plain values, and returns plain values.
var Functions = map[string]any{}

// Main runs the job that the environment names, and exits.
func Main() {
	if err := run(os.Getenv(JobVariable)); err != nil {
		log.Fatal("fleetproof driver: ", err)
	}
	os.Exit(0)
}

type runner struct {
	job
	function any
	living   map[int]bool
	seen     map[int]bool
	timeOuts map[int]int
	spent    int64
	progress *os.File
	calls    atomic.Int64
}

func run(path string) error {
	r := &runner{living: map[int]bool{}, seen: map[int]bool{}, timeOuts: map[int]int{}}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &r.job); err != nil {
		return err
	}
	r.function = Functions[r.Symbol]
	for _, id := range r.Mutants {
		r.living[id] = true
	}
	for _, feature := range r.Seen {
		r.seen[feature] = true
	}
	reports, err := os.Create(path + ReportsSuffix)
	if err != nil {
		return err
	}
	if r.progress, err = os.Create(path + ProgressSuffix); err != nil {
		return err
	}
	debug.SetMaxStack(128 << 20)
	go r.exitWhenStalled()
	_ = time.Local.String() // loads the zone while files can still be opened
	if err := forbidEffects(); err != nil {
		return err
	}
	encoder := json.NewEncoder(reports)
	var done []int // the duty that a case has just done
	for i := range r.Cases {
		if r.Duties != nil && (len(done) > 0 && slices.Equal(done, r.Duties[i]) || r.spent > measureSteps) {
			continue
		}
		report := r.examine(i)
		if r.Duties != nil && len(report.Kills) == len(r.Duties[i]) {
			done = r.Duties[i]
		}
		if r.Mode != explore || len(report.Features)+len(report.Kills) > 0 {
			if err := encoder.Encode(report); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) exitWhenStalled() {
	limit := stallLimit
	if r.Mode == patient {
		limit = patientStallLimit
	}
	for last := int64(-1); ; {
		time.Sleep(limit)
		now := r.calls.Load()
		if now == last {
			os.Exit(ExitStalled)
		}
		last = now
	}
}
