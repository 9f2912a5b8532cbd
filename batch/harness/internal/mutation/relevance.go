package mutation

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
	// LeastEvidence is in mutants. With fewer, a test may well check what no mutant changes.
	LeastEvidence = 10
	// A suite gets half as many trials as it had for its verdicts, within these bounds.
	// Tests that no longer fit are not examined.
	leastRelevanceTrials, mostRelevanceTrials = 150, 600
	relevanceSpeed                            = 200 * time.Millisecond
)

// Retirement is a proposal to retire a test. The evidence is a sentence without its subject.
func Retirement(test, reason, evidence string) runs.Retirement {
	return runs.Retirement{Test: test, Reason: reason, Text: test + " " + evidence}
}

// A suspect is a test that has killed nothing so far, or whose code a wider one runs too.
type suspect struct {
	test, wider *test
	mutants     []int
}

// JudgeRelevance proposes retiring the tests that notice nothing, or nothing that one other does not.
// It examines only those whose trials fit before end, unless that is zero.
func (s *Suite) JudgeRelevance(ctx context.Context, end time.Time) error {
	for _, name := range s.own.Merged() {
		if s.Result.SetAside[name] == runs.AsideFails {
			s.propose(name, runs.ClassObsolete, "came from an earlier patch and fails on this commit: "+
				"either the change is a bug, or what it describes is out of date.")
		}
	}
	if s.build == nil {
		return nil
	}
	reason, fatal := adapter.Fault(s.judgeSuspects(ctx, s.suspects(end)))
	if reason != "" { // the verdicts stand
		s.Result.Relevance.Examined.Application = 0
	}
	return fatal
}

func (s *Suite) suspects(end time.Time) (suspects []*suspect) {
	var all []*suspect
	for _, t := range s.build.tests {
		mutants := slices.DeleteFunc(sortedSet(t.Switches), func(number int) bool { return s.sites.bySwitch[number] == nil })
		if !t.Documents && t.Duration-s.build.startUp <= relevanceSpeed && len(mutants) >= LeastEvidence {
			t.Functions, all = sortedSet(t.Functions), append(all, &suspect{test: t, mutants: mutants})
		}
	}
	slices.SortStableFunc(all, func(a, b *suspect) int { return len(a.mutants) - len(b.mutants) })
	budget := min(max(len(s.Result.Verdicts)/2, leastRelevanceTrials), mostRelevanceTrials)
	left := time.Until(end)
	for i, one := range all {
		// Only a later test can stand in, so of two equal ones the second stays.
		for _, other := range slices.Backward(all[i+1:]) {
			// A function may have no mutant at all, and still need its test.
			if Within(one.mutants, other.mutants) && Within(one.test.Functions, other.test.Functions) {
				one.wider = other.test
				break
			}
		}
		if _, hasKilled := s.Result.Killers[one.test.name]; one.wider != nil || !hasKilled {
			left -= time.Duration(len(one.mutants)) * s.build.duration(one.test)
			if budget -= len(one.mutants); budget < 0 || !end.IsZero() && left < 0 {
				continue
			}
			suspects = append(suspects, one)
		}
		s.Result.Relevance.Examined.Application++
	}
	return suspects
}

func (s *Suite) judgeSuspects(ctx context.Context, suspects []*suspect) error {
	noticed, err := s.noticed(ctx, suspects)
	var standIns []*suspect
	for i, one := range suspects {
		standIn := &suspect{test: one.wider}
		if standIns = append(standIns, standIn); one.wider != nil && len(noticed[i]) >= LeastEvidence {
			standIn.mutants = noticed[i]
		}
	}
	also, againErr := s.noticed(ctx, standIns)
	if err := cmp.Or(err, againErr); err != nil {
		return err
	}
	for i, one := range suspects {
		switch killed := len(noticed[i]); {
		case killed == 0:
			s.propose(one.test.name, runs.ClassObsolete, fmt.Sprintf(
				"passes under every one of the %d mutants that it executes, so it may check nothing.", len(one.mutants)))
		case len(also[i]) == killed:
			s.propose(one.test.name, runs.ClassRedundant, fmt.Sprintf(
				"notices %d of the %d mutants that it executes. %s executes them all, and notices the same %[1]d.",
				killed, len(one.mutants), one.wider.name))
		}
	}
	return nil
}

// noticed returns, for each suspect, those of its mutants under which its test does not pass.
func (s *Suite) noticed(ctx context.Context, suspects []*suspect) ([][]int, error) {
	var trials []adapter.Trial
	var owners []int
	for i, one := range suspects {
		for _, number := range one.mutants {
			trials, owners = append(trials, s.build.trial(number, one.test)), append(owners, i)
		}
	}
	results, err := s.build.try(ctx, trials)
	noticed := make([][]int, len(suspects))
	for i, result := range results {
		if status := Status(result); status == runs.Killed || status == runs.TimedOut {
			noticed[owners[i]] = append(noticed[owners[i]], trials[i].Switch)
		}
	}
	return noticed, err
}

func (s *Suite) propose(test, reason, evidence string) {
	s.Result.Relevance.Proposals = append(s.Result.Relevance.Proposals, Retirement(test, reason, evidence))
}

// Within takes sorted lists.
func Within[T cmp.Ordered](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool {
		_, found := slices.BinarySearch(whole, item)
		return !found
	})
}
