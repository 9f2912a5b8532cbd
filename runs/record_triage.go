package runs

// Classes of Finding.
const (
	ClassTestBug     = "test-bug"
	ClassDefect      = "defect"
	ClassSecurity    = "security"
	ClassSuspicious  = "suspicious"
	ClassRedundant   = "redundant"
	ClassObsolete    = "obsolete"
	ClassCoverageGap = "coverage-gap"
	ClassPipeline    = "pipeline"
	ClassBehaviour   = "behavior-change"
	ClassFailingTest = "failing-test" // one of the repository's own
)

// Actions on a test. A recorded action is a sentence that starts with one of these; TestDecision.Fate reads it.
const (
	ActionAccept   = "accept"
	ActionWithhold = "withhold"
	ActionDiscard  = "discard"
)

// Triage is a class and a route for each test and finding of one package.
type Triage struct {
	Threshold float64        `json:"threshold"`
	Tests     []TestDecision `json:"tests"`
	Findings  []Finding      `json:"findings"`
}

// A TestDecision says whether a test goes into the patch.
type TestDecision struct {
	Name       string  `json:"name"`
	Verdict    string  `json:"verdict"`
	Class      string  `json:"class"`
	Confidence float64 `json:"confidence"`
	Action     string  `json:"action"`
}

// A Finding is something that a person should know.
type Finding struct {
	Class      string  `json:"class"`
	Subject    string  `json:"subject,omitempty"`
	Confidence float64 `json:"confidence"`
	Summary    string  `json:"summary"`
	// File and Line are its place in the repository, if it has one.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Reproducers are apart from Summary, so that a site can leave them out.
	Reproducers []string `json:"reproducers,omitempty"`
	Routing     string   `json:"routing"`
	Escalated   bool     `json:"escalated"`
	Evidence    string   `json:"evidence_ref"`
	// PassedAtBase is for a failing test: the commits since the base are to blame.
	PassedAtBase bool `json:"passed_at_base,omitempty"`
}

// States of a behaviour.
const (
	Validated          = "validated"
	ForYourEnvironment = "for-your-environment"
	StatedGap          = "stated-gap"
)

// Reasons why a behaviour is not validated.
const (
	ReasonNoTest       = "no-test-generated"
	ReasonNotChecked   = "executed-not-checked"
	ReasonNotSampled   = "strength-not-sampled"
	ReasonFlaky        = "flaky"
	ReasonDidNotBuild  = "did-not-build"
	ReasonDidNotStart  = "did-not-start"
	ReasonUnsupported  = "unsupported-signature"
	ReasonUnrepeatable = "not-repeatable"
	ReasonSideEffects  = "has-side-effects"
	ReasonNeedsNetwork = "needs-network"
	ReasonOutOfTime    = "out-of-time"
)

// Accounting puts every behaviour of one package in exactly one state.
type Accounting struct {
	Counts   AccountingCounts `json:"counts"`
	Units    []Unit           `json:"units"`
	Excluded []Exclusion      `json:"excluded"`
}

// A Unit is one behaviour's state.
type Unit struct {
	Symbol   string `json:"symbol"`
	State    string `json:"state"`
	Reason   string `json:"reason,omitempty"`
	Evidence string `json:"evidence"`
}

// AccountingCounts sums up units.
type AccountingCounts struct {
	Units              int            `json:"units"`
	Validated          int            `json:"validated"`
	ForYourEnvironment int            `json:"for_your_environment"`
	StatedGap          int            `json:"stated_gap"`
	Excluded           int            `json:"excluded"`
	ByReason           map[string]int `json:"by_reason"`
}

// AccountingSummary is the accounting of all packages.
type AccountingSummary struct {
	Counts AccountingCounts `json:"counts"`
}

// CountUnits sums up the units and exclusions of some packages.
func CountUnits(accountings ...*Accounting) AccountingCounts {
	counts := AccountingCounts{ByReason: map[string]int{}}
	for _, accounting := range accountings {
		counts.Excluded += len(accounting.Excluded)
		for _, unit := range accounting.Units {
			counts.Units++
			switch unit.State {
			case Validated:
				counts.Validated++
			case ForYourEnvironment:
				counts.ForYourEnvironment++
			case StatedGap:
				counts.StatedGap++
				counts.ByReason[unit.Reason]++
			}
		}
	}
	return counts
}
