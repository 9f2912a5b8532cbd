package search

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Measuring costs inputs times mutants, so only this many inputs that killed nothing new get a second look.
const bystanders = 100

// measure tries the inputs worth keeping against every mutant that the function killed.
func (h *hunt) measure() *request {
	if h.source.options.Aimed && len(h.killed) == 0 {
		return nil
	}
	var inputs, others []input
	for _, args := range h.Kept {
		inputs = append(inputs, input{args: args, shape: fromLastRun, kept: true})
	}
	for _, in := range h.corpus {
		if in.killed && !in.kept {
			inputs = append(inputs, in)
		} else if !in.kept {
			others = append(others, in)
		}
	}
	slices.SortStableFunc(others, bySize)
	inputs = append(inputs, others[:min(len(others), max(bystanders/max(h.Cost, 1), 10))]...)
	job := Job{Mode: Measure, Cases: casesOf(inputs), Mutants: h.mutantsWhere(true)}
	return &request{job: job, done: func(reports []Report) {
		for _, report := range reports {
			switch report.Ending {
			case Returned:
				h.picks = append(h.picks, &pick{input: inputs[report.Case], report: report})
				for _, id := range report.Kills {
					h.assigned[id] = h.assigned[id] || !h.Property && !slices.Contains(report.Aside, id)
				}
			case Unstable:
				h.unstable++
			}
		}
	}}
}

// choose picks the fewest inputs that kill what the call itself runs, and what is left for it of the rest.
func (h *hunt) choose() *request {
	for _, p := range h.picks {
		p.report.Kills = slices.DeleteFunc(p.report.Kills, func(id int) bool { return h.assigned[id] && slices.Contains(p.report.Aside, id) })
	}
	h.picks = cover(h.picks)
	for _, p := range h.picks {
		for _, id := range p.duty {
			h.assigned[id] = h.assigned[id] || !h.Property
		}
	}
	return nil
}

// cover greedily picks candidates until none adds a kill, and gives each its duty. The last run's go first, as they are.
func cover(candidates []*pick) []*pick {
	slices.SortFunc(candidates, func(a, b *pick) int { return value.Simpler(a.args, b.args) })
	covered := map[int]bool{}
	var picks []*pick
	for {
		var best *pick
		var bestDuty []int
		for _, candidate := range candidates {
			duty := slices.DeleteFunc(slices.Clone(candidate.report.Kills), func(id int) bool { return covered[id] })
			if len(duty) > 0 && (best == nil || candidate.kept && !best.kept || candidate.kept == best.kept && len(duty) > len(bestDuty)) {
				best, bestDuty = candidate, duty
			}
		}
		if best == nil {
			return picks
		}
		for _, id := range bestDuty {
			covered[id] = true
		}
		best.duty, best.settled = bestDuty, best.kept
		picks = append(picks, best)
	}
}

// shrink replaces each pick by the simplest neighbour that does its duty, or crashes the same way.
func (h *hunt) shrink() *request {
	var inputs []input
	var owners []*pick
	var duties [][]int
	// A caller may run out of budget, and a call that runs out of steps costs the most.
	ordered := slices.Concat(h.crashes, h.picks)
	slices.SortStableFunc(ordered, func(a, b *pick) int { return a.cost() - b.cost() })
	for _, p := range ordered {
		// Each try at an overflow would cost a process.
		if p.settled || p.report.Ending == Overflowed {
			continue
		}
		p.settled = true
		for _, args := range simplifications(h.source.params, p.args) {
			inputs, owners = append(inputs, input{args: args, shape: p.shape}), append(owners, p)
			duties = append(duties, p.duty)
		}
	}
	job := Job{Mode: Measure, Cases: casesOf(inputs), Mutants: h.mutantsWhere(true), Duties: duties}
	return &request{job: job, done: func(reports []Report) {
		for _, report := range reports {
			p, in := owners[report.Case], inputs[report.Case]
			if p.isServedBy(report) && value.Simpler(in.args, p.args) < 0 {
				p.input, p.report, p.settled = in, report, false
			}
		}
	}}
}

func (p *pick) cost() int { return map[Ending]int{Returned: 1, OutOfStep: 2}[p.report.Ending] }

func (p *pick) isServedBy(report Report) bool {
	if p.report.Ending != Returned {
		return sameCrash(p.report, report)
	}
	return report.Ending == Returned && !slices.ContainsFunc(p.duty, func(id int) bool { return !slices.Contains(report.Kills, id) })
}

// observe takes the expected results from a process in which no mutant has run.
func (h *hunt) observe() *request {
	var distinct []*pick
	for _, p := range h.picks {
		repeated := slices.ContainsFunc(distinct, func(other *pick) bool { return other.args.Key() == p.args.Key() })
		if !repeated && p.args.Size() <= readableSize {
			distinct = append(distinct, p)
		}
	}
	h.picks = distinct
	return h.remeasure(false, func(p *pick, report Report) bool {
		p.report = report
		return true
	})
}

// confirm cuts the cases whose results change with the process, the order of calls or the time zone.
func (h *hunt) confirm() *request {
	slices.Reverse(h.picks)
	return h.remeasure(true, func(p *pick, report Report) bool {
		return value.Value{Items: report.Results}.Key() == value.Value{Items: p.report.Results}.Key()
	})
}

func (h *hunt) remeasure(elsewhere bool, keep func(*pick, Report) bool) *request {
	job := Job{Mode: Measure}
	if elsewhere {
		job = Job{Mode: Confirm, OtherZone: true}
	}
	for _, p := range h.picks {
		job.Cases = append(job.Cases, p.args.Items)
	}
	return &request{job: job, done: func(reports []Report) {
		var kept []*pick
		for _, report := range reports {
			if p := h.picks[report.Case]; report.Ending == Returned && keep(p, report) {
				kept = append(kept, p)
			}
		}
		h.unstable += len(h.picks) - len(kept)
		h.picks = kept
	}}
}
