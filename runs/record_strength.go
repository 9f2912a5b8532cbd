package runs

import "time"

// Strength is how many of all mutants the repository's own suite kills, reached or not.
// A mutant counts in WithPatch or in Unknown, never in both, so WithPatch less Own is what the patch is known to add.
type Strength struct {
	// Sites is the number of mutants that were judged: all of them, unless there is a Sample.
	Sites     int `json:"sites"`
	Own       int `json:"own"`
	WithPatch int `json:"with_patch"` // killed by the repository's suite or by a test of the patch
	// Unknown are those of which the suite's verdict is not known, whatever the patch does to them.
	Unknown int `json:"unknown"`
	// Stopped are those that the suite notices only by timing out or by failing to start. They are no kills.
	Stopped int `json:"stopped,omitempty"`
	// Unreached are the living mutants that no test of the suite executes.
	Unreached int `json:"unreached,omitempty"`
	// Causes divides Unknown.
	Causes []Doubt `json:"unknown_because,omitempty"`
	Sample *Sample `json:"sample,omitempty"`
}

// A Doubt is why the verdict on some mutants is unknown.
type Doubt struct {
	Reason  string `json:"reason"` // a clause
	Mutants int    `json:"mutants"`
}

// A Sample is the part of the mutants that was judged, because all would have taken longer than the budget.
type Sample struct {
	Of   int    `json:"of"`
	Seed string `json:"seed"`
	// Chance is that of each mutant to be drawn.
	Chance float64 `json:"chance"`
	// Margin is how far a share of Sites may lie from the share of all mutants, with 95% confidence.
	Margin float64 `json:"margin"`
}

// A SetAsideTest is one of the repository's own that was not tried against mutants.
type SetAsideTest struct {
	Name string   `json:"name"`
	Why  SetAside `json:"why"`
}

// SetAside is why a test was not tried against mutants.
type SetAside string

// The values of SetAside.
const (
	AsideFails     SetAside = "fails"
	AsideFlaky     SetAside = "flaky"
	AsideHangs     SetAside = "hangs"
	AsideSkipped   SetAside = "skipped"
	AsideNotLoaded SetAside = "not-loaded" // the name is that of a file or a package
)

// Reuse says which of a package's results this run took from earlier ones, because nothing that they depend on had changed.
type Reuse struct {
	// Units and Suites count all of them, reused or not.
	Units  int      `json:"units"`
	Suites int      `json:"suites"`
	Reused []Reused `json:"reused"`
}

// Reused is the generated tests of one unit, or the results of one suite of the repository's own tests.
type Reused struct {
	Unit   string `json:"unit,omitempty"`
	Suite  string `json:"suite,omitempty"`
	Digest string `json:"digest"`
	Origin
}

// Origin is the run that computed a result.
type Origin struct {
	RunID   string    `json:"run_id"`
	Started time.Time `json:"started"`
	Head    string    `json:"head"`
	Seed    string    `json:"seed"`
}

// PackageStrength is all that a headline needs of one package. Pruning keeps it.
type PackageStrength struct {
	Package string `json:"package"`
	// Strength is nil if the package has no measurement. Its WithPatch counts only the tests that triage accepted.
	Strength *Strength      `json:"strength,omitempty"`
	SetAside []SetAsideTest `json:"set_aside,omitempty"`
	// Uncounted is the code whose mutants are missing from Strength.
	Uncounted []Gap `json:"uncounted,omitempty"`
}
