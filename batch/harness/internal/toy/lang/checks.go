package lang

import (
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Check is a test. In a file it is a line "check NAME", and then lines such as "twice(3) is 6".
type Check struct {
	Name string
	Rows []string
}

// Checks reads a file of them.
func Checks(file string) (checks []Check) {
	for _, text := range strings.Split("\n"+file, "\ncheck ")[1:] {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		checks = append(checks, Check{lines[0], lines[1:]})
	}
	return checks
}

// A Verdict is how a check went.
type Verdict struct {
	Failure  string // the row that did not hold
	TimedOut bool
	Lines    []int
}

// Run stops at the first row that does not hold.
func (c Check) Run(p Program) (v Verdict) {
	for _, row := range c.Rows {
		call, want, _ := strings.Cut(row, " is ")
		e := p.Call(call)
		if v.Lines = append(v.Lines, e.Lines...); e.Result != want {
			return Verdict{row, e.Ending == driver.OutOfStep, v.Lines}
		}
	}
	return v
}

// Write writes a call.
func Write(symbol string, args []value.Value) string {
	var words []string
	for _, arg := range args {
		var items []string
		for _, item := range arg.Items {
			items = append(items, string(item.Text))
		}
		if words = append(words, string(arg.Text)); arg.Text == "" {
			words[len(words)-1] = "[" + strings.Join(items, ",") + "]"
		}
	}
	return symbol + "(" + strings.Join(words, " ") + ")"
}

// A Request is the interpreter's work. A call leaves nothing behind, so one process can do all of it.
type Request struct {
	Source string
	Jobs   []driver.Job
	Trials []Trial
}

// A Trial is some checks with one switch on.
type Trial struct {
	Switch int
	Checks []Check
}

// A Response has an outcome for each job, and for each trial the verdicts of its checks.
type Response struct {
	Outcomes []driver.Outcome
	Verdicts [][]Verdict
}
