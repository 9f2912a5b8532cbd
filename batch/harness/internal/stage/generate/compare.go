package generate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

// compare makes the same calls of a unit at the base and at the head.
func (g *generation) compare(ctx context.Context, unit adapter.Unit, caller search.Caller, results []search.Result) error {
	older := g.base.Counterpart(unit)
	if older == nil {
		return nil
	}
	older = older.Like(unit.Targets())
	var pairs []search.Pair
	targets := older.Targets()
	for i, target := range unit.Targets() {
		at := slices.IndexFunc(targets, func(old adapter.Target) bool { return old.Symbol == target.Symbol })
		if at >= 0 && !target.Property && results[i].Harmless() {
			pairs = append(pairs, search.Pair{
				Old: targets[at].Function, New: target.Function, Inputs: results[i].Inputs,
				Comparable: func(args []value.Value) bool {
					return older.Identify(target.Symbol, args) == unit.Identify(target.Symbol, args)
				},
				Differ: func(was, is search.Report) bool {
					return len(differing(older.Results(target.Symbol, was.Results), unit.Results(target.Symbol, is.Results))) > 0
				},
			})
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	g.env.Progress(unit.Name() + ", against the base")
	var compared []search.Comparison
	oldCaller, err := older.Caller(ctx)
	if err == nil {
		compared, err = search.Compare(ctx, oldCaller, caller, pairs, g.options())
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if reason, fatal := adapter.Fault(err); err != nil {
		g.manifest.Comparison.Gaps = append(g.manifest.Comparison.Gaps, runs.Gap{Subject: unit.Name(), Reason: reason})
		return fatal
	}
	for i, comparison := range compared {
		g.noteComparison(older, unit, pairs[i].New.Symbol, comparison)
	}
	return nil
}

func verdictOf(d *search.Difference) string {
	switch {
	case d.New.Ending != search.Returned:
		return runs.VerdictChanged + ": it now crashes"
	case d.Old.Ending != search.Returned:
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

func (g *generation) noteComparison(older, unit adapter.Unit, symbol string, comparison search.Comparison) {
	record := g.manifest.Comparison
	if comparison.Compared > 0 {
		record.Inputs[symbol] = comparison.Compared
	}
	d := comparison.Difference
	if d == nil {
		return
	}
	was, is := older.Results(symbol, d.Old.Results), unit.Results(symbol, d.New.Results)
	describe := func(report search.Report, results map[string]string) string {
		if report.Ending != search.Returned {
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
		Symbol: symbol, Reproducer: unit.Call(symbol, d.Args.Items), Old: describe(d.Old, was), New: describe(d.New, is), Verdict: verdictOf(d),
	})
}
