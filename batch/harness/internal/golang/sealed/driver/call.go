//go:build go1.21 && linux

package driver

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
)

// calling is true during the call itself. A row that fails before or after it is no fault of the function's.
var calling bool

// Begin comes once a row's inputs are built.
func Begin() {
	calling = true
	hooks.BeginCall()
}

// Sleep moves the call's clock on, where the printed test really waits.
func Sleep(d time.Duration) { hooks.AdvanceClock(d) }

// Setenv sets a variable for the call. The printed test could not set one with a zero byte.
func Setenv(name, value string) {
	if strings.ContainsRune(value, 0) {
		panic("a zero byte")
	}
	hooks.Setenv(name, value)
}

// End comes before a row's results are read.
func End() { calling = false }

// Made gives a row up whose constructor has found nothing, as a lookup may. No caller would go on with that.
func Made(object any) {
	if v := reflect.ValueOf(object); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		panic("nothing was made")
	}
}

// A knownError is one that the printed test tells by a sentinel or a type, and not by its text.
type knownError struct {
	error
	key string
}

// Known marks an error as one.
func Known(err error, key string) error { return knownError{err, key} }

type answer struct {
	ending  string
	results []wireValue
	message string
	// For a crash, its place in the repository, and whether the code there called panic itself.
	at         string
	deliberate bool
}

func (a answer) equals(other answer) bool {
	return a.ending == other.ending && a.message == other.message && compareValues(a.asserted(), other.asserted()) == 0
}

// asserted leaves out the text of a known error, which is the only result with both a text and items.
func (a answer) asserted() []wireValue {
	last := len(a.results) - 1
	if last < 0 || a.results[last].Text == "" || len(a.results[last].Items) == 0 {
		return a.results
	}
	return append(a.results[:last:last], wireValue{Items: a.results[last].Items})
}

// call decodes the arguments afresh, because a function may modify them.
func call(function any, args []wireValue) (result answer) {
	callee := reflect.ValueOf(function)
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = reflect.New(callee.Type().In(i)).Elem()
		decode(arg, in[i])
	}
	defer func() {
		if result.ending == "" {
			result = crashed(recover())
		}
	}()
	calling, hooks.RanOut = false, false
	out := callee.Call(in)
	if hooks.RanOut {
		return answer{ending: outOfSteps}
	}
	var results []wireValue
	for _, v := range out {
		e := encoder{room: resultRoom}
		if results = append(results, e.encode(v)); e.room < 0 {
			return answer{ending: unwieldy}
		}
	}
	return answer{ending: returned, results: results}
}

func crashed(raised any) answer {
	const longest = 200
	if !calling {
		return answer{ending: unwieldy}
	}
	if _, ok := raised.(hooks.OutOfSteps); ok {
		return answer{ending: outOfSteps}
	}
	message := fmt.Sprint(raised)
	result := answer{ending: panicked, message: message[:min(len(message), longest)]}
	if _, ok := raised.(runtime.Error); ok {
		result.ending = faulted
	}
	result.at, result.deliberate = placeOfPanic()
	result.deliberate = result.deliberate && result.ending == panicked
	return result
}

// placeOfPanic returns the innermost line of the repository on the stack, and whether no other code lies below it.
func placeOfPanic() (at string, innermost bool) {
	callers := make([]uintptr, 64)
	frames, innermost := runtime.CallersFrames(callers[:runtime.Callers(0, callers)]), true
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		file, isOwn := strings.CutPrefix(frame.File, repository)
		switch {
		case strings.Contains(frame.File, "fleetproof") || strings.HasPrefix(frame.Function, "runtime."):
		case isOwn && !strings.HasPrefix(file, "vendor/"):
			return fmt.Sprint(file, ":", frame.Line), innermost
		default:
			innermost = false
		}
	}
	return "", false
}
