package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A proposal rests on every mutant that a test executes, never on a sample.
const (
	leastEvidence   = 10  // mutants; with fewer, a test may well check what no mutant changes
	relevanceTrials = 600 // for a unit; tests that no longer fit are not examined
	relevanceSpeed  = 200 * time.Millisecond
)

// judgeOwnTests proposes retiring those of the repository's tests that notice nothing, or nothing that one other does not.
func (e *execution) judgeOwnTests(ctx context.Context, u *testedUnit) error {
	b := u.own
	if b == nil {
		return nil
	}
	for _, test := range u.Merged() {
		if slices.Contains(b.failing, test) && e.passes[runs.RunBaseline].outcomes[test] == runs.Fail {
			e.propose(test, runs.ClassObsolete, "came from an earlier patch and fails on this commit: either the change is a bug, or what it describes is out of date.")
		}
	}
	mutants, err := u.Mutants()
	if err != nil {
		return err
	}
	executed := map[string][]int{}
	for _, mutant := range mutants.Switchable {
		for _, trace := range b.covering[mutant.Switch] {
			executed[trace.Test] = append(executed[trace.Test], mutant.Switch)
		}
	}
	traces := slices.DeleteFunc(slices.Clone(b.traces), func(trace adapter.Trace) bool {
		return trace.Documents || trace.Duration-b.startUp > relevanceSpeed || len(executed[trace.Test]) < leastEvidence
	})
	slices.SortStableFunc(traces, func(x, y adapter.Trace) int { return cmp.Compare(len(executed[x.Test]), len(executed[y.Test])) })
	budget := relevanceTrials
	for i, trace := range traces {
		sites := executed[trace.Test]
		// Only a later test can stand in, so of two equal ones the second stays.
		wider := slices.DeleteFunc(slices.Clone(traces[i+1:]), func(other adapter.Trace) bool { return !within(sites, executed[other.Test]) })
		if len(wider) == 0 && u.killers[trace.Test] {
			e.relevance.Examined.Application++
			continue
		}
		if budget -= len(sites); budget < 0 {
			continue
		}
		e.relevance.Examined.Application++
		killed, err := b.noticedBy(ctx, &trace, sites)
		if err != nil {
			return err
		}
		if len(killed) == 0 {
			e.propose(trace.Test, runs.ClassObsolete, fmt.Sprintf("passes under every one of the %d mutants that it executes, so it may check nothing.", len(sites)))
		}
		if len(wider) == 0 || len(killed) < leastEvidence {
			continue
		}
		other := &wider[len(wider)-1]
		also, err := b.noticedBy(ctx, other, killed)
		if err != nil {
			return err
		}
		if budget -= len(killed); len(also) == len(killed) {
			e.propose(trace.Test, runs.ClassRedundant, fmt.Sprintf("notices %d of the %d mutants that it executes. %s executes them all, and notices the same %[1]d.", len(killed), len(sites), other.Test))
		}
	}
	return nil
}

func (b *bench) noticedBy(ctx context.Context, trace *adapter.Trace, switches []int) ([]int, error) {
	var trials []adapter.Trial
	for _, id := range switches {
		trials = append(trials, trial(id, trace))
	}
	results, err := b.build.Try(ctx, trials)
	var noticed []int
	for i, result := range results {
		if status := Status(result); status == runs.Killed || status == runs.TimedOut {
			noticed = append(noticed, switches[i])
		}
	}
	return noticed, err
}

// within takes sorted lists.
func within[T cmp.Ordered](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool {
		_, found := slices.BinarySearch(whole, item)
		return !found
	})
}

// judgeGenerated names the generated tests whose every kill one other has too.
func (e *execution) judgeGenerated(m *runs.Mutation) {
	if m.Sampled < m.Sites {
		return
	}
	tests := slices.DeleteFunc(slices.Clone(e.results.Tests), func(test runs.TestResult) bool { return len(m.PerTest[test.Name].Killed) == 0 })
	e.relevance.Examined.Generated = len(tests)
	slices.SortStableFunc(tests, func(a, b runs.TestResult) int { return len(m.PerTest[a.Name].Killed) - len(m.PerTest[b.Name].Killed) })
	for i, test := range tests {
		killed := m.PerTest[test.Name].Killed
		wider := slices.IndexFunc(tests[i+1:], func(other runs.TestResult) bool { return within(killed, m.PerTest[other.Name].Killed) })
		// A property says what no table of results does.
		if wider >= 0 && len(killed) >= leastEvidence && test.Category != runs.CategoryProperty {
			e.propose(test.Name, runs.ClassRedundant, fmt.Sprintf("is generated and kills %d mutants, all of which the generated %s kills too.", len(killed), tests[i+1+wider].Name))
		}
	}
}

func (e *execution) propose(test, reason, evidence string) {
	e.relevance.Proposals = append(e.relevance.Proposals, runs.Retirement{Test: test, Reason: reason, Text: test + " " + evidence})
}
