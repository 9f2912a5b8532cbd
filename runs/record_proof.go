package runs

import (
	"slices"
	"time"
)

// Proofs is the attempts on the advisories of one package.
type Proofs struct {
	Attempts []Attempt `json:"attempts"`
	// Deferred are the advisories that have no attempt yet, for lack of time.
	Deferred []Deferral `json:"deferred,omitempty"`
	// CaughtUp, on a quiet night, names the advisories whose attempts are not from an earlier night.
	CaughtUp []string `json:"caught_up,omitempty"`
}

// A Deferral is an attempt that is left for a later night.
type Deferral struct {
	Advisory string `json:"advisory"`
	Reason   string `json:"reason"`
	// Overruns counts the nights on which it had most of the budget, and did not end.
	Overruns int `json:"overruns,omitempty"`
	// Sandbox is of what ran before the attempt was given up.
	Sandbox *SandboxRecord `json:"sandbox,omitempty"`
}

// Outcomes of an Attempt.
const (
	Proved    = "proved"
	NotProved = "not proved"
	// LikelySign is also the verdict of the test, which would be a proof if it could not as well be another fix's.
	LikelySign = "likely sign"
)

// An Attempt is one try at proving an advisory: at a test that fails on the
// vulnerable version and passes on the fixed one, for the advisory's reason. A test that does
// not compile on the vulnerable version may fail on the fixed one with the fix taken out instead.
type Attempt struct {
	Advisory  string `json:"advisory"`
	Outcome   string `json:"outcome"`
	Basis     string `json:"basis"` // how the proof was obtained, or why there is none
	Direction string `json:"direction"`

	Vulnerable     string `json:"vulnerable_version"`
	LastVulnerable string `json:"last_vulnerable_version,omitempty"` // the release before Fixed, if that is a later one
	Fixed          string `json:"fixed_version,omitempty"`
	Upgraded       string `json:"upgraded_version,omitempty"` // the head's, if that is later than Fixed

	Patch    string   `json:"fix_patch_sha256,omitempty"`
	Reverted []string `json:"reverted,omitempty"` // what the revert check put back
	Borrowed []string `json:"borrowed,omitempty"` // constants and types of the fixed version that its tests needed on the vulnerable one
	// Rivals are the other advisories that the fixed version has left behind. They are looked up only for a test that might be cited.
	Rivals []Advisory `json:"other_fixes,omitempty"`
	// Tests leaves out those that pass on both versions, which Unchanged counts.
	Tests     []ProofTest `json:"tests,omitempty"`
	Unchanged int         `json:"pass_on_both"`

	// Key is the digest of what was asked. A later run that asks the same takes the attempt over.
	Key string `json:"key,omitempty"`
	// These are of the run that did the work, which may be of another repository.
	RunID   string         `json:"run_id,omitempty"`
	Seed    string         `json:"seed,omitempty"`
	At      time.Time      `json:"obtained,omitzero"`
	Sandbox *SandboxRecord `json:"sandbox,omitempty"`
}

// KindModelTest is the kind of a ProofTest that a model wrote.
const KindModelTest = "model's test"

// A ProofTest is a library's own test or benchmark, a generated call or a model's test, over the versions of an Attempt.
type ProofTest struct {
	Name       string        `json:"name"`
	Kind       string        `json:"kind"`
	File       string        `json:"file,omitempty"`
	Digest     string        `json:"sha256,omitempty"` // of that file in the fixed release
	Reproducer string        `json:"reproducer,omitempty"`
	Outcomes   ProofOutcomes `json:"outcomes"`
	Failure    string        `json:"failure,omitempty"` // how it fails on the vulnerable version
	// RevertedFailure is how it fails on the fixed version with the fix taken out. Only a test that does not compile on the vulnerable one has it.
	RevertedFailure string `json:"reverted_failure,omitempty"`
	Tie             string `json:"tie,omitempty"`   // what connects it with the advisory
	Rival           string `json:"rival,omitempty"` // another advisory that it could be about, and why
	Verdict         string `json:"verdict"`
}

// ProofOutcomes holds a test's outcome on each build that it was run on.
type ProofOutcomes struct {
	Vulnerable      Outcome `json:"vulnerable"`
	Fixed           Outcome `json:"fixed"`
	LastVulnerable  Outcome `json:"last_vulnerable,omitempty"`
	Reverted        Outcome `json:"reverted,omitempty"`
	VulnerableAgain Outcome `json:"vulnerable_rerun,omitempty"`
	RevertedAgain   Outcome `json:"reverted_rerun,omitempty"`
	FixedAgain      Outcome `json:"fixed_rerun,omitempty"`
	Upgraded        Outcome `json:"upgraded,omitempty"`
}

// Cited reports whether the test is offered as evidence.
func (t ProofTest) Cited() bool { return StateOf(t.Verdict).IsEvidence() }

// Attempt returns the attempt on an advisory, or nil.
func (p *Package) Attempt(advisory string) *Attempt {
	if p.Proofs != nil {
		if i := slices.IndexFunc(p.Proofs.Attempts, func(a Attempt) bool { return a.Advisory == advisory }); i >= 0 {
			return &p.Proofs.Attempts[i]
		}
	}
	return nil
}

// Deferral returns why an advisory has no attempt yet, or nil.
func (p *Package) Deferral(advisory string) *Deferral {
	if p.Proofs != nil {
		if i := slices.IndexFunc(p.Proofs.Deferred, func(d Deferral) bool { return d.Advisory == advisory }); i >= 0 {
			return &p.Proofs.Deferred[i]
		}
	}
	return nil
}

// NeedsAttempt is false for an advisory of the standard library, one that is cleared, and one of a dependency that no production code imports.
func (p *Package) NeedsAttempt(exposure Exposure) bool {
	unimported := p.Reachable == NotReachable && exposure.Status != VEXAffected
	return p.Package != StandardLibrary && exposure.Status != VEXNotAffected && !unimported
}

// Drafts returns the package's exposures as they stand after the attempts. Only here does one become fixed.
func (p *Package) Drafts() []Exposure {
	if p.Exposures == nil {
		return nil
	}
	drafts := slices.Clone(p.Exposures.Advisories)
	for i, draft := range drafts {
		if a := p.Attempt(draft.ID); a != nil && draft.Left && a.Outcome == Proved && a.Direction == DirectionUpgrade {
			drafts[i].Status, drafts[i].Basis = VEXFixed, a.Basis
		}
	}
	return drafts
}
