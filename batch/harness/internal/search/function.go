package search

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// An input is a function's arguments as one record, and the shape that it descends from.
type input struct {
	args  value.Value
	shape string
	kept  bool // by the last run
	effort
	// Set by exploring.
	steps  int64
	long   bool // it needs the step limit of a long call
	killed bool // it was the first to kill some mutant
}

func byEffort(a, b input) int { return a.compare(b.effort) }

// A pick is a case on its way into a test, or a crash on its way into a finding.
type pick struct {
	input
	report        driver.Report
	requiredKills []int         // the mutants that it was chosen to kill
	settled       bool          // no plainer input does the same
	confirmed     bool          // its results have held on other machines
	combined      []value.Value // several changes at once, each of which did no harm alone
}

// A functionSearch is the search for one function.
type functionSearch struct {
	Function
	dead    map[int]bool // the mutants that any function of the search kills
	reader  *reader
	source  *inputSource
	budget  int
	mutants []int

	tried      map[string]bool
	surveyed   map[string]bool // tried as a long call
	seen       map[int]bool
	killed     map[int]bool
	fatal      map[int]bool // mutants that end or corrupt the process, and are not tried again
	corpus     []input
	endings    map[driver.Ending]string // a message for each ending that was seen
	candidates []*pick                  // measured, and not yet picked
	picks      []*pick
	crashes    []*pick
	lost       [][]value.Value

	deaths, unstable int
	rounds, barren   int
	unaffordable     int // inputs in tried that no budget was left for
	stalled          bool
	obstacle         runs.Obstacle
}

func newFunctionSearch(function Function, options Options, dead map[int]bool) *functionSearch {
	source := newInputSource(function, options)
	return &functionSearch{
		Function: function, dead: dead, source: source, reader: newReader(function, source.params),
		budget: options.Cases, mutants: options.Mutants,
		tried: map[string]bool{}, surveyed: map[string]bool{},
		seen: map[int]bool{}, killed: map[int]bool{}, fatal: map[int]bool{},
		endings: map[driver.Ending]string{},
	}
}

func (s *functionSearch) isOver() bool { return s.obstacle.Reason != "" || s.refuted() }

func (s *functionSearch) inputsOf(calls []value.Value, origin string) (inputs []input) {
	for _, args := range calls {
		inputs = append(inputs, input{args: args, shape: origin, kept: origin == fromLastRun, effort: s.reader.effortOf(args)})
	}
	return inputs
}

func casesOf(inputs []input) [][]value.Value {
	var cases [][]value.Value
	for _, in := range inputs {
		cases = append(cases, in.args.Items)
	}
	return cases
}

func (s *functionSearch) mutantsWhere(killed bool) []int {
	return slices.DeleteFunc(slices.Clone(s.mutants), func(id int) bool {
		return s.fatal[id] || s.killed[id] != killed
	})
}
