package execute

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// A target is a mutant that some generated test executes.
type target struct {
	adapter.Mutant
	bench *bench
}

// mutate scores the candidate tests, and the repository's own on the same mutants.
func (e *execution) mutate(ctx context.Context) (*runs.Mutation, error) {
	started := time.Now()
	m := &runs.Mutation{PerTest: map[string]runs.Kills{}, Mutants: []runs.Mutant{}}
	reached, err := e.findSites(ctx, m)
	if err != nil {
		return nil, err
	}
	var targets []*target
	for _, u := range e.units {
		targets = append(targets, reached[u]...)
	}
	targets = sample(e.env.Seed.Stream("mutate", e.pkg.Package), targets, e.pkg.Facts.Risk.Budget.Mutants)
	for i, t := range targets {
		t.ID = fmt.Sprintf("m%04d", i+1)
	}
	e.numbered = len(targets)
	for u := range reached {
		reached[u] = slices.DeleteFunc(reached[u], func(t *target) bool { return t.ID == "" })
	}
	// Each unit is scored apart, since what a late one has found is void.
	scored := map[*testedUnit]*runs.Mutation{}
	units := e.unitsWith(func(u *testedUnit) bool { return len(reached[u]) > 0 })
	err = e.inTurn(ctx, units, 1, "scoring the tests of", func(ctx context.Context, u *testedUnit) error {
		scored[u] = &runs.Mutation{PerTest: map[string]runs.Kills{}}
		return e.score(ctx, u, reached[u], scored[u])
	})
	for _, u := range e.units {
		if m.Sites += len(u.reached); !u.late && scored[u] != nil {
			merge(m, scored[u])
		}
	}
	m.Seconds = stage.Seconds(time.Since(started))
	e.env.Sandbox.MoveTo(&e.mutating)
	return m, err
}

// findSites counts every unit's sites, and returns those that its candidate tests execute.
func (e *execution) findSites(ctx context.Context, m *runs.Mutation) (map[*testedUnit][]*target, error) {
	reached, faults := map[*testedUnit][]*target{}, map[*testedUnit]string{}
	for _, u := range e.units {
		mutants, err := u.Mutants()
		if faults[u], err = adapter.Fault(err); err != nil {
			return nil, err
		}
		m.SitesTotal += len(mutants.Switchable) + mutants.SetAside
		m.SetAside += mutants.SetAside
		m.Invalid += mutants.Invalid
		if faults[u] != "" {
			m.Uncounted++
		}
	}
	units := e.unitsWith(func(u *testedUnit) bool { return faults[u] == "" && len(e.candidates(u)) > 0 })
	err := e.inTurn(ctx, units, reachShare, "building the mutants of", func(ctx context.Context, u *testedUnit) (err error) {
		_, reached[u], err = e.prepare(ctx, u)
		faults[u], err = adapter.Fault(err)
		return err
	})
	for _, u := range e.units {
		if u.late {
			delete(reached, u)
		} else if faults[u] != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: "the mutants of " + u.Name(), Reason: faults[u]})
		}
	}
	return reached, err
}

func (e *execution) candidates(u *testedUnit) (names []string) {
	for _, result := range e.results.Tests {
		if u.has(result) && strings.HasPrefix(result.Verdict, runs.VerdictCandidate) {
			names = append(names, result.Name)
		}
	}
	return names
}

// prepare finds the sites that a unit's candidate tests execute.
func (e *execution) prepare(ctx context.Context, u *testedUnit) (*bench, []*target, error) {
	mutants, err := u.Mutants()
	candidates := e.candidates(u)
	if err != nil || len(candidates) == 0 {
		return nil, nil, err
	}
	e.env.Progress(u.Name() + ", building mutants")
	b, err := newBench(ctx, u, adapter.Selection{Generated: u.files}, candidates)
	if err != nil {
		return nil, nil, err
	}
	if len(b.failing) > 0 {
		return nil, nil, &adapter.BuildError{Output: b.failing[0] + " fails in the instrumented build with no mutant on"}
	}
	var reached []*target
	u.reached = map[int]*target{}
	for _, mutant := range mutants.Switchable {
		if len(b.covering[mutant.Switch]) > 0 {
			u.reached[mutant.Switch] = &target{Mutant: mutant, bench: b}
			reached = append(reached, u.reached[mutant.Switch])
		}
	}
	return b, reached, nil
}

// sample keeps at most budget targets, in their order. Functions take turns, so that a small one is not passed over.
func sample(stream *seed.Stream, targets []*target, budget int) []*target {
	if len(targets) <= budget {
		return targets
	}
	shuffled := slices.Clone(targets)
	seed.Shuffle(stream, shuffled)
	turn, taken := map[*target]int{}, map[string]int{}
	for _, t := range shuffled {
		turn[t] = taken[t.Function]
		taken[t.Function]++
	}
	slices.SortStableFunc(shuffled, func(a, b *target) int { return turn[a] - turn[b] })
	chosen := map[*target]bool{}
	for _, t := range shuffled[:budget] {
		chosen[t] = true
	}
	return slices.DeleteFunc(targets, func(t *target) bool { return !chosen[t] })
}

func (e *execution) score(ctx context.Context, u *testedUnit, targets []*target, m *runs.Mutation) error {
	e.env.Progress(u.Name() + ", " + report.Count(len(targets), "mutant"))
	b := targets[0].bench
	if err := b.tryEachTest(ctx, targets); err != nil {
		reason, fatal := adapter.Fault(err)
		m.Gaps = append(m.Gaps, runs.Gap{Subject: "the mutants of " + u.Name(), Reason: reason})
		return fatal
	}
	for _, trace := range b.traces {
		m.PerTest[trace.Test] = runs.Kills{Exercised: e.behavioursIn(trace)}
	}
	return e.record(ctx, u, targets, m)
}

// record adds mutants that the generated tests have faced, once the repository's own have too.
func (e *execution) record(ctx context.Context, u *testedUnit, targets []*target, m *runs.Mutation) error {
	e.env.Progress(u.Name() + ", the repository's own tests against them")
	notes, err := e.scoreBaseline(ctx, u, targets, m)
	if reason, fatal := adapter.Fault(err); fatal != nil {
		return fatal
	} else if reason != "" {
		notes = []string{"it could not be run against the mutants: " + reason}
	}
	for _, note := range notes {
		m.Baseline.Reason = strings.TrimPrefix(m.Baseline.Reason+"; in "+u.Name()+" "+note, "; ")
	}
	for _, t := range targets {
		m.Mutants = append(m.Mutants, t.Mutant.Mutant)
	}
	return nil
}

func (e *execution) behavioursIn(trace adapter.Trace) []string {
	symbols := []string{}
	for _, behaviour := range e.pkg.API.Behaviours {
		if slices.Contains(trace.Functions, behaviour.Symbol) {
			symbols = append(symbols, behaviour.Symbol)
		}
	}
	return symbols
}
