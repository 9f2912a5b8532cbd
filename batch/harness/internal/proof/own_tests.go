package proof

import (
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	mostTests   = 300
	mostFolders = 4 // each may cost a compilation for every build
	fixedTime   = 30 * time.Second
	// A test that is stopped by the clock has failed only if it was given this much more than it needs on the fixed version.
	timeFactor, timeFloor = 10, 10 * time.Second
)

// A trial is one of the fixed release's tests on its way to a verdict.
type trial struct {
	release.Test
	result runs.ProofTest
	claim  claim
	limit  time.Duration
}

func (t *trial) flips() bool { return flips(t.result.Outcomes) }

func (t *trial) needsNewCode() bool { return needsNewCode(t.result.Outcomes) }

func only(trials []*trial, keep func(*trial) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !keep(t) })
}

// candidates are the tests that the fixed release added or changed, nearest first.
func (a *attempt) candidates() []*trial {
	tests, rank := a.whole.Tests(), map[*release.Piece]int{}
	for _, test := range tests {
		if rank[test.Piece] = 2 * a.ties.nearness(test, a.suspects); test.ByData {
			rank[test.Piece]--
		}
	}
	slices.SortStableFunc(tests, func(x, y release.Test) int { return rank[y.Piece] - rank[x.Piece] })
	var trials []*trial
	folders := map[string]bool{}
	for _, test := range tests {
		if dir := path.Dir(test.File); rank[test.Piece] > 0 && len(trials) < mostTests && (folders[dir] || len(folders) < mostFolders) {
			folders[dir] = true
			trials = append(trials, &trial{Test: test, claim: a.ties.claimOf(test), limit: fixedTime, result: runs.ProofTest{
				Name: test.Name, Kind: test.Kind, File: test.File, Digest: a.whole.Digest(test.File), Outcomes: runs.ProofOutcomes{Vulnerable: runs.NotRun},
			}})
		}
	}
	return trials
}

// tryOwnTests lays the fixed release's tests over the vulnerable one.
func (a *attempt) tryOwnTests(ctx context.Context) (err error) {
	trials := a.candidates()
	var borrowers []release.Test
	run := func(which string, trials []*trial, note func(*trial, adapter.LibraryResult)) {
		if err == nil && len(trials) > 0 {
			err = a.run(ctx, which, borrowers, trials, note)
		}
	}
	run(onFixed, trials, func(t *trial, r adapter.LibraryResult) {
		if t.result.Outcomes.Fixed, t.limit = r.Outcome, timeFloor; r.Outcome == runs.Pass {
			t.limit = max(timeFloor, timeFactor*r.Duration)
		}
	})
	noteVulnerable := func(t *trial, r adapter.LibraryResult) {
		t.result.Outcomes.Vulnerable, t.result.Failure = r.Outcome, r.Failure
	}
	run(onVulnerable, trials, noteVulnerable)
	lacking := only(trials, (*trial).needsNewCode)
	for _, t := range lacking {
		borrowers = append(borrowers, t.Test)
	}
	if _, names := a.whole.Borrow(borrowers); len(names) > 0 {
		plain := a.builds[onVulnerable]
		delete(a.builds, onVulnerable)
		if run(onVulnerable, lacking, noteVulnerable); !slices.ContainsFunc(lacking, (*trial).flips) {
			a.builds[onVulnerable], borrowers, a.record.Borrowed = plain, nil, nil
		}
	}

	if err != nil {
		return err
	}
	steady := only(trials, func(t *trial) bool { return passesBoth(t.result.Outcomes) })
	check := &revertCheck{attempt: a, borrowers: borrowers, steady: steady, trials: only(trials, func(t *trial) bool { return t.flips() || t.needsNewCode() })}
	tied, err := check.narrowDown(ctx)
	run(onVulnerable, only(tied, (*trial).flips), func(t *trial, r adapter.LibraryResult) { t.result.Outcomes.VulnerableAgain = r.Outcome })
	run(onReverted, only(tied, (*trial).needsNewCode), func(t *trial, r adapter.LibraryResult) { t.result.Outcomes.RevertedAgain = r.Outcome })
	run(onFixed, tied, func(t *trial, r adapter.LibraryResult) { t.result.Outcomes.FixedAgain = r.Outcome })
	if a.record.Upgraded != "" {
		noteUpgraded := func(t *trial, r adapter.LibraryResult) { t.result.Outcomes.Upgraded = r.Outcome }
		run(onUpgraded, tied, noteUpgraded)
		run(onUpgradedAsItIs, only(tied, func(t *trial) bool { return t.result.Outcomes.Upgraded == runs.DidNotCompile }), noteUpgraded)
	}
	if err != nil {
		return err
	}
	a.record.Unchanged = len(steady)
	return a.recordTrials(ctx, only(trials, func(t *trial) bool { return !passesBoth(t.result.Outcomes) }))
}

func (a *attempt) recordTrials(ctx context.Context, trials []*trial) error {
	for _, t := range trials {
		var runErr error
		on := func(which string) (outcome runs.Outcome) {
			_, runErr = adapter.Fault(a.run(ctx, which, nil, []*trial{t}, func(_ *trial, r adapter.LibraryResult) { outcome = r.Outcome }))
			return outcome
		}
		err := a.contest(ctx, contender{result: &t.result, words: wordsOf(t.Test), claim: func(other ties) claim { return other.claimOf(t.Test) }, on: on})
		if err != nil || runErr != nil {
			return cmp.Or(runErr, err)
		}
		a.record.Tests = append(a.record.Tests, t.result)
	}
	return nil
}

func (a *attempt) run(ctx context.Context, which string, borrowers []release.Test, trials []*trial, note func(*trial, adapter.LibraryResult)) error {
	a.Progress(report.Count(len(trials), "test") + " on " + which)
	build, err := a.build(ctx, which, borrowers)
	if err != nil {
		return err
	}
	var tests []adapter.LibraryTest
	for _, t := range trials {
		tests = append(tests, adapter.LibraryTest{Declaration: t.Declaration, Time: t.limit})
	}
	results, err := build.Run(ctx, tests)
	for i, result := range results {
		note(trials[i], result)
	}
	return err
}

func when(holds bool, words string) string {
	if holds {
		return words
	}
	return ""
}
