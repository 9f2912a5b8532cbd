package runs_test

import (
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestAVerdictIsReadByHowItStarts(t *testing.T) {
	t.Parallel()
	for verdict, want := range map[string]runs.TestState{
		runs.TestCandidate.Because("passes on head and fails on base"): runs.TestCandidate,
		"fails on head beside the repository's own tests":              runs.TestFails,
		"did not compile beside the repository's own tests":            runs.TestDidNotCompile,
		"fix-pinning confirmed (fails on 1.0, passes on 1.1)":          runs.TestFixPinned,
		"not a fix-pinning test (it passes everywhere)":                runs.TestNotPinning,
		runs.VerdictNotPinning:                                         runs.TestNotPinning,
		runs.VerdictOtherResult:                                        runs.TestChanged,
		"no candidate":                                                 "",
		"":                                                             "",
	} {
		if got := (runs.TestResult{Verdict: verdict}).State(); got != want {
			t.Errorf("%q is read as %q, want %q", verdict, got, want)
		}
	}
}

func TestAnActionIsReadByHowItStarts(t *testing.T) {
	t.Parallel()
	for action, want := range map[string]runs.TestFate{
		"accept as candidate":                        runs.TestAccepted,
		runs.TestWithheld.Because("it adds nothing"): runs.TestWithheld,
		runs.ActionDiscard:                           runs.TestDiscarded,
		"do not accept":                              "",
	} {
		if got := (runs.TestDecision{Action: action}).Fate(); got != want {
			t.Errorf("%q is read as %q, want %q", action, got, want)
		}
	}
}
