package execute

import (
	"context"
	"errors"
	"fmt"
	"path"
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
func (e *execution) mutate(ctx context.Context, component adapter.Component) error {
	started := time.Now()
	m := &runs.Mutation{PerTest: map[string]runs.Kills{}, Mutants: []runs.Mutant{}}
	benches := map[*testedUnit]*bench{}
	var targets []*target
	for _, u := range e.units {
		b, reached, err := e.prepare(ctx, u, m)
		if reason, fatal := adapter.Fault(err); fatal != nil {
			return fatal
		} else if reason != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: "the mutants of " + u.Name(), Reason: reason})
		}
		benches[u], targets = b, append(targets, reached...)
	}
	m.Sites = len(targets)
	targets = sample(e.env.Seed.Stream("mutate", e.pkg.Package), targets, e.pkg.Facts.Risk.Budget.Mutants)
	for i, t := range targets {
		t.ID = fmt.Sprintf("m%04d", i+1)
	}
	for _, u := range e.units {
		own := slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return t.bench != benches[u] })
		if len(own) == 0 {
			continue
		}
		if err := e.score(ctx, u, own, m); err != nil {
			return err
		}
	}
	m.Seconds = stage.Seconds(time.Since(started))
	for _, u := range e.units {
		if reason, fatal := adapter.Fault(e.judgeOwnTests(ctx, u, m.Baseline)); fatal != nil {
			return fatal
		} else if reason != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: "the relevance of the tests of " + u.Name(), Reason: reason})
		}
	}
	if _, err := e.env.WriteSandboxRecord(path.Dir(e.pkg.Path(runs.MutationFile))); err != nil {
		return err
	}
	if err := e.consultModel(ctx, component, m); err != nil {
		return err
	}
	tally(m)
	e.judgeGenerated(m)
	e.results.Generated = stage.Now()
	return errors.Join(e.env.JSON(e.pkg.Path(runs.ResultsFile), e.results), e.env.JSON(e.pkg.Path(runs.MutationFile), m), e.env.JSON(e.pkg.Path(runs.RelevanceFile), e.relevance))
}

// prepare counts a unit's sites, and finds those that its candidate tests execute.
func (e *execution) prepare(ctx context.Context, u *testedUnit, m *runs.Mutation) (*bench, []*target, error) {
	mutants, err := u.Mutants()
	if err != nil {
		return nil, nil, err
	}
	m.SitesTotal += len(mutants.Switchable) + mutants.SetAside
	m.SetAside += mutants.SetAside
	m.Invalid += mutants.Invalid
	var candidates []string
	for _, result := range e.results.Tests {
		inUnit := slices.ContainsFunc(u.files, func(file adapter.File) bool { return file.Path == result.File })
		if inUnit && strings.HasPrefix(result.Verdict, runs.VerdictCandidate) {
			candidates = append(candidates, result.Name)
		}
	}
	if len(candidates) == 0 {
		return nil, nil, nil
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
