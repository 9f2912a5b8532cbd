package execute

import (
	"cmp"
	"context"
	"fmt"
	"path"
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

// judgeRelevance ends the work with mutants.
func (e *execution) judgeRelevance(ctx context.Context, m *runs.Mutation) error {
	for _, u := range e.unitsWith(func(u *testedUnit) bool { return u.own != nil }) {
		before, subject := e.relevance, "the relevance of the tests of "+u.Name()
		inTime, err := e.env.InTime(ctx, e.clock.BeforeOthers(), e.pkg, subject, func(ctx context.Context) error { return e.judgeOwnTests(ctx, u, m.Baseline) })
		if reason, fatal := adapter.Fault(err); fatal != nil {
			return fatal
		} else if reason != "" {
			m.Gaps = append(m.Gaps, runs.Gap{Subject: subject, Reason: reason})
		} else if !inTime {
			e.relevance = before
		}
	}
	e.env.Sandbox.MoveTo(&e.mutating)
	if record := e.env.Sandbox.Record(e.mutating); record != nil {
		return e.env.JSON(path.Join(path.Dir(e.pkg.Path(runs.MutationFile)), runs.SandboxName), record)
	}
	return nil
}

// judgeOwnTests proposes retiring those of the repository's tests that notice nothing, or nothing that one other does not.
func (e *execution) judgeOwnTests(ctx context.Context, u *testedUnit, baseline runs.Baseline) error {
	b := u.own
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
	for i := range traces {
		traces[i].Functions = slices.Sorted(slices.Values(traces[i].Functions))
	}
	slices.SortStableFunc(traces, func(x, y adapter.Trace) int { return cmp.Compare(len(executed[x.Test]), len(executed[y.Test])) })
	var suspects []*suspect
	budget := relevanceTrials
	for i, trace := range traces {
		s := &suspect{test: &traces[i], mutants: executed[trace.Test]}
		// Only a later test can stand in, so of two equal ones the second stays.
		for j := i + 1; j < len(traces); j++ {
			// A function may have no mutant at all, and still need its test.
			if within(s.mutants, executed[traces[j].Test]) && within(trace.Functions, traces[j].Functions) {
				s.wider = &traces[j]
			}
		}
		if _, hasKilled := baseline.Exercised[trace.Test]; s.wider != nil || !hasKilled {
			if budget -= len(s.mutants); budget < 0 {
				continue
			}
			suspects = append(suspects, s)
		}
		e.relevance.Examined.Application++
	}
	return e.judgeSuspects(ctx, b, suspects)
}

// A suspect is a test that has killed nothing so far, or whose code a wider one runs too.
type suspect struct {
	test, wider *adapter.Trace
	mutants     []int
}

func (e *execution) judgeSuspects(ctx context.Context, b *bench, suspects []*suspect) error {
	noticed, err := b.noticed(ctx, suspects)
	var standIns []*suspect
	for i, s := range suspects {
		standIn := &suspect{test: s.wider}
		if standIns = append(standIns, standIn); s.wider != nil && len(noticed[i]) >= leastEvidence {
			standIn.mutants = noticed[i]
		}
	}
	also, againErr := b.noticed(ctx, standIns)
	if err := cmp.Or(err, againErr); err != nil {
		return err
	}
	for i, s := range suspects {
		switch killed := len(noticed[i]); {
		case killed == 0:
			e.propose(s.test.Test, runs.ClassObsolete, fmt.Sprintf("passes under every one of the %d mutants that it executes, so it may check nothing.", len(s.mutants)))
		case len(also[i]) == killed:
			e.propose(s.test.Test, runs.ClassRedundant, fmt.Sprintf("notices %d of the %d mutants that it executes. %s executes them all, and notices the same %[1]d.", killed, len(s.mutants), s.wider.Test))
		}
	}
	return nil
}

// noticed returns, for each suspect, those of its mutants under which its test does not pass.
func (b *bench) noticed(ctx context.Context, suspects []*suspect) ([][]int, error) {
	var trials []adapter.Trial
	var owners []int
	for i, s := range suspects {
		for _, id := range s.mutants {
			trials, owners = append(trials, trial(id, s.test)), append(owners, i)
		}
	}
	results, err := b.build.Try(ctx, trials)
	noticed := make([][]int, len(suspects))
	for i, result := range results {
		if status := Status(result); status == runs.Killed || status == runs.TimedOut {
			noticed[owners[i]] = append(noticed[owners[i]], trials[i].Switch)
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
