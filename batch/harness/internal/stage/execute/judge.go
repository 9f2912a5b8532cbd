package execute

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

func (e *execution) judge(tests []adapter.Test) {
	files := map[string]string{}
	for _, file := range e.pkg.Manifest.Files {
		for _, test := range file.Tests {
			files[test] = file.File
		}
	}
	for _, test := range tests {
		if !slices.ContainsFunc(e.units, func(u *testedUnit) bool { return u.late && u.Name() == test.Unit }) {
			e.add(e.resultOf(test, files[test.Name]))
		}
	}
	e.results.Coverage = coverageSummary(e.passes[runs.RunHead], e.passes[runs.RunBaseline])
}

func (e *execution) resultOf(test adapter.Test, file string) runs.TestResult {
	outcome := func(label string) runs.Outcome { return cmp.Or(e.passes[label].outcomes[test.Name], runs.NotRun) }
	versions := runs.Versions{Old: runs.NoVersion, New: outcome(runs.RunHead), Rerun: outcome(runs.RunAgain), Merged: outcome(runs.RunMerged)}
	if e.passes[runs.RunBase] != nil {
		versions.Old = outcome(runs.RunBase)
	}
	return runs.TestResult{
		Name: test.Name, File: file, Category: test.Category, Symbol: test.Symbol, Cases: len(test.Cases), Negative: test.Negative,
		Versions: versions, Verdict: Verdict(versions),
	}
}

func (e *execution) add(result runs.TestResult) {
	e.results.Tests = append(e.results.Tests, result)
	e.results.Counts.Total++
	if result.Versions.New == runs.Pass {
		e.results.Counts.PassOnNew++
	}
	if strings.HasPrefix(result.Verdict, runs.VerdictFlaky) {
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
