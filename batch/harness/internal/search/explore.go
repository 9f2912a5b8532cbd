package search

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs"
)

func (s *functionSearch) explored() bool {
	// A property that will get a test must first have faced every round.
	brief := s.source.options.Aimed && (!s.Property || len(s.killed) == 0)
	if brief && (s.barren > 0 || s.rounds >= briefRounds) && !s.canKillMore() {
		return true
	}
	return s.deaths >= deathLimit || s.barren >= barrenRounds || len(s.tried) >= s.budget || s.refuted()
}

func (s *functionSearch) canKillMore() bool {
	return slices.ContainsFunc(s.mutantsWhere(false), func(id int) bool {
		home := s.source.options.Functions[id]
		return home == "" || s.Reaches == nil || slices.Contains(s.Reaches, home)
	})
}

func (s *functionSearch) explore() *request {
	if s.explored() {
		return nil
	}
	inputs := s.nextInputs(s.tried)
	s.rounds, s.barren = s.rounds+1, s.barren+1
	return &request{job: s.exploring(inputs), done: func(reports []driver.Report) {
		for _, report := range reports {
			s.learn(inputs[report.Case], report)
		}
	}}
}

func (s *functionSearch) exploring(inputs []input) driver.Job {
	return driver.Job{
		Mode: driver.Explore, Cases: casesOf(inputs), Mutants: s.mutantsWhere(false),
		Seen: slices.Sorted(maps.Keys(s.seen)), Dead: slices.Sorted(maps.Keys(s.dead)),
	}
}

// nextInputs passes over those in tried, and adds its own to it.
func (s *functionSearch) nextInputs(tried map[string]bool) []input {
	// The first rounds are small, since they are all that a simple function needs.
	size := s.budget / 32 << min(s.rounds, 2)
	if s.Cost > 1 {
		size /= 3
	}
	var stored []input
	if s.rounds == 0 { // ahead of all others, since a function is given up after a few lost processes
		stored = slices.Concat(s.inputsOf(s.Kept, fromLastRun), s.inputsOf(s.Starting, fromStore), s.inputsOf(s.Real, fromTests))
		if len(s.source.likely) > 0 {
			stored = append(stored, s.inputsOf([]value.Value{s.source.likely.Filled(s.source.params)}, fromNames)...)
		}
	}
	for _, in := range stored {
		tried[in.key] = true
	}
	inputs := slices.DeleteFunc(s.source.draw(max(size, 1), s.corpus), func(in input) bool {
		key := in.args.Key()
		repeated := tried[key]
		tried[key] = true
		return repeated
	})
	// The first input to show something is the one kept, so the plain ones go first.
	for i := range inputs {
		inputs[i].effort = s.reader.effortOf(inputs[i].args)
	}
	slices.SortFunc(inputs, byEffort)
	return append(stored, inputs...)
}

func (s *functionSearch) refuted() bool { return s.Property && len(s.crashes) > 0 }

func (s *functionSearch) learn(in input, report driver.Report) {
	s.barren = 0
	if s.endings[report.Ending] == "" {
		s.endings[report.Ending] = report.Message
	}
	for _, feature := range report.Features {
		s.seen[feature] = true
	}
	s.noteKills(report)
	switch report.Ending {
	case driver.Returned:
		in.killed, in.steps = len(report.Kills) > 0, report.Steps
		s.corpus = append(s.corpus, in)
	case driver.Died, driver.Stalled:
		s.lost = append(s.lost, in.args.Items)
	case driver.Panicked, driver.Faulted, driver.OutOfStep, driver.Overflowed:
		if !slices.ContainsFunc(s.crashes, func(c *pick) bool { return sameCrash(c.report, report) }) {
			s.crashes = append(s.crashes, &pick{input: in, report: report})
		}
	}
}

func (s *functionSearch) noteKills(report driver.Report) {
	for _, id := range report.Kills {
		s.killed[id], s.dead[id] = true, true
	}
}

var digits = regexp.MustCompile(`-?\d+`)

// sameCrash ignores what a message says of the input, which shrinking changes.
func sameCrash(a, b driver.Report) bool {
	switch {
	case a.Ending != b.Ending || a.At != b.At:
		return false
	case a.Ending == driver.Faulted:
		return a.Place == b.Place &&
			digits.ReplaceAllString(a.Message, "") == digits.ReplaceAllString(b.Message, "")
	}
	return a.Ending != driver.Panicked || a.Place == b.Place
}

func (s *functionSearch) noteDeath(death driver.Death) {
	s.deaths++
	switch death.Ending {
	case driver.Unbuilt:
		detail := "The generated call does not compile: " + death.Message
		s.obstacle = runs.Obstacle{Reason: runs.ReasonDidNotBuild, Detail: detail}
	case driver.NeedsNetwork:
		detail := "It tried to use the network, which the sandbox refuses."
		s.obstacle = runs.Obstacle{Reason: runs.ReasonNeedsNetwork, Detail: cmp.Or(death.Message, detail)}
	case driver.HasEffects:
		detail := "It uses files or starts processes, which a test with generated inputs must not do."
		s.obstacle = runs.Obstacle{Reason: runs.ReasonSideEffects, Detail: cmp.Or(death.Message, detail)}
	}
}

// confirmHang keeps a call that ran out of steps only if far more steps do not help.
func (s *functionSearch) confirmHang() *request {
	i := slices.IndexFunc(s.crashes, func(c *pick) bool { return c.report.Ending == driver.OutOfStep })
	if i < 0 {
		return nil
	}
	hang := s.crashes[i]
	s.crashes = slices.Delete(s.crashes, i, i+1)
	job := driver.Job{Mode: driver.Patient, Cases: casesOf([]input{hang.input}), Fresh: true}
	return &request{job: job, done: func(reports []driver.Report) {
		if len(reports) == 1 && (reports[0].Ending == driver.OutOfStep || reports[0].Ending == driver.Overflowed) {
			hang.report = reports[0]
			s.crashes = append(s.crashes, hang)
		}
	}}
}
