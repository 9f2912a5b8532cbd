package runs

import "time"

// Upgrades is upgrades.json: the upgrades that were tried on private copies of the commit.
type Upgrades struct {
	BudgetSeconds float64     `json:"budget_s"`
	Rehearsals    []Rehearsal `json:"rehearsals"`
	// Unfinished says why further upgrades wait for another run.
	Unfinished string         `json:"unfinished,omitempty"`
	Sandbox    *SandboxRecord `json:"sandbox,omitempty"` // of the work that this run did
}

// A Rehearsal is one upgrade, applied to a copy and compared with a copy that has none.
type Rehearsal struct {
	Ecosystem string `json:"ecosystem"` // as OSV names it
	// Asked has several packages for the rehearsal that takes the recommended upgrades together.
	Asked []Move `json:"asked"`
	// Moved is all that changed in the dependency graph. It is empty if the upgrade did not resolve.
	Moved   []Move `json:"moved,omitempty"`
	Command string `json:"command,omitempty"`
	// Edit names the files in which the new versions must also be written, since Command does not do that.
	Edit    []string       `json:"edit,omitempty"`
	Verdict UpgradeVerdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"` // the words of the resolver or the compiler, or why it was not tried
	// Closes are the advisories that no package has afterwards, and Gains the new ones of packages that may be imported.
	// For an upgrade that did not resolve, Closes are those that it was meant to close.
	Closes []string `json:"closes,omitempty"`
	Gains  []string `json:"gains,omitempty"`
	// Own are the repository's tests, and Generated those of this run.
	Own       TestsAfter `json:"own_tests,omitzero"`
	Generated TestsAfter `json:"generated_tests,omitzero"`
	// ReusedTests is how many of those that passed were not run again, since nothing that they depend on has changed.
	// ReusedFrom are the runs that ran them.
	ReusedTests int      `json:"reused_tests,omitempty"`
	ReusedFrom  []Origin `json:"reused_from,omitempty"`
	// Unchecked are the parts of the code that do not build without the upgrade either.
	Unchecked []string  `json:"unchecked,omitempty"`
	Overran   bool      `json:"overran,omitempty"` // it had the whole budget, and did not end
	At        time.Time `json:"at"`                // an earlier run of the same commit may have made it
}

// A Move is a package's change of version. From is empty for one that is added, and To for one that is dropped.
type Move struct {
	Package string `json:"package"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	// Unimported means that production code is known not to import the new version.
	Unimported bool `json:"unimported,omitempty"`
}

// TestsAfter compares some tests after an upgrade with the same tests before it.
type TestsAfter struct {
	Passed int `json:"passed"` // both times
	// Broken passed before, and did not in two runs afterwards.
	Broken []BrokenTest `json:"broken,omitempty"`
	// Unaffected also passed both times, but use nothing that the upgrade changed. Passed leaves them out.
	Unaffected int `json:"unaffected,omitempty"`
	// Unjudged did not pass before, or passed in only one of those two runs.
	Unjudged int `json:"unjudged,omitempty"`
}

// A BrokenTest is one that an upgrade keeps from passing. Only a generated one has Said, its first words on that.
type BrokenTest struct {
	Name string `json:"name"`
	Said string `json:"said,omitempty"`
}

// An UpgradeVerdict is the worst that a rehearsal showed.
type UpgradeVerdict string

// The verdicts.
const (
	UpgradeNotTried       UpgradeVerdict = "not tried"
	UpgradeUnresolved     UpgradeVerdict = "does not resolve"
	UpgradeBreaksBuild    UpgradeVerdict = "breaks the build"
	UpgradeBreaksTests    UpgradeVerdict = "breaks tests"
	UpgradeChangesResults UpgradeVerdict = "changes results"
	UpgradeBuilds         UpgradeVerdict = "builds" // no test could check it
	UpgradePasses         UpgradeVerdict = "passes"
)

// Works reports whether the upgrade was tried, and nothing was seen to break.
func (v UpgradeVerdict) Works() bool { return v == UpgradePasses || v == UpgradeBuilds }
