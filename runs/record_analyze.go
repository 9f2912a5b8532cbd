package runs

import "time"

// Facts is what analysis knows of one package in scope.
type Facts struct {
	Package    string       `json:"package"`
	PURL       string       `json:"purl"`
	Version    string       `json:"new_version"`
	FirstParty bool         `json:"first_party"`
	Depth      int          `json:"depth"`
	Risk       Risk         `json:"risk"`
	Vulns      VulnsSummary `json:"vulns_summary"`
	Generated  time.Time    `json:"generated"`
}

// Risk sets how much work a package gets.
type Risk struct {
	Score   int      `json:"score"`
	Reasons []string `json:"reasons"`
	Budget  Budget   `json:"budget"`
}

// Budget levels.
const (
	BudgetFull     = "full"
	BudgetReduced  = "reduced"
	BudgetSnapshot = "snapshot"
)

// A Budget counts cases and mutants, never seconds, so that a seed replays.
type Budget struct {
	Level   string `json:"level"`
	Cases   int    `json:"cases_per_function,omitempty"`
	Mutants int    `json:"mutation_sample"`
}

// VulnsSummary lists a package's advisories.
type VulnsSummary struct {
	IDs []string `json:"ids"`
}

// API is the public behaviour of first-party code.
type API struct {
	Built      []string    `json:"built,omitempty"` // the parts that build
	Behaviours []Behaviour `json:"behaviours"`
	Excluded   []Exclusion `json:"excluded,omitempty"`
	Gaps       []Gap       `json:"gaps,omitempty"` // parts that do not build, in the compiler's words
	Changes    *APIChanges `json:"since_base,omitempty"`
	Routes     []Route     `json:"routes,omitempty"`
}

// APIChanges lists behaviours by what became of them since the base.
type APIChanges struct {
	Added    []string `json:"added,omitempty"`
	Removed  []string `json:"removed,omitempty"`
	Changed  []string `json:"changed,omitempty"` // the text of their signatures differs
	BaseGaps []Gap    `json:"base_gaps,omitempty"`
}

// A Behaviour is a public function or method, or a route.
type Behaviour struct {
	Symbol    string   `json:"symbol"`
	Kind      string   `json:"kind,omitempty"` // empty for a function
	File      string   `json:"file"`
	Line      int      `json:"line"`
	Signature string   `json:"signature,omitempty"`
	Helpers   []string `json:"helpers,omitempty"` // the private functions that it reaches
	Obstacle  Obstacle `json:"obstacle,omitzero"`
}

// An Obstacle says why a behaviour gets no generated test.
type Obstacle struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

// An Exclusion is a symbol that is not counted as a behaviour.
type Exclusion struct {
	Symbol string `json:"symbol"`
	Reason string `json:"reason"`
}

// VEX statuses.
const (
	VEXFixed              = "fixed"
	VEXAffected           = "affected"
	VEXNotAffected        = "not_affected"
	VEXUnderInvestigation = "under_investigation"
)

// Exposures is how the repository stands to each advisory of one package.
type Exposures struct {
	Advisories []Exposure `json:"advisories"`
}

// An Exposure is an advisory with the draft status that the code supports.
type Exposure struct {
	Advisory
	Status    string     `json:"status"`
	Basis     string     `json:"basis"`
	Left      bool       `json:"left_behind,omitempty"` // it applies to the base's version, and not to the head's
	Uncalled  bool       `json:"uncalled,omitempty"`    // the vulnerable code is in the build, and no call leads to it
	CallSites []CallSite `json:"call_sites,omitempty"`
	// Guessed means that the chain of calls has a step through an interface or a function value.
	Guessed bool `json:"guessed,omitempty"`
	// Unanalysed means that the call graph is missing, as when the code does not compile.
	Unanalysed bool `json:"unanalysed,omitempty"`
}

// A CallSite is a use of a dependency's symbol in the repository's production code.
type CallSite struct {
	Package string `json:"package,omitempty"`
	Symbol  string `json:"symbol"`
	File    string `json:"file"`
	Line    int    `json:"line"`
}

// Usage is what production code takes from a dependency, and what became of that since the base.
type Usage struct {
	CallSites []CallSite `json:"call_sites"`
	Compared  []string   `json:"compared_packages,omitempty"` // those whose functions get the same calls in both versions
	Diff      *APIDiff   `json:"api_diff,omitempty"`
	Gaps      []Gap      `json:"gaps,omitempty"`
	// TracedIn is the earlier run whose call graph was reused for the advisories, if any.
	TracedIn *Origin `json:"traced_in,omitempty"`
}

// An APIDiff is what became of a dependency's public declarations between two versions.
type APIDiff struct {
	Added    []string   `json:"added,omitempty"`
	Breaking []APIBreak `json:"breaking,omitempty"`
	Edited   int        `json:"edited"` // declarations, public or not, whose code differs
}

// An APIBreak is a change that can break a caller.
type APIBreak struct {
	Symbol string `json:"symbol"`
	Change string `json:"change"`
	Called bool   `json:"called,omitempty"` // by production code
}

// Pipeline is what the repository's CI definitions show.
type Pipeline struct {
	Files  []string      `json:"files"`
	Gaps   []PipelineGap `json:"gaps"`
	Unread []Gap         `json:"unread,omitempty"`
}

// Kinds of PipelineGap.
const (
	PipelineUntrusted = "untrusted-code"
	PipelineMutable   = "mutable-reference"
	PipelinePiped     = "piped-download"
	PipelineAbsent    = "no-ci"
)

// A PipelineGap is one weakness. Its Subject is a file and line, and the Subject of its finding.
type PipelineGap struct {
	Gap
	Kind string `json:"kind"`
	Fix  string `json:"correcting_change"`
}
