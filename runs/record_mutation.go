package runs

// Values of Mutation.Status and Baseline.Status.
const (
	Ran       = "ran"
	DidNotRun = "not-run"
)

// Values of Mutant.Status. Only a killed mutant raises a score.
const (
	Killed        = "killed"
	Survived      = "survived"
	TimedOut      = "timed-out"
	BreaksStartup = "breaks-startup"
	Invalid       = "invalid"
	// NotTried is the status of each of Mutation.Others.
	NotTried = "not-tried"
)

// Mutation is how strong one package's tests are. Status and the scores are about the generated tests.
type Mutation struct {
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	// SitesTotal counts every mutant that compiles, executed or not.
	SitesTotal int `json:"sites_total"`
	// Uncounted is the number of parts whose sites are missing from SitesTotal.
	Uncounted int `json:"uncounted_parts,omitempty"`
	// SetAside is the part of SitesTotal that cannot be switched at run time.
	SetAside int `json:"set_aside"`
	Invalid  int `json:"invalid"`
	// Sites counts the mutants that the generated tests execute.
	Sites         int `json:"sites"`
	Sampled       int `json:"sampled"`
	Valid         int `json:"valid"`
	Killed        int `json:"killed"`
	Survived      int `json:"survived"`
	TimedOut      int `json:"timed_out"`
	BreaksStartup int `json:"breaks_startup"`
	// The scores are over the same Valid mutants, and null when unknown.
	Score         *float64         `json:"score"`
	BaselineScore *float64         `json:"baseline_score"`
	MergedScore   *float64         `json:"merged_score"`
	Baseline      Baseline         `json:"baseline,omitzero"`
	PerTest       map[string]Kills `json:"per_test"`
	Mutants       []Mutant         `json:"mutants"`
	Gaps          []Gap            `json:"gaps,omitempty"`
	Seconds       float64          `json:"duration_s"`
	// Strength is nil for a dependency, and in runs that judged only the mutants which generated tests reach.
	Strength *Strength `json:"strength,omitempty"`
	// Others are the mutants that no generated test faced. With Mutants they are all SitesTotal of them, if there is a Strength.
	Others []Mutant `json:"other_mutants,omitempty"`
}

// Baseline says whether the repository's own suite was run against the same mutants.
type Baseline struct {
	Status  string  `json:"status"`
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"duration_s,omitempty"` // its part of Mutation.Seconds
	// Exercised lists the behaviours that each of its killing tests runs.
	Exercised map[string][]string `json:"symbols_exercised,omitempty"`
	// Tests is how many of its tests faced the mutants.
	Tests    int            `json:"tests,omitempty"`
	SetAside []SetAsideTest `json:"set_aside,omitempty"`
}

// Kills are the ids of the mutants that one generated test killed.
type Kills struct {
	Killed    []string `json:"killed"`
	Unique    []string `json:"unique"`            // no other generated test killed them
	Gain      []string `json:"gain,omitempty"`    // the repository's own suite does not notice them
	Exercised []string `json:"symbols_exercised"` // the behaviours that the test runs
}

// A Mutant is one small edit to the source.
type Mutant struct {
	ID       string `json:"id"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column,omitempty"`
	Function string `json:"function,omitempty"`
	Operator string `json:"operator"`
	// Before and After are the whole lines that the edit touches.
	Before   string   `json:"before,omitempty"`
	After    string   `json:"after,omitempty"`
	Status   string   `json:"status"`
	KilledBy []string `json:"killed_by"`
	// BaselineStatus is empty where the repository's own suite was not measured.
	BaselineStatus   string `json:"baseline_status,omitempty"`
	BaselineKilledBy string `json:"baseline_killed_by,omitempty"`
	// BaselineUnreached means that it survived because no test of the repository executes it.
	BaselineUnreached bool `json:"baseline_unreached,omitempty"`
}
