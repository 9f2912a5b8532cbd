package generate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// compare makes the same calls of a unit at the base and at the head.
func (g *generation) compare(ctx context.Context, s *searched, caller search.Caller, results []search.Result) error {
	head, compares := s.Unit.(adapter.Comparer)
	counterpart, hadIt := g.work.Base.Counterpart(s).(adapter.Comparer)
	if !compares || !hadIt {
		return nil
	}
	older := counterpart.Like(stage.Whole(s.Unit))
	base := older.(adapter.Comparer)
	pairs := pairsOf(base, head, older.Targets(), s.Targets(), results, g.env.Focus != nil)
	if len(pairs) == 0 {
		return nil
	}
	// A change's own tests are the likeliest to show what it changes, also where they run no new code.
	for i, pair := range pairs {
		pairs[i].Inputs = slices.Concat(pair.Inputs, s.Generated.Real[pair.New.Symbol])
	}
	g.env.Progress(s.Name() + ", against the base")
	var compared []search.Comparison
	oldCaller, err := older.Caller(ctx)
	if err == nil {
		defer adapter.CloseCaller(oldCaller)
		compared, err = search.Compare(ctx, oldCaller, caller, pairs, g.options(s))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.Comparison = &runs.Comparison{Inputs: map[string]int{}}
	if reason, fatal := adapter.Fault(err); err != nil {
		s.Comparison.Gaps = []runs.Gap{{Subject: s.Name(), Reason: reason}}
		return fatal
	}
	for i, comparison := range compared {
		symbol := pairs[i].New.Symbol
		s.noteComparison(base, head, symbol, comparison)
		g.noteRan(s, symbol, comparison.Blocks)
		for _, args := range comparison.NewCrashes {
			s.newCrashes[s.Call(symbol, args.Items)] = true
		}
	}
	return nil
}

// pairsOf takes private functions only for a check, whose reviewer reads them too.
func pairsOf(base, head adapter.Comparer, older, newer []adapter.Target, results []search.Result, isCheck bool) (pairs []search.Pair) {
	for i, target := range newer {
		symbol := target.Symbol
		at := slices.IndexFunc(older, func(old adapter.Target) bool { return old.Symbol == symbol })
		if at >= 0 && !target.Property && (!target.Private || isCheck) && results[i].Harmless() {
			pairs = append(pairs, search.Pair{
				Old: older[at].Function, New: target.Function, Inputs: results[i].Inputs,
				Comparable: func(args []value.Value) bool { return base.Identify(symbol, args) == head.Identify(symbol, args) },
				Differ: func(was, is driver.Report) bool {
					return len(differing(base.Results(symbol, was.Results), head.Results(symbol, is.Results))) > 0
				},
			})
			for _, crash := range results[i].Crashes {
				if pair := &pairs[len(pairs)-1]; isCheck && crash.Kind != runs.CrashHang {
					pair.Crashes = append(pair.Crashes, value.Value{Items: crash.Args})
				}
			}
		}
	}
	return pairs
}

func verdictOf(d *search.Difference) string {
	switch {
	case d.New.Ending != driver.Returned:
		return runs.VerdictNowCrashes
	case d.Old.Ending != driver.Returned:
		return runs.VerdictChanged + ": it no longer crashes"
	}
	return runs.VerdictOtherResult
}

// differing names the results that both versions show, and that are not alike.
func differing(was, is map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(is)), func(name string) bool {
		old, shown := was[name]
		return !shown || old == is[name]
	})
}

func (s *searched) noteComparison(base, head adapter.Comparer, symbol string, comparison search.Comparison) {
	record := s.Comparison
	if comparison.Compared > 0 {
		record.Inputs[symbol] = comparison.Compared
	}
	d := comparison.Difference
	if d == nil {
		return
	}
	was, is := base.Results(symbol, d.Old.Results), head.Results(symbol, d.New.Results)
	describe := func(report driver.Report, results map[string]string) string {
		if report.Ending != driver.Returned {
			return "a crash"
		}
		names := differing(was, is)
		if len(names) == 0 { // the other crashed
			names = slices.Sorted(maps.Keys(results))
		}
		for i, name := range names {
			names[i] = name + " " + results[name]
		}
		return strings.Join(names, ", ")
	}
	record.Differences = append(record.Differences, runs.Difference{
		Symbol: symbol, Reproducer: s.Call(symbol, d.Args.Items),
		Old: describe(d.Old, was), New: describe(d.New, is), Verdict: verdictOf(d),
	})
}
