package execute

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

func (e *execution) judge() {
	files := map[string]string{}
	for _, file := range e.pkg.Manifest.Files {
		for _, test := range file.Tests {
			files[test] = file.File
		}
	}
	for _, u := range e.units {
		if u.late {
			e.discardLate(u)
			continue
		}
		for _, test := range u.Generated.Tests {
			e.add(e.resultOf(u, test, files[test.Name]))
		}
	}
	e.results.Coverage = e.coverage()
}

// discardLate gives the accounting the reason why a unit has no tests.
func (e *execution) discardLate(u *testedUnit) {
	m := e.pkg.Manifest
	for _, symbol := range stage.SymbolsOf(u.Unit) {
		if !slices.ContainsFunc(m.Discarded, func(d runs.Discard) bool { return d.Symbol == symbol }) {
			m.Discarded = append(m.Discarded, runs.Discard{Symbol: symbol, Obstacle: stage.OutOfTime})
		}
	}
}

func (e *execution) resultOf(u *testedUnit, test adapter.Test, file string) runs.TestResult {
	ran, name := u.Executed, test.Name
	versions := runs.Versions{
		Old: runs.NoVersion, New: cmp.Or(ran.Head.Outcomes[name], runs.NotRun),
		Rerun: cmp.Or(ran.Again.Outcomes[name], runs.NotRun), Merged: cmp.Or(e.mergedOutcome(u, name), runs.NotRun),
	}
	if e.env.Base != nil {
		versions.Old = cmp.Or(ran.Base.Outcomes[name], runs.NotRun)
	}
	return runs.TestResult{
		Name: name, File: file, Category: test.Category, Symbol: test.Symbol, Cases: test.Size(), Negative: test.Negative,
		Versions: versions, Verdict: Verdict(versions), NeedsRoute: slices.Contains(ran.Score.NeedRoutes, name),
	}
}

func (e *execution) add(result runs.TestResult) {
	e.results.Tests = append(e.results.Tests, result)
	e.results.Counts.Total++
	if result.Versions.New == runs.Pass {
		e.results.Counts.PassOnNew++
	}
	if result.State() == runs.TestFlaky {
		e.results.Counts.Flaky++
	}
}

// Verdict gives each combination of outcomes one fixed meaning. Only a test that passed both times is a candidate.
func Verdict(v runs.Versions) string {
	switch {
	case v.New == runs.DidNotCompile:
		return runs.VerdictDidNotCompile
	case v.New == runs.Fail && v.Rerun == runs.Fail:
		return runs.VerdictFails + " head"
	case v.New == runs.Fail && v.Rerun == runs.Pass, v.New == runs.Pass && v.Rerun == runs.Fail:
		return runs.VerdictFlaky + ": its outcome changed with the order and the time zone"
	case v.New != runs.Pass || v.Rerun != runs.Pass:
		return runs.VerdictInconclusive + ": it was skipped or did not finish"
	case v.Merged == runs.DidNotCompile:
		return runs.VerdictDidNotCompile + " beside the repository's own tests"
	case v.Merged == runs.Fail:
		return runs.VerdictFails + " head beside the repository's own tests"
	case v.Old == runs.Fail:
		return runs.VerdictCandidate + ": passes on head and fails on base"
	}
	return runs.VerdictCandidate + ": passes on head"
}
