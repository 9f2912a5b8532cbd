package search

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Pair is one function in two versions of the code.
type Pair struct {
	Old, New Function
	// Inputs are those that the search of the new version found worth keeping.
	Inputs []value.Value
	// Comparable reports whether both versions take some arguments as the same call.
	Comparable func(args []value.Value) bool
	// Differ is given two reports of calls that returned.
	Differ func(older, newer Report) bool
}

// A Comparison is what two versions of a function did with the same inputs.
type Comparison struct {
	Compared   int // inputs on which both gave a result that repeats
	Difference *Difference
}

// A Difference is the simplest input found on which the versions disagree.
type Difference struct {
	Args     value.Value
	Old, New Report
}

// Compare explores the old version too, since code that was removed leaves no trace in the new.
func Compare(ctx context.Context, older, newer Caller, pairs []Pair, options Options) ([]Comparison, error) {
	options.Mutants = nil
	c := comparer{pairs: pairs, callers: [2]Caller{older, newer}, options: options, results: make([]Comparison, len(pairs))}
	hunts := c.hunts(0)
	for range exploreRounds {
		if err := takeStep(ctx, older, hunts, (*hunt).explore); err != nil {
			return nil, err
		}
	}
	inputs := make([][]value.Value, len(pairs))
	for i, h := range hunts {
		inputs[i] = slices.Concat(pairs[i].Inputs, h.worthKeeping())
		// Those are few, and each is the simplest of its kind, where two formulas often agree.
		for _, in := range h.source.draw(options.Cases/32/max(h.Cost/50, 1), h.corpus) {
			inputs[i] = append(inputs[i], in.args)
		}
	}
	for round := 0; round <= shrinkRounds; round++ {
		found, err := c.try(ctx, Measure, inputs, round == 0)
		if err != nil {
			return nil, err
		}
		for i, difference := range found {
			if inputs[i] = nil; difference != nil {
				c.results[i].Difference, inputs[i] = difference, simplifications(hunts[i].source.params, difference.Args)
			}
		}
	}
	// A result that changes by itself is no difference between the versions.
	for i, result := range c.results {
		if inputs[i] = nil; result.Difference != nil {
			inputs[i] = []value.Value{result.Difference.Args}
		}
	}
	confirmed, err := c.try(ctx, Confirm, inputs, false)
	for i, difference := range confirmed {
		c.results[i].Difference = difference
	}
	return c.results, err
}

type comparer struct {
	pairs   []Pair
	callers [2]Caller // old and new
	options Options
	results []Comparison
}

func (c *comparer) hunts(side int) []*hunt {
	var hunts []*hunt
	all := newTogether()
	for _, pair := range c.pairs {
		hunts = append(hunts, newHunt([2]Function{pair.Old, pair.New}[side], c.options, all))
	}
	return hunts
}

// try returns, for each pair, the simplest of its inputs that shows a difference, or nil.
func (c *comparer) try(ctx context.Context, mode Mode, inputs [][]value.Value, count bool) ([]*Difference, error) {
	hunts := [2][]*hunt{c.hunts(0), c.hunts(1)}
	for i, pair := range c.pairs {
		inputs[i] = slices.DeleteFunc(inputs[i], func(args value.Value) bool {
			return !hunts[0][i].source.params.Admits(args) || !hunts[1][i].source.params.Admits(args) || !pair.Comparable(args.Items)
		})
		slices.SortFunc(inputs[i], value.Simpler)
		inputs[i] = slices.CompactFunc(inputs[i], func(a, b value.Value) bool { return a.Key() == b.Key() })
	}
	reports := map[*hunt][]Report{}
	for side, caller := range c.callers {
		err := takeStep(ctx, caller, hunts[side], func(h *hunt) *request {
			job := Job{Mode: mode}
			for _, args := range inputs[slices.Index(hunts[side], h)] {
				job.Cases = append(job.Cases, args.Items)
			}
			return &request{job: job, done: func(all []Report) { reports[h] = all }}
		})
		if err != nil {
			return nil, err
		}
	}
	found := make([]*Difference, len(c.pairs))
	for i, pair := range c.pairs {
		for _, older := range reports[hunts[0][i]] {
			at := slices.IndexFunc(reports[hunts[1][i]], func(newer Report) bool { return newer.Case == older.Case })
			if at < 0 || !older.decided() || !reports[hunts[1][i]][at].decided() {
				continue
			}
			newer := reports[hunts[1][i]][at]
			if count {
				c.results[i].Compared++
			}
			returned := older.Ending == Returned
			if found[i] == nil && (returned != (newer.Ending == Returned) || returned && pair.Differ(older, newer)) {
				found[i] = &Difference{inputs[i][older.Case], older, newer}
			}
		}
	}
	return found, nil
}

// decided leaves out a call that ran out of steps, which may only be slower.
func (r Report) decided() bool {
	return r.Ending == Returned || r.Ending == Panicked || r.Ending == Faulted
}
