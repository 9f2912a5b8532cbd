package execute

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Patience is how long the repository's own tests may go on without one beginning or ending. Only tests change it.
var Patience = 40 * time.Second

// Tests that hang one after another mostly wait for the same thing, so the rest would too.
const mostStalls = 3

// A guarded unit waits for a test of the repository that hangs only once. After that the test fails without being run.
type guarded struct {
	adapter.Unit
	hung    []string
	stalls  int
	givenUp string // why the repository's tests are no longer run
}

func (g *guarded) Build(ctx context.Context, tests adapter.Selection) (adapter.Suite, error) {
	if !tests.Own {
		return g.Unit.Build(ctx, tests)
	}
	tests.Patience, tests.Without = Patience, g.hung
	suite, err := g.Unit.Build(ctx, tests)
	return guardedSuite{g, tests, suite}, err
}

type guardedSuite struct {
	*guarded
	tests adapter.Selection
	suite adapter.Suite
}

// Run starts over without a test that hung, since stopping that one ended the others too.
func (s guardedSuite) Run(ctx context.Context, disturbed bool) (run adapter.SuiteRun, err error) {
	var output []byte
	for s.givenUp == "" {
		if run, err = s.suite.Run(ctx, disturbed); err != nil {
			return run, err
		}
		if output = append(output, run.Output...); !run.Stalled {
			break
		}
		if s.noteStall(run.Hung); s.givenUp == "" {
			s.tests.Without = s.hung
			if s.suite, err = s.Unit.Build(ctx, s.tests); err != nil {
				return run, err
			}
		}
	}
	if run.Output = output; run.Outcomes == nil {
		run.Outcomes = map[string]runs.Outcome{}
	}
	for _, test := range s.hung {
		run.Outcomes[test] = runs.Fail
	}
	return run, nil
}

func (g *guarded) noteStall(hung []string) {
	g.hung = append(g.hung, hung...)
	if g.stalls++; len(hung) == 0 {
		g.givenUp = fmt.Sprintf("they hang outside any test, as at start-up, and were stopped after %s", Patience)
	} else if g.stalls == mostStalls {
		g.givenUp = fmt.Sprintf("they hung %d times, and were not tried again", mostStalls)
	}
}

func (g *guarded) Instrument(ctx context.Context, tests adapter.Selection) (adapter.Mutated, error) {
	if !tests.Own {
		return g.Unit.Instrument(ctx, tests)
	} else if g.givenUp != "" {
		return nil, &adapter.BuildError{Output: "its tests hang"}
	}
	build, err := g.Unit.Instrument(ctx, tests)
	return guardedMutated{build, g.hung}, err
}

type guardedMutated struct {
	adapter.Mutated
	hung []string
}

func (m guardedMutated) Trace(ctx context.Context, tests []string) ([]adapter.Trace, error) {
	traces, err := m.Mutated.Trace(ctx, slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return slices.Contains(m.hung, test) }))
	for _, test := range m.hung {
		if slices.Contains(tests, test) {
			traces = append(traces, adapter.Trace{Test: test, Outcome: runs.Fail, Duration: Patience})
		}
	}
	return traces, err
}

// guard returns the component with guarded units, and a function that states what hung in them.
func guard(component adapter.Component) (_ adapter.Component, gaps func() []runs.Gap) {
	var all []*guarded
	component.Units = slices.Clone(component.Units)
	for i, unit := range component.Units {
		all = append(all, &guarded{Unit: unit})
		component.Units[i] = all[i]
	}
	return component, func() (gaps []runs.Gap) {
		for _, g := range all {
			for _, test := range g.hung {
				gaps = append(gaps, runs.Gap{Subject: "the test " + test, Reason: fmt.Sprintf("it hangs, so it was stopped after %s and counts as failed", Patience)})
			}
			if g.givenUp != "" {
				gaps = append(gaps, runs.Gap{Subject: "the repository's own tests of " + g.Name(), Reason: g.givenUp})
			}
		}
		return gaps
	}
}
