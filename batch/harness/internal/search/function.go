package search

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// Arguments longer than this are not fit for a table that people read.
const readableSize = 1200

// An input is a function's arguments as one record, and the shape that it descends from.
type input struct {
	args  value.Value
	shape string
	kept  bool // by the last run
	// Set by exploring.
	size   int
	steps  int64
	long   bool // it needs the step limit of a long call
	killed bool // it was the first to kill some mutant
}

func bySize(a, b input) int { return cmp.Compare(a.size, b.size) }

// A pick is a case on its way into a test, or a crash on its way into a finding.
type pick struct {
	input
	report        driver.Report
	requiredKills []int // the mutants that it was chosen to kill
	settled       bool  // no simpler input does the same
}

// sharedKills is what all functions of one search know. Every method's test calls the constructor.
// To avoid repeating cases, only one of those tests has to kill the constructor's mutants.
type sharedKills struct {
	dead     map[int]bool // some function kills it
	assigned map[int]bool // some function's test will
}

func newSharedKills() *sharedKills {
	return &sharedKills{dead: map[int]bool{}, assigned: map[int]bool{}}
}

// A functionSearch is the search for one function.
type functionSearch struct {
	Function
	*sharedKills
	source  *inputSource
	budget  int
	mutants []int

	tried    map[string]bool
	surveyed map[string]bool // tried as a long call
	seen     map[int]bool
	killed   map[int]bool
	fatal    map[int]bool // mutants that end or corrupt the process, and are not tried again
	corpus   []input
	endings  map[driver.Ending]string // a message for each ending that was seen
	picks    []*pick
	crashes  []*pick
	lost     [][]value.Value

	deaths, unstable int
	rounds, barren   int
	unaffordable     int // inputs in tried that no budget was left for
	stalled          bool
	obstacle         runs.Obstacle
}

func newFunctionSearch(function Function, options Options, all *sharedKills) *functionSearch {
	return &functionSearch{
		Function: function, sharedKills: all, source: newInputSource(function, options),
		budget: options.Cases, mutants: options.Mutants,
		tried: map[string]bool{}, surveyed: map[string]bool{},
		seen: map[int]bool{}, killed: map[int]bool{}, fatal: map[int]bool{},
		endings: map[driver.Ending]string{},
	}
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
