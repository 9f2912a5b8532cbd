package search

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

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
	killed bool // it was the first to kill some mutant
}

func bySize(a, b input) int { return cmp.Compare(a.size, b.size) }

// A pick is a case on its way into a test, or a crash on its way into a finding.
type pick struct {
	input
	report  Report
	duty    []int // the mutants that it was chosen to kill
	settled bool  // no simpler input does the same
}

// together is what the hunts of one search share. A mutant in a constructor is then one test's to kill, and not every method's.
type together struct {
	dead     map[int]bool
	assigned map[int]bool
}

func newTogether() *together { return &together{dead: map[int]bool{}, assigned: map[int]bool{}} }

// A hunt is the search for one function.
type hunt struct {
	Function
	*together
	source  *inputSource
	budget  int
	mutants []int

	tried   map[string]bool
	seen    map[int]bool
	killed  map[int]bool
	fatal   map[int]bool // mutants that end or corrupt the process, and are not tried again
	corpus  []input
	endings map[Ending]string // a message for each ending that was seen
	picks   []*pick
	crashes []*pick
	lost    [][]value.Value

	deaths, unstable int
	rounds, barren   int
	stalled          bool
	obstacle         runs.Obstacle
}

func newHunt(function Function, options Options, all *together) *hunt {
	return &hunt{
		Function: function, together: all, source: newInputSource(function, options), budget: options.Cases, mutants: options.Mutants,
		tried: map[string]bool{}, seen: map[int]bool{}, killed: map[int]bool{}, fatal: map[int]bool{}, endings: map[Ending]string{},
	}
}

func casesOf(inputs []input) [][]value.Value {
	var cases [][]value.Value
	for _, in := range inputs {
		cases = append(cases, in.args.Items)
	}
	return cases
}

func (h *hunt) mutantsWhere(killed bool) []int {
	return slices.DeleteFunc(slices.Clone(h.mutants), func(id int) bool { return h.fatal[id] || h.killed[id] != killed })
}

func (h *hunt) explore() *request {
	if h.deaths >= deathLimit || h.barren >= barrenRounds || len(h.tried) >= h.budget || h.refuted() {
		return nil
	}
	if h.source.options.Aimed && len(h.mutants) == 0 && h.rounds >= briefRounds {
		return nil
	}
	// The first rounds are small, since they are all that a simple function needs.
	size := h.budget / 32 << min(h.rounds, 2)
	if h.Cost > 1 {
		size /= 3
	}
	h.rounds, h.barren = h.rounds+1, h.barren+1
	inputs := slices.DeleteFunc(h.source.draw(max(size, 1), h.corpus), func(in input) bool {
		key := in.args.Key()
		repeated := h.tried[key]
		h.tried[key] = true
		return repeated
	})
	// The first input to show something is the one kept, so the simple ones go first.
	for i := range inputs {
		inputs[i].size = inputs[i].args.Size()
	}
	slices.SortStableFunc(inputs, bySize)
	// Ahead of all others, since a function is given up after a few lost processes.
	for _, args := range slices.Backward(h.Starting) {
		inputs, h.tried[args.Key()] = slices.Insert(inputs, 0, input{args: args, shape: fromStore, size: args.Size()}), true
	}
	for _, args := range slices.Backward(h.Kept) {
		if h.rounds == 1 {
			inputs, h.tried[args.Key()] = slices.Insert(inputs, 0, input{args: args, shape: fromLastRun, size: args.Size(), kept: true}), true
		}
	}
	h.Starting = nil
	job := Job{Mode: Explore, Cases: casesOf(inputs), Mutants: h.mutantsWhere(false), Seen: slices.Sorted(maps.Keys(h.seen)), Dead: slices.Sorted(maps.Keys(h.dead))}
	return &request{job: job, done: func(reports []Report) {
		for _, report := range reports {
			h.learn(inputs[report.Case], report)
		}
	}}
}

func (h *hunt) refuted() bool { return h.Property && len(h.crashes) > 0 }

func (h *hunt) learn(in input, report Report) {
	h.barren = 0
	if h.endings[report.Ending] == "" {
		h.endings[report.Ending] = report.Message
	}
	for _, feature := range report.Features {
		h.seen[feature] = true
	}
	for _, id := range report.Kills {
		h.killed[id], h.dead[id] = true, true
	}
	switch report.Ending {
	case Returned:
		in.killed = len(report.Kills) > 0
		h.corpus = append(h.corpus, in)
	case Died, Stalled:
		h.lost = append(h.lost, in.args.Items)
	case Panicked, Faulted, OutOfStep, Overflowed:
		if !slices.ContainsFunc(h.crashes, func(c *pick) bool { return sameCrash(c.report, report) }) {
			h.crashes = append(h.crashes, &pick{input: in, report: report})
		}
	}
}

var digits = regexp.MustCompile(`-?\d+`)

// sameCrash ignores what a message says of the input, which shrinking changes.
func sameCrash(a, b Report) bool {
	switch {
	case a.Ending != b.Ending:
		return false
	case a.Ending == Faulted:
		return a.Place == b.Place && digits.ReplaceAllString(a.Message, "") == digits.ReplaceAllString(b.Message, "")
	}
	return a.Ending != Panicked || a.Place == b.Place
}

func (h *hunt) noteDeath(death Death) {
	h.deaths++
	switch death.Ending {
	case Unbuilt:
		h.obstacle = runs.Obstacle{Reason: runs.ReasonDidNotBuild, Detail: "The generated call does not compile: " + death.Message}
	case NeedsNetwork:
		h.obstacle = runs.Obstacle{Reason: runs.ReasonNeedsNetwork, Detail: cmp.Or(death.Message, "It tried to use the network, which the sandbox refuses.")}
	case HasEffects:
		h.obstacle = runs.Obstacle{Reason: runs.ReasonSideEffects, Detail: cmp.Or(death.Message, "It uses files or starts processes, which a test with generated inputs must not do.")}
	}
}

// confirmHang keeps a call that ran out of steps only if far more steps do not help.
func (h *hunt) confirmHang() *request {
	i := slices.IndexFunc(h.crashes, func(c *pick) bool { return c.report.Ending == OutOfStep })
	if i < 0 {
		return nil
	}
	hang := h.crashes[i]
	h.crashes = slices.Delete(h.crashes, i, i+1)
	return &request{job: Job{Mode: Patient, Cases: casesOf([]input{hang.input})}, done: func(reports []Report) {
		if len(reports) == 1 && (reports[0].Ending == OutOfStep || reports[0].Ending == Overflowed) {
			hang.report = reports[0]
			h.crashes = append(h.crashes, hang)
		}
	}}
}
