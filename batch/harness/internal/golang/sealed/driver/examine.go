//go:build go1.21 && linux

package driver

import (
	"encoding/json"
	"maps"
	"math/bits"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
)

// A runner runs one job.
type runner struct {
	job
	function  any
	explores  bool
	living    map[int]bool
	seen      map[int]bool
	timeOuts  map[int]int
	spent     int64
	progress  *progress
	uncounted int64 // what each call of the present case spends beside its steps
}

func newRunner(j job, shared *progress) *runner {
	return &runner{
		job: j, function: Functions[j.Symbol], explores: j.Mode == explore,
		living: setOf(j.Mutants), seen: setOf(j.Seen), timeOuts: map[int]int{}, progress: shared,
	}
}

func setOf(numbers []int) map[int]bool {
	set := make(map[int]bool, len(numbers))
	for _, n := range numbers {
		set[n] = true
	}
	return set
}

func (r *runner) run(reports *json.Encoder) error {
	var met []int // the required kills that a case has just made
	for i := range r.Cases {
		if r.spent > r.Budget.Most && (r.explores || r.RequiredKills != nil) {
			r.progress.unaffordable.Store(int64(len(r.Cases) - i))
			break
		}
		if len(met) > 0 && slices.Equal(met, r.RequiredKills[i]) {
			continue
		}
		report := r.examine(i)
		if r.RequiredKills != nil && len(report.Kills) == len(r.RequiredKills[i]) {
			met = r.RequiredKills[i]
		}
		if !r.explores || len(report.Features)+len(report.Kills) > 0 {
			if err := reports.Encode(report); err != nil {
				return err
			}
		}
	}
	return nil
}

// try makes one call, after noting which, in case it is the process's last.
func (r *runner) try(i, mutant, world int, limit int64) (answer, hooks.Call) {
	r.progress.at.Store(int64(i))
	r.progress.mutant.Store(int64(mutant))
	return r.observe(i, mutant, world, limit)
}

var firstDay = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// observe makes a call in a world. Each has another date, a clock of another speed and another order of maps.
func (r *runner) observe(i, mutant, world int, limit int64) (answer, hooks.Call) {
	// Chosen so that 32 worlds cover the months, weekdays and hours, over 37 years.
	const apart = 421*24*time.Hour + 5*time.Hour + 7*time.Minute + 11013*time.Millisecond
	speed := [...]time.Duration{0, 2 * time.Second, time.Microsecond, time.Millisecond}[world%4]
	hooks.SetClock(firstDay.Add(time.Duration(world)*apart), speed)
	hooks.ReverseMaps = world%2 == 1
	r.progress.calls.Add(1)
	var result answer
	executed := hooks.Observe(mutant, limit, func() { result = call(r.function, r.Cases[i]) })
	if executed.Taint != "" {
		if result = (answer{ending: unstable, message: executed.Taint}); strings.HasPrefix(executed.Taint, hooks.BarredMarker) {
			result.ending, result.message = whyDead(hooks.ExitBarred, executed.Taint)
		}
		r.progress.unfit.Store(true) // it may have left a timer
	}
	return result, executed
}

func (r *runner) spend(executed hooks.Call) {
	r.spent += executed.Steps + r.Cost*r.Budget.Overhead + r.uncounted
}

// workOn guesses the steps that a call takes in other packages, which count none, from the size of its arguments.
func workOn(values []wireValue) (steps int64) {
	const stepsPerValue = 20
	for _, v := range values {
		steps += stepsPerValue + int64(len(v.Text)) + workOn(v.Items)
	}
	return steps
}

