//go:build go1.21

// Package driver calls a package's functions with the search's inputs, with
// and without mutants, and reports what each call did.
package driver

import (
	"encoding/json"
	"fmt"
	"log"
	"math/bits"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/sealed/hooks"
)

const (
	stepLimit        = 100_000
	patientStepLimit = 50_000_000
	// Once a job has spent this on mutants that lived, it tries them only on calls that reach something new.
	// Each call also counts for what it takes to make one.
	exploreSteps, stepsPerCall = 5_000_000, 100
	// A mutant that keeps running out of steps costs the most and is never a kill.
	timeOutsTried = 3
	// Steps are counted only in the package itself; the clock catches a call that blocks elsewhere.
	stallLimit        = 3 * time.Second
	patientStallLimit = 30 * time.Second
)

// Functions has, by symbol, a function that makes the call from a row of plain values, and returns plain values.
var Functions = map[string]any{}

// Calling is true during the call itself. A row that fails before or after it is no fault of the function's.
var Calling bool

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
	for i := range r.Cases {
		if report := r.examine(i); r.Mode != explore || len(report.Features)+len(report.Kills) > 0 {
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

// try makes one call, after noting which, in case it is the process's last.
func (r *runner) try(i, mutant int, limit int64) (outcome, hooks.Call) {
	r.calls.Add(1)
	_, _ = r.progress.WriteAt([]byte(fmt.Sprintf("%9d %9d", i, mutant)), 0) // without it, the harness drops the job's remaining cases
	var result outcome
	executed := hooks.Observe(mutant, limit, func() { result = call(r.function, r.Cases[i]) })
	return result, executed
}

func (r *runner) examine(i int) report {
	limit := int64(stepLimit)
	if r.Mode == patient {
		limit = patientStepLimit
	}
	original, executed := r.try(i, 0, limit)
	if original.ending == returned && !r.repeats(i, original) {
		original = outcome{ending: unstable}
	}
	result := report{Case: i, Ending: original.ending, Results: original.results, Message: original.message, Place: executed.Place}
	for _, feature := range features(original.ending, executed) {
		if !r.seen[feature] && r.Mode == explore {
			r.seen[feature] = true
			result.Features = append(result.Features, feature)
		}
	}
	if original.ending == returned && (r.Mode != explore || r.spent < exploreSteps || len(result.Features) > 0) {
		result.Kills = r.kills(i, original, executed)
	}
	return result
}

func (r *runner) repeats(i int, original outcome) bool {
	times := 1
	if r.Mode == measure && r.Duties == nil {
		times = 32 // enough to upset the order of a small map outside the package
	}
	defer func() { hooks.ReverseMaps = false }()
	for n := 0; n < times; n++ {
		hooks.ReverseMaps = n%2 == 0
		if again, _ := r.try(i, 0, 2*stepLimit); !reflect.DeepEqual(again, original) {
			return false
		}
	}
	return true
}

func (r *runner) kills(i int, original outcome, executed hooks.Call) []int {
	candidates := r.Mutants
	if r.Duties != nil {
		candidates = r.Duties[i]
	}
	var killed []int
	for _, id := range candidates {
		if r.living[id] && executed.Hits[id] > 0 && r.isKilled(i, id, original, 4*executed.Steps+1000) {
			killed = append(killed, id)
			r.living[id] = r.Mode != explore
		} else if r.Duties != nil {
			break
		}
	}
	return killed
}

func (r *runner) isKilled(i, mutant int, original outcome, limit int64) bool {
	mutated, executed := r.try(i, mutant, limit)
	r.spent += executed.Steps + stepsPerCall
	if mutated.ending == outOfSteps || executed.Steps > limit {
		r.timeOuts[mutant]++
		r.living[mutant] = r.Mode != explore || r.timeOuts[mutant] < timeOutsTried
		return false
	}
	if reflect.DeepEqual(mutated, original) {
		return false
	}
	// A mutant that damaged the package's variables would falsify every later call.
	var after outcome
	hooks.Observe(0, limit, func() { after = call(r.function, r.Cases[i]) })
	if !reflect.DeepEqual(after, original) {
		os.Exit(ExitCorrupted)
	}
	return true
}

// features are what makes a call worth keeping: each place that it reached with a rough
// count of visits or, for a call that did not return, how and where it ended.
func features(ending string, executed hooks.Call) []int {
	const classes = 16
	if ending != returned {
		kind := slices.Index([]string{panicked, faulted, outOfSteps, unstable, unwieldy}, ending)
		return []int{executed.Place*classes + classes - 1 - kind}
	}
	found := []int{0}
	for id, visits := range executed.Hits {
		found = append(found, id*classes+min(bits.Len32(visits), 4))
	}
	slices.Sort(found)
	return found
}
