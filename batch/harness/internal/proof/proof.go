// Package proof looks for a test that fails on a library's vulnerable version and passes on the fixed one,
// for an advisory's reason. A false proof is worse than none, so every doubt counts against a test.
package proof

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Version changes whenever an attempt could end otherwise, which empties the cache.
const Version = "proof/3"

// A Request is an advisory, and the versions to try it on.
type Request struct {
	Advisory  runs.Advisory
	Ecosystem string
	// Fixed is found from the advisory if empty. Upgraded, if set, must pass the proof too.
	Vulnerable, Fixed, Upgraded string
	Patch                       []byte // the fix, if known
}

// A Prover works on one library.
type Prover struct {
	Library   adapter.Library
	Catalogue Catalogue
	Seed      seed.Seed
	Progress  func(string)
}

// Prove returns an attempt whose cited tests confirm an exposure. With an error, the attempt is as far as it got.
func (p Prover) Prove(ctx context.Context, request Request) (runs.Attempt, error) {
	a := &attempt{Prover: p, Request: request, record: runs.Attempt{Advisory: request.Advisory.ID, Outcome: runs.NotProved, Vulnerable: request.Vulnerable, Seed: p.Seed.String()}}
	err := a.perform(ctx)
	return a.record, err
}

type attempt struct {
	Prover
	Request
	record runs.Attempt

	whole    *release.Diff // from the vulnerable release to the fixed one
	narrow   *release.Diff // from the last vulnerable release, which leaves out most unrelated changes
	reversal               // what the revert check puts back
	ties     ties
	familiar map[string]bool // the phrases that the last vulnerable release has
	rivals   []rival         // nil until they are needed
	builds   map[string]adapter.Build
}

// prepare finds the versions and what differs between them. Without a fixed version it leaves no builds.
func (a *attempt) prepare(ctx context.Context) error {
	versions, err := a.Library.Versions(ctx)
	if err != nil {
		return err
	}
	if a.Fixed = cmp.Or(a.Fixed, fixedVersion(a.Request, versions)); a.Fixed == "" {
		a.record.Basis = "The advisory names no fixed version after " + a.Vulnerable + "."
		return nil
	}
	a.record.Fixed = a.Fixed
	if advisory.Older(a.Ecosystem, a.Fixed, a.Upgraded) {
		a.record.Upgraded = a.Upgraded
	}
	if err := a.compare(ctx, versions); err != nil {
		return err
	}
	a.familiar = stemsIn(plainWords(a.narrow.Familiar()))
	if a.ties, err = newTies(a.Advisory, a.Patch, a.familiar); err != nil {
		return err
	} else if a.Patch != nil {
		a.record.Patch = runs.Digest(a.Patch)
	}
	a.reversal = a.reversalOf(a.ties.suspects(a.narrow))
	a.builds = map[string]adapter.Build{}
	return nil
}

func (a *attempt) perform(ctx context.Context) (err error) {
	if err := a.prepare(ctx); err != nil || a.builds == nil {
		return err
	}
	if err := a.tryOwnTests(ctx); err != nil {
		return err
	}
	aimed := 0
	if !slices.ContainsFunc(a.record.Tests, runs.ProofTest.Cited) {
		if aimed, err = a.aim(ctx); err != nil {
			return err
		}
	}
	a.conclude(aimed)
	return nil
}

// fixedVersion is the first fix after the vulnerable version. Failing that it is the upgrade, or the first release after the last affected one.
func fixedVersion(r Request, published []string) string {
	earliest := func(after string, versions []string) (first string) {
		for _, version := range versions {
			if advisory.Older(r.Ecosystem, after, version) && (first == "" || advisory.Older(r.Ecosystem, version, first)) {
				first = version
			}
		}
		return first
	}
	fixed := earliest(r.Vulnerable, r.Advisory.Fixed)
	if r.Upgraded != "" && (fixed == "" || advisory.Older(r.Ecosystem, r.Upgraded, fixed)) {
		return r.Upgraded
	}
	for _, last := range r.Advisory.LastAffected {
		if fixed == "" && !advisory.Older(r.Ecosystem, last, r.Vulnerable) {
			fixed = earliest(last, published)
		}
	}
	return fixed
}

func (a *attempt) compare(ctx context.Context, versions []string) error {
	a.Progress("comparing " + a.Vulnerable + " with " + a.Fixed)
	from := func(version string) (*release.Diff, error) { return release.Compare(ctx, a.Library, version, a.Fixed) }
	var err error
	if a.whole, err = from(a.Vulnerable); err != nil {
		return err
	}
	last := a.Vulnerable
	for _, version := range versions {
		if advisory.Older(a.Ecosystem, last, version) && advisory.Older(a.Ecosystem, version, a.Fixed) {
			last = version
		}
	}
	if a.narrow = a.whole; last != a.Vulnerable {
		a.record.LastVulnerable = last
		a.narrow, err = from(last)
	}
	return err
}

func (a *attempt) lastVulnerable() string { return cmp.Or(a.record.LastVulnerable, a.Vulnerable) }

// The builds that a test can run on, beside one for each rival. Each has the fixed release's tests, but for the last.
const (
	onFixed          = "the fixed version"
	onVulnerable     = "the vulnerable version"
	onLastVulnerable = "the last vulnerable version"
	onReverted       = "the fixed version, with the fix reverted"
	onUpgraded       = "the upgraded version"
	onUpgradedAsItIs = "the upgraded version, with its own tests"
)

// build lends the vulnerable builds what the given tests need, so they must come with its first call.
func (a *attempt) build(ctx context.Context, which string, borrowers []release.Test) (_ adapter.Build, err error) {
	if a.builds[which] != nil {
		return a.builds[which], nil
	}
	r, edits := a.whole.New, release.Edits{}
	switch which {
	case onVulnerable, onLastVulnerable:
		diff := map[string]*release.Diff{onVulnerable: a.whole, onLastVulnerable: a.narrow}[which]
		var borrowed []string
		r = diff.Old
		edits, borrowed = diff.Borrow(borrowers)
		a.record.Borrowed = slices.Compact(slices.Sorted(slices.Values(append(a.record.Borrowed, borrowed...))))
	case onReverted:
		edits = a.narrow.Revert(a.suspects)
		for _, p := range a.suspects {
			a.record.Reverted = append(a.record.Reverted, p.FullName())
		}
	case onUpgraded, onUpgradedAsItIs:
		if r, err = a.Library.Release(ctx, a.Upgraded); err != nil {
			return nil, err
		}
	default:
		if i := slices.IndexFunc(a.rivals, func(r rival) bool { return r.reverted() == which }); i >= 0 {
			edits = a.narrow.Revert(a.rivals[i].suspects)
		}
	}
	testsOf := a.whole.New
	if which == onUpgradedAsItIs {
		testsOf = r
	}
	tests, err := release.TestsOver(a.Library, r, testsOf)
	if err != nil {
		return nil, err
	}
	maps.Copy(edits, tests)
	a.builds[which], err = r.Build(ctx, edits, testsOf)
	return a.builds[which], err
}