func (r *runner) examine(i int) report {
	r.uncounted = workOn(r.Cases[i])
	original, executed := r.try(i, 0, 0, r.Budget.CallSteps)
	r.spend(executed)
	result := report{Case: i, Place: executed.Place, Steps: executed.Steps, Features: r.unseen(original.ending, executed)}
	novel := len(result.Features) > 0
	// Most calls show nothing, and are not worth repeating.
	stable := sync.OnceValue(func() bool { return r.repeats(i, original, executed) })
	if original.ending == returned && (novel || !r.explores) && !stable() {
		original, result.Features = answer{ending: unstable}, r.unseen(unstable, executed)
	}
	limit := r.Budget.MutantFactor*executed.Steps + r.Budget.MutantSteps
	for _, id := range r.worthTrying(i, original, executed, novel) {
		if executed.Hits[id] > 0 && r.isKilled(i, id, original, stable, limit) {
			result.Kills = append(result.Kills, id)
			r.living[id] = !r.explores && r.spent <= r.Budget.Most
			if r.onlyInSetUp(id, executed) {
				result.InSetUp = append(result.InSetUp, id)
			}
		} else if r.RequiredKills != nil {
			break
		}
	}
	if result.Ending, result.Message = original.ending, original.message; !r.explores {
		result.Results = original.results
	}
	result.At, result.Deliberate = original.at, original.deliberate
	for id, visits := range executed.Hits {
		if r.Traced && visits > executed.SetUp[id] {
			result.Blocks = append(result.Blocks, id)
		}
	}
	for _, feature := range result.Features {
		r.seen[feature] = true
	}
	return result
}

func (r *runner) onlyInSetUp(id int, executed hooks.Call) bool {
	return r.Routes || executed.Hits[id] == executed.SetUp[id]
}

func (r *runner) repeats(i int, original answer, executed hooks.Call) bool {
	for world := 1; world <= r.Budget.Repeats; world++ {
		again, path := r.try(i, 0, world, 2*r.Budget.CallSteps)
		// Where the clock's speed decides the path, some speed in between may give other results.
		if !again.equals(original) || executed.Timed && !maps.Equal(path.Hits, executed.Hits) {
			return false
		}
	}
	return true
}

func (r *runner) worthTrying(i int, original answer, executed hooks.Call, novel bool) []int {
	switch {
	case original.ending != returned:
		return nil
	case r.RequiredKills != nil:
		return r.RequiredKills[i]
	case len(r.living) == 0, r.explores && !novel && r.spent > r.Budget.Ample:
		return nil
	}
	// Every call of a method runs its constructor, and most would tell nothing new of that.
	setUpToo := novel && (r.Cost == 1 || r.Routes || len(r.unseen(returned, hooks.Call{Hits: executed.SetUp})) > 0)
	var mutants []int
	for id := range executed.Hits {
		if !r.living[id] {
			continue
		}
		_, dead := slices.BinarySearch(r.Dead, id)
		if !r.explores || !r.onlyInSetUp(id, executed) || setUpToo && !dead {
			mutants = append(mutants, id)
		}
	}
	slices.Sort(mutants)
	return mutants
}

func (r *runner) isKilled(i, mutant int, original answer, stable func() bool, limit int64) bool {
	mutated, executed := r.try(i, mutant, 0, limit)
	r.spend(executed)
	if mutated.ending == outOfSteps || executed.Steps > limit {
		if r.timeOuts[mutant]++; r.explores && r.timeOuts[mutant] >= r.Budget.TimeOuts {
			r.living[mutant] = false
		}
		return false
	}
	if mutated.ending == unstable || mutated.equals(original) || !stable() {
		return false
	}
	// A mutant that damaged the package's variables would falsify every later call.
	r.progress.mutant.Store(int64(mutant))
	if after, _ := r.observe(i, 0, 0, limit); !after.equals(original) {
		os.Exit(1)
	}
	return true
}

// unseen returns the features of a call that no earlier one had.
func (r *runner) unseen(ending string, executed hooks.Call) (features []int) {
	const classes = 16
	add := func(feature int) {
		if r.explores && !r.seen[feature] {
			features = append(features, feature)
		}
	}
	if ending != returned {
		kind := slices.Index([]string{panicked, faulted, outOfSteps, unstable, unwieldy}, ending)
		add(executed.Place*classes + classes - 1 - kind)
		return features
	}
	add(0)
	for id, visits := range executed.Hits {
		add(id*classes + min(bits.Len32(visits), 4))
	}
	slices.Sort(features)
	return features
}
