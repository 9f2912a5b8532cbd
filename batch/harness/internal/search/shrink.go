package search

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// shrink replaces each pick by the plainest neighbour that makes its required kills, or crashes the same way.
func (s *functionSearch) shrink() *request {
	var inputs []input
	var owners []*pick
	var required [][]int
	// A caller may run out of budget, and a call that runs out of steps costs the most.
	ordered := slices.Concat(s.crashes, s.picks)
	slices.SortStableFunc(ordered, func(a, b *pick) int { return a.cost() - b.cost() })
	for _, p := range ordered {
		// Each try at an overflow would cost a process.
		if p.settled || p.report.Ending == driver.Overflowed {
			continue
		}
		p.settled = true
		for _, in := range slices.Concat(s.reader.easier(p.input, p.combined), s.reader.plainer(p.input)) {
			inputs, owners, required = append(inputs, in), append(owners, p), append(required, p.requiredKills)
		}
	}
	job := driver.Job{
		Mode: driver.Measure, Cases: casesOf(inputs), Mutants: s.mutantsWhere(true), RequiredKills: required,
	}
	return &request{job: job, done: func(reports []driver.Report) {
		before, served := map[*pick]value.Value{}, map[*pick][]input{}
		for _, p := range owners {
			before[p] = p.args
		}
		for _, report := range reports {
			p, in := owners[report.Case], inputs[report.Case]
			if !p.isServedBy(report) {
				continue
			} else if served[p] = append(served[p], in); byEffort(in, p.input) < 0 {
				p.input, p.report, p.settled = in, report, false
			}
		}
		for p, others := range served {
			p.combined = combinations(s.source.params, before[p], slices.SortedFunc(slices.Values(others), byEffort))
		}
	}}
}

func (p *pick) cost() int {
	return map[driver.Ending]int{driver.Returned: 1, driver.OutOfStep: 2}[p.report.Ending]
}

func (p *pick) isServedBy(report driver.Report) bool {
	if p.report.Ending != driver.Returned {
		return sameCrash(p.report, report)
	}
	missed := func(id int) bool { return !slices.Contains(report.Kills, id) }
	return report.Ending == driver.Returned && !slices.ContainsFunc(p.requiredKills, missed)
}
