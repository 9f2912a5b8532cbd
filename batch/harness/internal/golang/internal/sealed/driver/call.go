//go:build go1.21

package driver

import (
	"fmt"
	"reflect"
	"runtime"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/sealed/hooks"
)

type outcome struct {
	ending  string
	results []wireValue
	message string
}

// call decodes the arguments afresh, because a function may modify them.
func call(function any, args []wireValue) (result outcome) {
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
	Calling = false
	out := callee.Call(in)
	e := encoder{room: resultRoom}
	var results []wireValue
	for _, v := range out {
		results = append(results, e.encode(v))
	}
	if e.room < 0 {
		return outcome{ending: unwieldy}
	}
	return outcome{ending: returned, results: results}
}

func crashed(raised any) outcome {
	const longest = 200
	if !Calling {
		return outcome{ending: unwieldy}
	}
	if _, ok := raised.(hooks.OutOfSteps); ok {
		return outcome{ending: outOfSteps}
	}
	message := fmt.Sprint(raised)
	result := outcome{ending: panicked, message: message[:min(len(message), longest)]}
	if _, ok := raised.(runtime.Error); ok {
		result.ending = faulted
	}
	return result
}
