package search

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

func (s *functionSearch) result() Result {
	result := Result{
		Symbol: s.Symbol, Lost: s.lost, Inputs: s.worthKeeping(), Tried: max(len(s.tried)-s.unaffordable, 0),
		Unstable: s.unstable, Stalled: s.stalled, Obstacle: s.obstacle,
	}
	if s.obstacle.Reason != "" || s.refuted() {
		return result
	}
	kinds := map[driver.Ending]string{
		driver.Panicked: runs.CrashPanic, driver.Faulted: runs.CrashFault,
		driver.Overflowed: runs.CrashFault, driver.OutOfStep: runs.CrashHang,
	}
	for _, c := range s.crashes {
		result.Crashes = append(result.Crashes, Crash{
			Kind: kinds[c.report.Ending], Message: c.report.Message, Shape: c.shape, Args: c.args.Items,
			Extreme: s.reader.isExtreme(c.args), OwnFormat: s.hasOwnFormat(c.args),
			At: c.report.At, Block: c.report.Place, Deliberate: c.report.Deliberate,
		})
	}
	slices.SortFunc(s.picks, func(a, b *pick) int { return byEffort(a.input, b.input) })
	for _, p := range s.picks {
		id := runs.Digest([]byte(strconv.Quote(s.Symbol) + p.args.Key()))
		when, also := s.when(p)
		result.Cases = append(result.Cases, Case{ID: id, Args: p.args.Items, Results: p.report.Results, Shape: p.shape, When: when, Also: also})
		result.Kills = append(result.Kills, p.requiredKills...)
	}
	if len(result.Cases) == 0 {
		result.Obstacle = s.whyNothing()
	}
	return result
}

func (s *functionSearch) worthKeeping() []value.Value {
	var all []value.Value
	for _, in := range s.corpus {
		all = append(all, in.args)
	}
	for _, p := range slices.Concat(s.picks, s.crashes) {
		all = append(all, p.args)
	}
	return all
}

func (s *functionSearch) whyNothing() runs.Obstacle {
	if why, barred := s.endings[driver.NeedsNetwork]; barred {
		return runs.Obstacle{Reason: runs.ReasonNeedsNetwork, Detail: why}
	} else if why, barred := s.endings[driver.HasEffects]; barred {
		return runs.Obstacle{Reason: runs.ReasonSideEffects, Detail: why}
	}
	if why, unstable := s.endings[driver.Unstable]; unstable || s.unstable > 0 {
		why = cmp.Or(why, "The same call gave different results at other times or in other processes.")
		return runs.Obstacle{Reason: runs.ReasonUnrepeatable, Detail: why}
	}
	detail := "No readable input showed the difference that any mutant makes."
	switch {
	case len(s.corpus) == 0:
		detail = "No call returned a result that a test could assert."
		for _, ending := range slices.Sorted(maps.Keys(s.endings)) {
			detail += " One ended as " + string(ending) + "."
		}
	case len(s.killable(true)) > 0:
		detail = "The tests of other functions kill all that its calls do."
	case s.source.options.Aimed && len(s.killed) == 0:
		detail = "No input showed a mutant that the repository's tests miss."
	}
	return runs.Obstacle{Reason: runs.ReasonNoTest, Detail: detail}
}

// hasOwnFormat is false for a function whose only argument is a format, since reading that is then its job.
func (s *functionSearch) hasOwnFormat(args value.Value) bool {
	i := slices.IndexFunc(s.Params, func(t *value.Type) bool { return slices.Contains([]string{"format", "fmt", "layout"}, t.Name) })
	return i >= 0 && len(s.Params) > 1 && len(s.Real) > 0 &&
		!slices.ContainsFunc(s.Real, func(call value.Value) bool { return call.Items[i].Key() == args.Items[i].Key() })
}

// isExtreme reports whether some arguments hold a huge number that no person has written for the function.
func (r *reader) isExtreme(args value.Value) (extreme bool) {
	const huge = 1 << 16
	eachScalar(r.params, args, func(t *value.Type, v value.Value) {
		_, known := r.numbers[v.Text]
		extreme = extreme || t.Numeric() && !known && (v.Float() > huge || v.Float() < -huge)
	})
	return extreme
}
