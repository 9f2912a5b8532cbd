package runs

import (
	"encoding/json"
	"strings"
	"time"
)

// Verdicts of a test. A recorded verdict is a sentence that starts with one of these; StateOf reads it.
const (
	VerdictCandidate     = "candidate"
	VerdictFixPinned     = "fix-pinning confirmed"
	VerdictExposure      = "exposure confirmed"
	VerdictChanged       = "behavior changed"
	VerdictBlocked       = "blocked on both"
	VerdictNotPinning    = "not a fix-pinning test: passes on both"
	VerdictFails         = "fails on"
	VerdictFlaky         = "flaky"
	VerdictDidNotCompile = "did not compile"
	VerdictInconclusive  = "inconclusive"
)

// Results is the sealed runs of one package's generated tests.
type Results struct {
	Counts   Counts                `json:"counts"`
	Runs     map[string]RunSummary `json:"runs"`
	Target   Target                `json:"target"`
	Coverage CoverageSummary       `json:"coverage_summary"`
	Tests    []TestResult          `json:"tests"`
	Gaps     []Gap                 `json:"gaps,omitempty"`
	// Failing lists the repository's own tests that failed twice. Those that only miss what the sandbox lacks are among Gaps.
	Failing []FailingTest `json:"failing_own_tests,omitempty"`
	// Unreached holds, by file, the lines that changed since the base and that the repository's own suite does not run.
	Unreached map[string][]int `json:"changed_and_unreached,omitempty"`
	Generated time.Time        `json:"generated"`
	// Reuse is nil if this run computed everything.
	Reuse *Reuse `json:"reuse,omitempty"`
}

// A FailingTest is one of the repository's own.
type FailingTest struct {
	Name         string `json:"name"`
	PassedAtBase bool   `json:"passed_at_base,omitempty"`
	FailedAtBase bool   `json:"failed_at_base,omitempty"`
	// Unloaded means that Name is a file or a package, whose tests did not compile or start.
	Unloaded bool   `json:"not_loaded,omitempty"`
	Log      string `json:"log"`
}

// Counts sums up Results.Tests.
type Counts struct {
	Total     int      `json:"total"`
	PassOnNew int      `json:"pass_on_new"`
	Flaky     int      `json:"flaky"`
	Roles     CVERoles `json:"cve_roles"`
}

// CVERoles says which column of Versions holds the fixed version.
type CVERoles struct {
	Direction string `json:"direction"`
}

// Directions: how the head stands to the fixed version. Under the last two the old column holds it.
const (
	DirectionUpgrade   = "upgrade"
	DirectionCandidate = "candidate"
	DirectionDowngrade = "downgrade"
)

// RunSummary is one sealed run.
type RunSummary struct {
	Seconds  float64 `json:"duration_s"`
	TimedOut bool    `json:"timed_out"`
}

// Target is where tests ran.
type Target struct {
	Class       string    `json:"class"`
	Identity    string    `json:"identity"`
	ImageDigest string    `json:"image_digest,omitempty"`
	Isolation   Isolation `json:"isolation"`
}

// CoverageSummary counts statements of the package's own code.
type CoverageSummary struct {
	Statements int `json:"statements"`
	Covered    int `json:"covered_lines_in_target"`
	// Null when the repository's own suite could not be measured.
	Baseline *int `json:"covered_by_baseline"`
	Merged   *int `json:"covered_by_both"`
}

// Coverage is one run's coverage.json.
type Coverage struct {
	Files map[string]FileCoverage `json:"files"`
}

// FileCoverage counts one file's statements.
type FileCoverage struct {
	Covered    int `json:"covered"`
	Statements int `json:"statements"`
}

// A TestResult is one test over all sealed runs.
type TestResult struct {
	Name       string   `json:"name"`
	File       string   `json:"file"`
	Category   string   `json:"category"`
	Symbol     string   `json:"symbol,omitempty"`
	Cases      int      `json:"cases,omitempty"`
	Negative   int      `json:"negative_cases,omitempty"` // those that expect an error
	Versions   Versions `json:"versions"`
	Verdict    string   `json:"verdict"`
	Advisories []string `json:"advisories,omitempty"` // those that it is evidence for
	// NeedsRoute means that it failed once its route was taken out of the application.
	NeedsRoute bool `json:"fails_without_its_route,omitempty"`
}

// Versions holds a test's outcome in each run.
type Versions struct {
	Old    Outcome `json:"old"`
	New    Outcome `json:"new"`
	Rerun  Outcome `json:"rerun,omitempty"`
	Merged Outcome `json:"merged,omitempty"`
}

// Relevance is the tests that a run proposes to retire. It deletes none.
type Relevance struct {
	Examined struct {
		Generated   int `json:"generated"`
		Application int `json:"application"`
	} `json:"examined"`
	Proposals []Retirement `json:"proposals"`
}

// A Retirement is one such proposal.
type Retirement struct {
	Test   string `json:"test"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// SandboxRecord is sandbox.json: what was enforced over every sandbox of one step.
type SandboxRecord struct {
	Backend     string    `json:"backend"`
	Version     string    `json:"version"`
	Image       string    `json:"image,omitempty"`
	ImageDigest string    `json:"image_digest,omitempty"`
	Starts      int       `json:"starts"`
	Isolation   Isolation `json:"isolation"`
	Seconds     float64   `json:"duration_s"`
	TimedOut    bool      `json:"timed_out"`
	Exceeded    []string  `json:"exceeded,omitempty"`
	Finished    time.Time `json:"finished"`
}

// Isolation is in words, because the other harness records prose.
type Isolation struct {
	Network         string `json:"network"`
	Secrets         string `json:"secrets"`
	Root            string `json:"rootfs"`
	Capabilities    string `json:"capabilities"`
	User            string `json:"user,omitempty"`
	NoNewPrivileges Flag   `json:"no_new_privileges"`
	Disposable      Flag   `json:"disposable"`
	Limits          Limits `json:"limits"`
}

// Limits are the widest that any sandbox of the step had.
type Limits struct {
	EnforcedBy string  `json:"enforced_by,omitempty"`
	Seconds    float64 `json:"timeout_s"`
	Memory     string  `json:"memory"`
	Processes  int     `json:"pids"`
}

// A Flag is a boolean that the other harness sometimes writes as a sentence.
type Flag bool

// UnmarshalJSON reads a sentence as true unless it is empty or starts with a denial.
func (f *Flag) UnmarshalJSON(data []byte) error {
	var sentence string
	if json.Unmarshal(data, &sentence) != nil {
		return json.Unmarshal(data, (*bool)(f))
	}
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(sentence)), " ")
	switch strings.TrimRight(first, ",.:;") {
	case "", "false", "no", "not", "none", "never", "unknown":
		*f = false
	default:
		*f = true
	}
	return nil
}
