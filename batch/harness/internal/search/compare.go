package search

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Pair is one function in two versions of the code.
type Pair struct {
	Old, New Function
	// Inputs are those that the search of the new version found worth keeping.
	Inputs []value.Value
	// Crashes are inputs on which the new version crashes.
	Crashes []value.Value
	// Comparable reports whether both versions take some arguments as the same call.
	Comparable func(args []value.Value) bool
	// Differ is given two reports of calls that returned.
	Differ func(older, newer driver.Report) bool
}

// A Comparison is what two versions of a function did with the same inputs.
type Comparison struct {
	Compared   int // inputs on which both gave a result that repeats
	Difference *Difference
	Blocks     []int         // of the new version, which those inputs ran
	NewCrashes []value.Value // those of the pair's on which the old version returns
}

// A Difference is the simplest input found on which the versions disagree.
type Difference struct {
	Args     value.Value
	Old, New driver.Report
}

// Compare explores the old version too, since code that was removed leaves no trace in the new.
func Compare(ctx context.Context, older, newer Caller, pairs []Pair, options Options) ([]Comparison, error) {
	defer release(older)
	defer release(newer)
	options.Mutants = nil
	c := comparer{pairs, [2]Caller{older, newer}, options, make([]Comparison, len(pairs))}
	searches := c.searches(0)
	for range exploreRounds {
		if err := takeStep(ctx, older, searches, (*functionSearch).explore); err != nil {
			return nil, err
		}
	}
	inputs := make([][]value.Value, len(pairs))
	for i, s := range searches {
		inputs[i] = slices.Concat(pairs[i].Inputs, s.worthKeeping())
		// Those are few, and each is the simplest of its kind, where two formulas often agree.
		for _, in := range s.source.draw(options.Cases/32/max(s.Cost/50, 1), s.corpus) {
			inputs[i] = append(inputs[i], in.args)
		}
	}
	for round := 0; round <= shrinkRounds; round++ {
		found, err := c.try(ctx, driver.Measure, inputs, round == 0)
		if err != nil {
			return nil, err
		}
		for i, difference := range found {
			if inputs[i] = nil; difference != nil {
				c.results[i].Difference = difference
				inputs[i] = simplifications(searches[i].source.params, difference.Args)
			}
		}
	}
	if err := c.findNewCrashes(ctx); err != nil {
		return nil, err
	}
	// A result that changes by itself is no difference between the versions.
	for i, result := range c.results {
		if inputs[i] = nil; result.Difference != nil {
			inputs[i] = []value.Value{result.Difference.Args}
		}
	}
	confirmed, err := c.try(ctx, driver.Confirm, inputs, false)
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

func (c *comparer) findNewCrashes(ctx context.Context) error {
	for n := 0; slices.ContainsFunc(c.pairs, func(pair Pair) bool { return n < len(pair.Crashes) }); n++ {
		inputs := make([][]value.Value, len(c.pairs))
		for i, pair := range c.pairs {
			if n < len(pair.Crashes) {
				inputs[i] = []value.Value{pair.Crashes[n]}
			}
		}
		found, err := c.try(ctx, driver.Measure, inputs, false)
		if err != nil {
			return err
		}
		for i, difference := range found {
			if difference != nil && difference.Old.Ending == driver.Returned && difference.New.Ending != driver.Returned {
				c.results[i].NewCrashes = append(c.results[i].NewCrashes, difference.Args)
			}
		}
	}
	return nil
}

func (c *comparer) searches(side int) []*functionSearch {
	var searches []*functionSearch
	all := map[int]bool{}
	for _, pair := range c.pairs {
		searches = append(searches, newFunctionSearch([2]Function{pair.Old, pair.New}[side], c.options, all))
	}
	return searches
}

// try returns, for each pair, the simplest of its inputs that shows a difference, or nil.
func (c *comparer) try(
	ctx context.Context, mode driver.Mode, inputs [][]value.Value, count bool,
) ([]*Difference, error) {
	searches := [2][]*functionSearch{c.searches(0), c.searches(1)}
	for i, pair := range c.pairs {
		inputs[i] = slices.DeleteFunc(inputs[i], func(args value.Value) bool {
			return !searches[0][i].source.params.Admits(args) || !searches[1][i].source.params.Admits(args) ||
				!pair.Comparable(args.Items)
		})
		slices.SortFunc(inputs[i], value.Simpler)
		inputs[i] = slices.CompactFunc(inputs[i], func(a, b value.Value) bool { return a.Key() == b.Key() })
	}
	reports := map[*functionSearch][]driver.Report{}
	for side, caller := range c.callers {
		err := takeStep(ctx, caller, searches[side], func(s *functionSearch) *request {
			job := driver.Job{Mode: mode, Fresh: mode == driver.Confirm, Traced: count && side == 1}
			for _, args := range inputs[slices.Index(searches[side], s)] {
				job.Cases = append(job.Cases, args.Items)
			}
			return &request{job: job, done: func(all []driver.Report) { reports[s] = all }}
		})
		if err != nil {
			return nil, err
		}
	}
	found := make([]*Difference, len(c.pairs))
	for i, pair := range c.pairs {
		for _, older := range reports[searches[0][i]] {
			others := reports[searches[1][i]]
			at := slices.IndexFunc(others, func(newer driver.Report) bool { return newer.Case == older.Case })
			if at < 0 || !decided(older) || !decided(others[at]) {
				continue
			}
			newer := others[at]
			if count {
				c.results[i].Compared++
				c.results[i].Blocks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.results[i].Blocks, newer.Blocks))))
			}
			returned := older.Ending == driver.Returned
			endsAlike := returned == (newer.Ending == driver.Returned)
			if found[i] == nil && (!endsAlike || returned && pair.Differ(older, newer)) {
				found[i] = &Difference{inputs[i][older.Case], older, newer}
			}
		}
	}
	return found, nil
}

// decided leaves out a call that ran out of steps, which may only be slower.
func decided(r driver.Report) bool {
	return r.Ending == driver.Returned || r.Ending == driver.Panicked || r.Ending == driver.Faulted
}
