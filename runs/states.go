package runs

import "strings"

// A TestState is what a recorded verdict says of a test, without the explanation that may follow.
// It is empty for a sentence that this version does not know.
type TestState string

// The states of a test.
const (
	TestCandidate     TestState = VerdictCandidate
	TestFixPinned     TestState = VerdictFixPinned
	TestExposure      TestState = VerdictExposure
	TestChanged       TestState = VerdictChanged
	TestBlocked       TestState = VerdictBlocked
	TestNotPinning    TestState = "not a fix-pinning test"
	TestFails         TestState = VerdictFails
	TestFlaky         TestState = VerdictFlaky
	TestDidNotCompile TestState = VerdictDidNotCompile
	TestInconclusive  TestState = VerdictInconclusive
)

// StateOf reads a recorded verdict, ours or another harness's.
func StateOf(verdict string) TestState {
	return beginning(verdict, TestCandidate, TestFixPinned, TestExposure, TestChanged, TestBlocked,
		TestNotPinning, TestFails, TestFlaky, TestDidNotCompile, TestInconclusive)
}

// Because returns the verdict to record: the state with its explanation.
func (s TestState) Because(reason string) string { return string(s) + ": " + reason }

// IsEvidence reports whether a test in this state is cited as evidence for an advisory.
func (s TestState) IsEvidence() bool { return s == TestFixPinned || s == TestExposure }

// State reads the test's verdict.
func (t TestResult) State() TestState { return StateOf(t.Verdict) }

// A TestFate is what a recorded action does with a test, without the explanation that may follow.
// It is empty for a sentence that this version does not know.
type TestFate string

// The fates of a test.
const (
	TestAccepted  TestFate = ActionAccept
	TestWithheld  TestFate = ActionWithhold
	TestDiscarded TestFate = ActionDiscard
)

// Because returns the action to record: the fate with its explanation.
func (f TestFate) Because(reason string) string { return string(f) + ": " + reason }

// Fate reads the decision's action.
func (d TestDecision) Fate() TestFate {
	return beginning(d.Action, TestAccepted, TestWithheld, TestDiscarded)
}

// beginning returns the word with which a sentence starts, or nothing.
func beginning[Word ~string](sentence string, words ...Word) Word {
	for _, word := range words {
		if strings.HasPrefix(sentence, string(word)) {
			return word
		}
	}
	return ""
}
