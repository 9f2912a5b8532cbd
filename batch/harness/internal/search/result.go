package search

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

func (h *hunt) result() Result {
	result := Result{Symbol: h.Symbol, Lost: h.lost, Inputs: h.worthKeeping(), Tried: len(h.tried), Unstable: h.unstable, Stalled: h.stalled, Obstacle: h.obstacle}
	if h.obstacle.Reason != "" || h.refuted() {
		return result
	}
	kinds := map[Ending]string{Panicked: runs.CrashPanic, Faulted: runs.CrashFault, Overflowed: runs.CrashFault, OutOfStep: runs.CrashHang}
	for _, c := range h.crashes {
		result.Crashes = append(result.Crashes, Crash{
			Kind: kinds[c.report.Ending], Message: c.report.Message, Shape: c.shape, Args: c.args.Items, Extreme: isExtreme(h.source.params, c.args),
		})
	}
	slices.SortFunc(h.picks, func(a, b *pick) int { return value.Simpler(a.args, b.args) })
	for _, p := range h.picks {
		id := runs.Digest([]byte(strconv.Quote(h.Symbol) + p.args.Key()))
		result.Cases = append(result.Cases, Case{ID: id, Args: p.args.Items, Results: p.report.Results, Shape: p.shape})
	}
	if len(result.Cases) == 0 {
		result.Obstacle = h.whyNothing()
	}
	return result
}

func (h *hunt) worthKeeping() []value.Value {
	var all []value.Value
	for _, in := range h.corpus {
		all = append(all, in.args)
	}
	for _, p := range slices.Concat(h.picks, h.crashes) {
		all = append(all, p.args)
	}
	return all
}

func (h *hunt) whyNothing() runs.Obstacle {
	if why, unstable := h.endings[Unstable]; unstable || h.unstable > 0 {
		return runs.Obstacle{Reason: runs.ReasonUnrepeatable, Detail: cmp.Or(why, "The same call gave different results at other times or in other processes.")}
	}
	if len(h.corpus) > 0 && h.source.options.Aimed && len(h.killed) == 0 {
		return runs.Obstacle{Reason: runs.ReasonNoTest, Detail: "No input showed a mutant that the repository's tests miss."}
	}
	if len(h.corpus) > 0 {
		return runs.Obstacle{Reason: runs.ReasonNoTest, Detail: "No readable input showed the difference that any mutant makes."}
	}
	detail := "No call returned a result that a test could assert."
	for _, ending := range slices.Sorted(maps.Keys(h.endings)) {
		detail += " One ended as " + string(ending) + "."
	}
	return runs.Obstacle{Reason: runs.ReasonNoTest, Detail: detail}
}

func isExtreme(t *value.Type, v value.Value) bool {
	const huge = 1 << 16
	if t.Numeric() {
		return v.Float() > huge || v.Float() < -huge
	}
	for i, item := range v.Items {
		if isExtreme(t.Item(v, i), item) {
			return true
		}
	}
	return false
}
