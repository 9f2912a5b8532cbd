//go:build go1.21

package driver

import (
	"fmt"
	"maps"
	"math/bits"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
)

// try makes one call, after noting which, in case it is the process's last.
func (r *runner) try(i, mutant, world int, limit int64) (outcome, hooks.Call) {
	r.calls.Add(1)
	_, _ = r.progress.WriteAt([]byte(fmt.Sprintf("%9d %19d", i, mutant)), 0) // without it, the harness drops the job's remaining cases
	return r.observe(i, mutant, world, limit)
}

// observe makes a call in a world. Each has another date, a clock of another speed and another order of maps.
func (r *runner) observe(i, mutant, world int, limit int64) (outcome, hooks.Call) {
	// Chosen so that 32 worlds cover the months, weekdays and hours, over 37 years.
	const apart = 421*24*time.Hour + 5*time.Hour + 7*time.Minute + 11013*time.Millisecond
	speed := [...]time.Duration{0, 2 * time.Second, time.Microsecond, time.Millisecond}[world%4]
	hooks.SetClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(world)*apart), speed)
	hooks.ReverseMaps = world%2 == 1
	var result outcome
	executed := hooks.Observe(mutant, limit, func() { result = call(r.function, r.Cases[i]) })
	if executed.Taint != "" {
		result = outcome{ending: unstable, message: executed.Taint}
	}
	return result, executed
}

func (r *runner) examine(i int) report {
	limit := int64(stepLimit)
	if r.Mode == patient {
		limit = patientStepLimit
	}
	original, executed := r.try(i, 0, 0, limit)
	novel := len(r.unseen(original.ending, executed)) > 0
	// Most calls show nothing, and are not worth repeating.
	stable := sync.OnceValue(func() bool { return r.repeats(i, original, executed) })
	result := report{Case: i, Place: executed.Place}
	if original.ending == returned && (novel || r.Mode != explore) && !stable() {
		original = outcome{ending: unstable}
	}
	for _, id := range r.worthTrying(i, original, executed, novel) {
		if executed.Hits[id] > 0 && r.isKilled(i, id, original, stable, 4*executed.Steps+1000) {
			result.Kills = append(result.Kills, id)
			r.living[id] = r.Mode != explore && r.spent < measureSteps
			if r.isAside(id, executed) {
				result.Aside = append(result.Aside, id)
			}
		} else if r.Duties != nil {
			break
		}
	}
	result.Ending, result.Results, result.Message = original.ending, original.results, original.message
	result.Features = r.unseen(original.ending, executed)
	for _, feature := range result.Features {
		r.seen[feature] = true
	}
	return result
}

func (r *runner) isAside(id int, executed hooks.Call) bool {
	return r.Routes || executed.Hits[id] == executed.SetUp[id]
}

func (r *runner) unseen(ending string, executed hooks.Call) []int {
	if r.Mode != explore {
		return nil
	}
	return slices.DeleteFunc(features(ending, executed), func(feature int) bool { return r.seen[feature] })
}

func (r *runner) repeats(i int, original outcome, executed hooks.Call) bool {
	worlds := 1
	if r.Mode == confirm {
		worlds = 32 // also enough to upset the order of a small map outside the package
	} else if r.Mode != explore && r.Duties == nil {
		worlds = 3
	}
	for world := 1; world <= worlds; world++ {
		again, path := r.try(i, 0, world, 2*stepLimit)
		// Where the clock's speed decides the path, some speed in between may give other results.
		if !reflect.DeepEqual(again, original) || executed.Timed && !maps.Equal(path.Hits, executed.Hits) {
			return false
		}
	}
	return true
}

func (r *runner) worthTrying(i int, original outcome, executed hooks.Call, novel bool) []int {
	switch {
	case original.ending != returned:
		return nil
	case r.Duties != nil:
		return r.Duties[i]
	}
	// Every call of a method runs its constructor, and most would tell nothing new of that.
	asideToo := novel && (r.Cost == 1 || r.Routes || len(r.unseen(returned, hooks.Call{Hits: executed.SetUp})) > 0)
	var mutants []int
	for id := range executed.Hits {
		worth := novel || r.spent < exploreSteps
		if r.isAside(id, executed) {
			_, dead := slices.BinarySearch(r.Dead, id)
			worth = asideToo && !dead
		}
		if r.living[id] && (r.Mode != explore || worth) {
			mutants = append(mutants, id)
		}
	}
	slices.Sort(mutants)
	return mutants
}

func (r *runner) isKilled(i, mutant int, original outcome, stable func() bool, limit int64) bool {
	mutated, executed := r.try(i, mutant, 0, limit)
	r.spent += executed.Steps + r.Cost*stepsPerCall
	if mutated.ending == outOfSteps || executed.Steps > limit {
		r.timeOuts[mutant]++
		r.living[mutant] = r.Mode != explore || r.timeOuts[mutant] < timeOutsTried
		return false
	}
	if mutated.ending == unstable || reflect.DeepEqual(mutated, original) || !stable() {
		return false
	}
	// A mutant that damaged the package's variables would falsify every later call.
	after, _ := r.observe(i, 0, 0, limit)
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
