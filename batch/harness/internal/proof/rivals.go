package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/release"
	"github.com/fleetproof/fleetproof/runs"
)

// A Catalogue knows a library's other advisories, whether or not any repository has them.
type Catalogue interface {
	// Advisories has an entry for each advisory of each of the versions.
	Advisories(ctx context.Context, versions ...string) ([]runs.Advisory, error)
	// Patch returns nil if no fix is known.
	Patch(ctx context.Context, a runs.Advisory) ([]byte, error)
}

// A rival is another advisory that the fixed version has left behind, so that a test could as well be about it.
type rival struct {
	ties
	sameRelease bool             // the last vulnerable release has it too
	suspects    []*release.Piece // the code of the fixed release that it points to
}

func (r rival) reverted() string {
	return "the fixed version, with the fix of " + r.advisory.ID + " reverted"
}

// findRivals asks once, and only when a test is about to be cited.
func (a *attempt) findRivals(ctx context.Context) error {
	if a.rivals != nil {
		return nil
	}
	last := a.lastVulnerable()
	known, err := a.Catalogue.Advisories(ctx, slices.Compact([]string{a.Vulnerable, last, a.Fixed})...)
	if err != nil {
		return err
	}
	applies := func(other runs.Advisory, version string) bool {
		return slices.ContainsFunc(known, func(k runs.Advisory) bool { return k.Version == version && advisory.SameIssue(k, other) })
	}
	rivals, recorded := []rival{}, []runs.Advisory(nil)
	for _, other := range known {
		if advisory.SameIssue(other, a.Advisory) || applies(other, a.Fixed) {
			continue
		}
		if recorded = append(recorded, other); slices.ContainsFunc(rivals, func(r rival) bool { return advisory.SameIssue(r.advisory, other) }) {
			continue
		}
		patch, err := a.Catalogue.Patch(ctx, other)
		if err != nil {
			return err
		}
		r := rival{sameRelease: applies(other, last)}
		r.ties, _ = newTies(other, patch, a.familiar) // a patch that cannot be read points to nothing
		r.suspects, _ = r.ties.suspects(a.narrow)
		// Public functions that both name are mostly the way in. One that only the rival names may hold its fix.
		for _, p := range a.narrow.Edited() {
			if len(r.patched) == 0 && r.names(p) && !a.ties.names(p) && !slices.Contains(r.suspects, p) {
				r.suspects = append(r.suspects, p)
			}
		}
		rivals = append(rivals, r)
	}
	a.rivals, a.record.Rivals = rivals, recorded
	return nil
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

// A contender is a test that would be cited, but for the rivals.
type contender struct {
	result *runs.ProofTest
	words  string                          // its text, if that is the library's
	claim  func(ties) claim                // what its text says of an advisory
	on     func(build string) runs.Outcome // runs it
}

// contest settles a test's verdict. One that a rival could claim as well is only a likely sign.
func (a *attempt) contest(ctx context.Context, c contender) error {
	if c.result.Verdict = Verdict(*c.result); !c.result.Cited() {
		return nil
	}
	if err := a.findRivals(ctx); err != nil {
		c.result.Verdict = runs.VerdictInconclusive + ": the library's other advisories are unknown"
		return err
	}
	for _, r := range a.rivals {
		if reason := a.doubt(r, c); reason != "" {
			c.result.Rival = r.advisory.ID + ", since " + reason
			break
		}
	}
	c.result.Verdict = Verdict(*c.result)
	return nil
}

// doubt says why a test could be a rival's, or nothing if it could not.
func (a *attempt) doubt(r rival, c contender) string {
	ours, sharesFix := c.claim(a.ties), overlap(fixesOf(a.Advisory), fixesOf(r.advisory))
	soundsOurs, soundsTheirs := a.ties.subject.phraseIn(c.words, r.subject) != "", r.subject.phraseIn(c.words, a.ties.subject) != ""
	toldApart := soundsOurs && !soundsTheirs
	switch theirs := c.claim(r.ties); {
	case theirs == citesIt:
		return "the test cites that advisory or its report too"
	case ours == citesIt:
		return ""
	case theirs == fromFixCommit, sharesFix && (ours == fromFixCommit || a.pointer == byPatch):
		return "the fix commit is that advisory's too"
	case ours == fromFixCommit && (!r.sameRelease || len(r.suspects) == 0 || len(r.patched) > 0):
		return ""
	case !r.sameRelease: // the test fails on the last vulnerable release, which has that fix
		return ""
	case soundsTheirs && !soundsOurs:
		return "the test has words of that advisory, and none of this one"
	case slices.ContainsFunc(a.suspects, func(p *release.Piece) bool { return r.names(p) || slices.Contains(r.suspects, p) }):
		return when(!toldApart, "that advisory points to the same code of the same release")
	case len(r.suspects) > 0:
		return when(c.on(r.reverted()) != runs.Pass, "the test does not pass either when only that fix is reverted")
	}
	return when(!toldApart && slices.ContainsFunc(a.suspects, func(p *release.Piece) bool { return r.mayBeIn(p) && !a.ties.explains(p) }),
		"the same release fixes that advisory, and nothing shows in which code")
}

// mayBeIn is for an advisory that points to no changed code. At most, it names the packages of its fix.
func (r rival) mayBeIn(p *release.Piece) bool {
	return len(r.advisory.Imports) == 0 || slices.ContainsFunc(r.advisory.Imports, func(named runs.AdvisoryImport) bool {
		return named.Path == p.Package || strings.HasPrefix(p.Package, named.Path+"/")
	})
}
