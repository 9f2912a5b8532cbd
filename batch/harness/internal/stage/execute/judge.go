package execute

import (
	"cmp"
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
	outcome := func(label, test string) runs.Outcome { return cmp.Or(e.passes[label].outcomes[test], runs.NotRun) }
	for _, test := range tests {
		versions := runs.Versions{
			Old: runs.NoVersion, New: outcome(runs.RunHead, test.Name), Rerun: outcome(runs.RunAgain, test.Name), Merged: outcome(runs.RunMerged, test.Name),
		}
		if e.passes[runs.RunBase] != nil {
			versions.Old = outcome(runs.RunBase, test.Name)
		}
		result := runs.TestResult{
			Name: test.Name, File: files[test.Name], Category: test.Category, Symbol: test.Symbol, Cases: len(test.Cases), Negative: test.Negative,
			Versions: versions, Verdict: Verdict(versions),
		}
		e.results.Tests = append(e.results.Tests, result)
		e.results.Counts.Total++
		if versions.New == runs.Pass {
			e.results.Counts.PassOnNew++
		}
		if strings.HasPrefix(result.Verdict, runs.VerdictFlaky) {
			e.results.Counts.Flaky++
		}
	}
	e.results.Coverage = coverageSummary(e.passes[runs.RunHead], e.passes[runs.RunBaseline])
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
