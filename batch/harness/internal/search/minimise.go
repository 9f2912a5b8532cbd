package search

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Measuring costs inputs times mutants, so only this many inputs that killed nothing new get a second look.
const bystanders = 100

// measure tries the inputs worth keeping against every mutant that the function killed.
func (s *functionSearch) measure() *request {
	if s.source.options.Aimed && len(s.killed) == 0 {
		return nil
	}
	var inputs, others []input
	for _, args := range s.Kept {
		inputs = append(inputs, input{args: args, shape: fromLastRun, kept: true})
	}
	for _, in := range slices.DeleteFunc(slices.Clone(s.corpus), func(in input) bool { return in.long }) {
		if in.killed && !in.kept {
			inputs = append(inputs, in)
		} else if !in.kept {
			others = append(others, in)
		}
	}
	slices.SortStableFunc(others, bySize)
	inputs = append(inputs, others[:min(len(others), max(bystanders/max(s.Cost, 1), 10))]...)
	job := driver.Job{Mode: driver.Measure, Cases: casesOf(inputs), Mutants: s.mutantsWhere(true)}
	return &request{job: job, done: func(reports []driver.Report) {
		for _, report := range reports {
			switch report.Ending {
			case driver.Returned:
				s.picks = append(s.picks, &pick{input: inputs[report.Case], report: report})
				for _, id := range report.Kills {
					s.assigned[id] = s.assigned[id] || !s.Property && !slices.Contains(report.InSetUp, id)
				}
			case driver.Unstable:
				s.unstable++
			}
		}
	}}
}

// choose picks the fewest inputs that kill what the call itself runs, and what is left for it of the rest.
func (s *functionSearch) choose() *request {
	for _, p := range s.picks {
		p.report.Kills = slices.DeleteFunc(p.report.Kills, func(id int) bool {
			return s.assigned[id] && slices.Contains(p.report.InSetUp, id)
		})
	}
	s.picks = cover(s.picks)
	for _, p := range s.picks {
		for _, id := range p.requiredKills {
			s.assigned[id] = s.assigned[id] || !s.Property
		}
	}
	return nil
}

// cover greedily picks candidates until none adds a kill, and requires of each the kills that it adds.
// The last run's go first, as they are.
func cover(candidates []*pick) []*pick {
	slices.SortFunc(candidates, func(a, b *pick) int { return value.Simpler(a.args, b.args) })
	covered := map[int]bool{}
	var picks []*pick
	for {
		var best *pick
		var bestKills []int
		for _, candidate := range candidates {
			kills := slices.DeleteFunc(slices.Clone(candidate.report.Kills), func(id int) bool { return covered[id] })
			better := best == nil || candidate.kept && !best.kept ||
				candidate.kept == best.kept && len(kills) > len(bestKills)
			if len(kills) > 0 && better {
				best, bestKills = candidate, kills
			}
		}
		if best == nil {
			return picks
		}
		for _, id := range bestKills {
			covered[id] = true
		}
		best.requiredKills, best.settled = bestKills, best.kept || best.long
		picks = append(picks, best)
	}
}

// shrink replaces each pick by the simplest neighbour that makes its required kills, or crashes the same way.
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
		for _, args := range simplifications(s.source.params, p.args) {
			inputs, owners = append(inputs, input{args: args, shape: p.shape}), append(owners, p)
			required = append(required, p.requiredKills)
		}
	}
	job := driver.Job{
		Mode: driver.Measure, Cases: casesOf(inputs), Mutants: s.mutantsWhere(true), RequiredKills: required,
	}
	return &request{job: job, done: func(reports []driver.Report) {
		for _, report := range reports {
			p, in := owners[report.Case], inputs[report.Case]
			if p.isServedBy(report) && value.Simpler(in.args, p.args) < 0 {
				p.input, p.report, p.settled = in, report, false
			}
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

// observe takes the expected results from a process in which no mutant has run.
func (s *functionSearch) observe() *request {
	var distinct []*pick
	for _, p := range s.picks {
		repeated := slices.ContainsFunc(distinct, func(other *pick) bool { return other.args.Key() == p.args.Key() })
		if !repeated && p.args.Size() <= readableSize {
			distinct = append(distinct, p)
		}
	}
	s.picks = distinct
	return s.remeasure(false, func(p *pick, report driver.Report) bool {
		p.report = report
		return true
	})
}

// confirm cuts the cases whose results change with the process, the order of calls or the time zone.
func (s *functionSearch) confirm() *request {
	slices.Reverse(s.picks)
	return s.remeasure(true, func(p *pick, report driver.Report) bool {
		return value.Value{Items: report.Results}.Key() == value.Value{Items: p.report.Results}.Key()
	})
}

func (s *functionSearch) remeasure(elsewhere bool, keep func(*pick, driver.Report) bool) *request {
	job := driver.Job{Mode: driver.Measure, Fresh: true}
	if elsewhere {
		job = driver.Job{Mode: driver.Confirm, Fresh: true, OtherZone: true}
	}
	for _, p := range s.picks {
		job.Cases, job.Long = append(job.Cases, p.args.Items), job.Long || p.long
	}
	return &request{job: job, done: func(reports []driver.Report) {
		var kept []*pick
		for _, report := range reports {
			if p := s.picks[report.Case]; report.Ending == driver.Returned && keep(p, report) {
				kept = append(kept, p)
			}
		}
		s.unstable += len(s.picks) - len(kept)
		s.picks = kept
	}}
}
