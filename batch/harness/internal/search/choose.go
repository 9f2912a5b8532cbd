package search

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
)

// Measuring costs inputs times mutants, so only this many inputs that killed nothing new get a second look.
const bystanders = 100

// measure tries the inputs worth keeping against every mutant that the function killed.
func (s *functionSearch) measure() *request {
	if s.source.options.Aimed && len(s.killed) == 0 {
		return nil
	}
	inputs := s.inputsOf(s.Kept, fromLastRun)
	var others []input
	for _, in := range slices.DeleteFunc(slices.Clone(s.corpus), func(in input) bool { return in.long || in.kept }) {
		if in.killed {
			inputs = append(inputs, in)
		} else {
			others = append(others, in)
		}
	}
	slices.SortStableFunc(others, byEffort)
	inputs = append(inputs, others[:min(len(others), max(bystanders/max(s.Cost, 1), 10))]...)
	job := driver.Job{Mode: driver.Measure, Cases: casesOf(inputs), Mutants: s.mutantsWhere(true)}
	return &request{job: job, done: func(reports []driver.Report) {
		for _, report := range reports {
			switch report.Ending {
			case driver.Returned:
				s.candidates = append(s.candidates, &pick{input: inputs[report.Case], report: report})
			case driver.Unstable:
				s.unstable++
			}
		}
	}}
}

// killable returns the mutants that some candidate kills, in the call itself or, if wanted, in its set-up too.
func (s *functionSearch) killable(inSetUpToo bool) map[int]bool {
	kills := map[int]bool{}
	for _, c := range s.candidates {
		for _, id := range c.report.Kills {
			if inSetUpToo || !slices.Contains(c.report.InSetUp, id) {
				kills[id] = true
			}
		}
	}
	return kills
}

// choose gives each mutant that no case kills yet to one function, so that no behaviour is tested twice. That is the
// function in which it lies or else, as for a helper that several wrap, the one whose calls kill the most.
func choose(searches []*functionSearch, options Options) {
	searches = slices.DeleteFunc(slices.Clone(searches), (*functionSearch).isOver)
	functions := slices.DeleteFunc(slices.Clone(searches), func(s *functionSearch) bool { return s.Property })
	owners, reach := map[int]*functionSearch{}, map[*functionSearch]int{}
	for _, s := range functions {
		for _, id := range s.kills() {
			owners[id] = nil
		}
		reach[s] = len(s.killable(false))
	}
	slices.SortStableFunc(functions, func(a, b *functionSearch) int { return reach[b] - reach[a] })
	for _, round := range []struct{ onlyOwn, inSetUpToo bool }{{true, true}, {false, false}, {false, true}} {
		for _, s := range functions {
			for id := range s.killable(round.inSetUpToo) {
				if _, owned := owners[id]; !owned && (!round.onlyOwn || options.Functions[id] == s.Symbol) {
					owners[id] = s
				}
			}
		}
	}
	for _, s := range searches {
		done := s.kills()
		s.take(cover(s.candidates, func(id int) bool { return owners[id] == s || s.Property && !slices.Contains(done, id) }))
		if len(s.picks) == 0 && (!options.Aimed || len(s.Real) == 0) {
			s.takeOne()
		}
	}
}

// takeOne gives a row to a wrapper that has no mutant of its own, and that the repository's tests do not call.
func (s *functionSearch) takeOne() {
	direct := s.killable(false)
	if killing := cover(s.candidates, func(id int) bool { return direct[id] }); len(killing) > 0 {
		s.take(killing[:1])
	}
}

func (s *functionSearch) take(picks []*pick) {
	s.picks = append(s.picks, picks...)
	s.candidates = slices.DeleteFunc(s.candidates, func(c *pick) bool {
		return slices.ContainsFunc(picks, func(p *pick) bool { return p.key == c.key })
	})
}

func (s *functionSearch) kills() (ids []int) {
	for _, p := range s.picks {
		ids = append(ids, p.requiredKills...)
	}
	return ids
}

// cover returns copies of few candidates that kill all wanted mutants, and requires of each the kills that it adds.
// The last run's go first, as they are. An odd input is taken only for what no natural one kills.
func cover(candidates []*pick, wanted func(id int) bool) (picks []*pick) {
	rank := func(p *pick) int { return map[bool]int{true: -1, false: p.class / odd}[p.kept] }
	candidates = slices.SortedFunc(slices.Values(candidates), func(a, b *pick) int { return byEffort(a.input, b.input) })
	covered := map[int]bool{}
	for {
		var best pick
		for _, c := range candidates {
			kills := slices.DeleteFunc(slices.Clone(c.report.Kills), func(id int) bool { return covered[id] || !wanted(id) })
			better := best.requiredKills == nil || rank(c) < rank(&best) || rank(c) == rank(&best) && len(kills) > len(best.requiredKills)
			if len(kills) > 0 && better {
				best = *c
				best.requiredKills, best.settled = kills, c.kept || c.long
			}
		}
		if best.requiredKills == nil {
			return picks
		}
		for _, id := range best.requiredKills {
			covered[id] = true
		}
		picks = append(picks, &best)
	}
}

// prune drops the picks that shrinking has made needless.
func (s *functionSearch) prune() *request {
	shrunk := slices.DeleteFunc(s.unconfirmed(), func(p *pick) bool { return p.long })
	if len(shrunk) < 2 {
		return nil
	}
	job := driver.Job{Mode: driver.Measure}
	for _, p := range shrunk {
		job.Cases, job.Mutants = append(job.Cases, p.args.Items), append(job.Mutants, p.requiredKills...)
	}
	return &request{job: job, done: func(reports []driver.Report) {
		for _, p := range shrunk {
			p.report.Kills = p.requiredKills
		}
		for _, report := range reports {
			p := shrunk[report.Case]
			p.report.Kills = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.requiredKills, report.Kills))))
		}
		s.picks = slices.DeleteFunc(s.picks, func(p *pick) bool { return slices.Contains(shrunk, p) })
		s.picks = append(s.picks, cover(shrunk, func(id int) bool { return slices.Contains(job.Mutants, id) })...)
	}}
}
