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

type answer struct {
	ending  string
	results []wireValue
	message string
}

func (a answer) equals(other answer) bool {
	return a.ending == other.ending && a.message == other.message && compareValues(a.results, other.results) == 0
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
	return result
}
