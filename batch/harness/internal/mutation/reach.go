package mutation

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// trace learns which tests must face which mutants.
func (s *Suite) trace(ctx context.Context, build adapter.Mutated) error {
	r := &s.Result
	var passing, failing []string
	for _, name := range r.First.listed {
		if why := r.SetAside[name]; why == runs.AsideFails || why == runs.AsideFlaky {
			failing = append(failing, name)
		} else if r.First.Outcomes[name] == runs.Pass {
			passing = append(passing, name)
		}
	}
	// A test that did not pass may have left no word of what it ran.
	if len(failing)+len(r.First.Hung) == 0 && s.sites.missedBy(r.First.covered) || s.sites.narrowed && len(s.sites.All) == 0 {
		r.Tests = len(passing)
		return nil
	}
	hung, err := traceEach(ctx, build, r.First.Hung, hungTraceTime)
	if err != nil {
		return err
	}
	traced, together, err := traceAloneAndTogether(ctx, build, passing, failing)
	if err != nil {
		return err
	}
	for _, t := range slices.Concat(traced[len(passing):], hung) {
		s.doubt(t)
	}
	s.build = newMutantBuild(build, traced[:len(passing)])
	s.chooseTests(traced[:len(passing)], together)
	return nil
}

// traceAloneAndTogether also runs all passing tests in one process, where one may leave state that another needs.
func traceAloneAndTogether(
	ctx context.Context, build adapter.Mutated, passing, failing []string,
) (alone []*test, together adapter.Trace, err error) {
	all := slices.Concat(passing, failing)
	groups := slices.Collect(slices.Chunk(all, 1))
	if len(passing) > 1 {
		groups = append(groups, passing)
	}
	if len(groups) == 0 {
		return nil, together, nil
	}
	traces, err := build.Trace(ctx, groups, 5*traceTime)
	if err != nil {
		return nil, together, err
	}
	for i, name := range all {
		alone = append(alone, &test{name: name, Trace: traces[i]})
	}
	if len(passing) <= 1 {
		return alone, together, nil
	}
	// Other processes ran beside it, and may have held a port that it needs.
	if together = traces[len(all)]; together.Outcome != runs.Pass {
		if traces, err = build.Trace(ctx, [][]string{passing}, 5*traceTime); err != nil {
			return nil, together, err
		}
		together = traces[0]
	}
	return alone, together, nil
}

func (s *Suite) chooseTests(passing []*test, together adapter.Trace) {
	r, b := &s.Result, s.build
	dependent := false
	for _, t := range passing {
		switch {
		case t.Outcome == runs.Pass:
			s.every = append(s.every, t)
		case together.Outcome == runs.Pass: // it passes only after others, so all that they run may be its work
			t.Trace, dependent = together, true
			s.every = append(s.every, t)
		default:
			s.setAside(t)
		}
	}
	if together.Outcome == runs.Pass {
		for _, number := range together.Switches {
			s.needsAll[number] = dependent || len(b.covering[number]) == 0
		}
		for _, number := range together.AtStartUp {
			b.atStartUp[number] = true
		}
	}
	var switches []int
	for number := range b.atStartUp {
		s.needsAll[number], switches = true, append(switches, number)
	}
	for _, t := range append(slices.Clip(s.every), &test{Trace: together}) {
		if t.Outcome == runs.Pass {
			switches, r.Entered = append(switches, t.Switches...), append(r.Entered, t.Functions...)
		}
	}
	r.Reached, r.Tests = s.sites.IDs(switches), len(s.every)
}

// doubt notes that nobody knows what a test would say of the mutants that it executes.
func (s *Suite) doubt(t *test) {
	r := &s.Result
	r.Doubted, r.Entered = append(r.Doubted, s.sites.IDs(t.Switches, t.AtStartUp)...), append(r.Entered, t.Functions...)
}

// setAside drops a test that has both passed and failed with no mutant on.
func (s *Suite) setAside(flaky *test) {
	s.doubt(flaky)
	s.Result.SetAside[flaky.name] = runs.AsideFlaky
	without := func(tests []*test) []*test {
		return slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return t == flaky })
	}
	s.every, s.build.tests = without(s.every), without(s.build.tests)
	for _, number := range flaky.Switches {
		s.build.covering[number] = without(s.build.covering[number])
	}
	s.Result.Tests = len(s.every)
}
