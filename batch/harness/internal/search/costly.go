package search

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
)

// A costly function is one whose rounds spent their budget on its smallest inputs. Those rarely run a long algorithm
// far enough to show an edit. So it gets rounds of long calls without mutants, and then faces the living mutants on
// the inputs that make it work hardest.
const (
	surveyRounds = 3
	strikes      = 2
	// This takes up to a minute in Python, which is worth it only for so many living mutants in the function itself.
	leastLiving = 50
	// The most steps of one input, times the mutants that face it.
	strikeSteps = 200_000_000
)

func (s *functionSearch) isCostly() bool {
	own := slices.DeleteFunc(s.mutantsWhere(false), func(id int) bool { return s.source.options.Functions[id] != s.Symbol })
	return s.unaffordable > 0 && s.Cost <= 1 && s.deaths < deathLimit && len(own) >= leastLiving
}

// survey looks only for inputs that reach new code.
func (s *functionSearch) survey() *request {
	if !s.isCostly() {
		return nil
	}
	inputs := s.nextInputs(s.surveyed)
	job := s.exploring(inputs)
	job.Long, job.Mutants = true, nil
	return &request{job: job, done: func(reports []driver.Report) {
		for _, report := range reports {
			if in := inputs[report.Case]; report.Ending == driver.Returned {
				in.long = true
				s.learn(in, report)
			}
		}
	}}
}

// strike tries every living mutant on one input, which becomes a case as it is if it kills some.
func (s *functionSearch) strike() *request {
	living := s.mutantsWhere(false)
	affordable := slices.DeleteFunc(slices.Clone(s.corpus), func(in input) bool {
		return !in.long || in.steps*int64(len(living)) > strikeSteps
	})
	if !s.isCostly() || len(affordable) == 0 {
		return nil
	}
	hardest := slices.MaxFunc(affordable, func(a, b input) int { return cmp.Compare(a.steps, b.steps) })
	s.corpus = slices.DeleteFunc(s.corpus, func(in input) bool { return in.args.Key() == hardest.args.Key() })
	job := driver.Job{Mode: driver.Measure, Long: true, Cases: casesOf([]input{hardest}), Mutants: living}
	return &request{job: job, done: func(reports []driver.Report) {
		for _, report := range reports {
			s.noteKills(report)
			s.candidates = append(s.candidates, &pick{input: hardest, report: report})
		}
	}}
}
