package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// Catch is how many of all mutants the own tests of some packages kill, alone and with the patch.
// Where a package was sampled, its counts are scaled to all its mutants.
type Catch struct {
	// Measured is the number of packages with a measurement. It is 0 in a run of an earlier version.
	Measured int `json:",omitempty"`
	// Unmeasured is the number of packages, and parts of them, whose mutants are missing from the counts.
	Unmeasured int `json:",omitempty"`
	// Judged is less than Mutants if there is a sample.
	Mutants, Judged         int `json:",omitempty"`
	Own, WithPatch, Unknown int `json:",omitempty"`
	// Margin is by how many mutants the samples may be off, with 95% confidence.
	Margin int `json:",omitempty"`
	// SetAside is the number of own tests that faced no mutant.
	SetAside int `json:",omitempty"`
}

// strengthsOf returns the measurement of each package of a repository's own code.
// It is empty for a run that measured none, as those of earlier versions did.
func strengthsOf(run *runs.Run) (all []runs.PackageStrength) {
	if run.Pruned != nil {
		return cmp.Or(run.Pruned.Facts, &runs.PrunedFacts{}).Strengths
	}
	own := ownCode(run)
	if !slices.ContainsFunc(own, isMeasured) {
		return nil
	}
	for _, p := range own {
		all = append(all, packageStrength(p))
	}
	return all
}

func isMeasured(p *runs.Package) bool { return p.Mutation != nil && p.Mutation.Strength != nil }

func packageStrength(p *runs.Package) runs.PackageStrength {
	s := runs.PackageStrength{Package: p.Package, Uncounted: uncountedParts(p)}
	if !isMeasured(p) {
		if len(s.Uncounted) == 0 {
			s.Uncounted = []runs.Gap{{Subject: p.Package, Reason: "the run has no measurement of it"}}
		}
		return s
	}
	s.Strength, s.SetAside = new(*p.Mutation.Strength), p.Mutation.Baseline.SetAside
	// Only a test that is in the patch may add to it, whatever the record counted.
	s.Strength.WithPatch = min(s.Strength.WithPatch, s.Strength.Own+patchGain(p))
	return s
}

// patchGain counts the mutants that an accepted test kills, and that the repository's suite is known to miss.
func patchGain(p *runs.Package) int {
	accepted := map[string]bool{}
	for _, test := range p.Accepted() {
		accepted[test] = true
	}
	return count(p.Mutation.Mutants, func(m runs.Mutant) bool {
		return m.BaselineStatus == runs.Survived &&
			slices.ContainsFunc(m.KilledBy, func(test string) bool { return accepted[test] })
	})
}

// uncountedParts returns code whose sites are missing from the total, so that any share of that would flatter.
func uncountedParts(p *runs.Package) (parts []runs.Gap) {
	for _, gap := range cmp.Or(p.API, &runs.API{}).Gaps {
		parts = append(parts, runs.Gap{Subject: gap.Subject, Reason: firstLine(gap.Reason)})
	}
	if p.Mutation != nil && p.Mutation.Uncounted > 0 {
		subject := Count(p.Mutation.Uncounted, "part") + " of " + p.Package
		parts = append(parts, runs.Gap{Subject: subject, Reason: "its mutants could not be made."})
	}
	return parts
}

// catchOf scales kills down and doubts up.
func catchOf(packages ...runs.PackageStrength) (c Catch) {
	for _, p := range packages {
		one := Catch{Unmeasured: len(p.Uncounted), SetAside: len(p.SetAside)}
		if s := p.Strength; s != nil {
			one.Measured, one.Mutants, one.Judged = 1, s.Sites, s.Sites
			if s.Sample != nil {
				one.Mutants = max(s.Sample.Of, s.Sites)
				one.Margin = int(math.Ceil(s.Sample.Margin * float64(one.Mutants)))
			}
			one.Unknown = one.Mutants
			if s.Sites > 0 {
				one.Own, one.WithPatch = s.Own*one.Mutants/s.Sites, s.WithPatch*one.Mutants/s.Sites
				one.Unknown = (s.Unknown*one.Mutants + s.Sites - 1) / s.Sites
			}
		}
		c = c.plus(one)
	}
	return c
}

// catchOfRun also counts code that is in no package, such as that of a language without an adapter.
func catchOfRun(run *runs.Run) Catch {
	c := catchOf(strengthsOf(run)...)
	if c.Measured > 0 && run.Worklist != nil {
		c.Unmeasured += len(run.Worklist.Untested)
	}
	return c
}

// plus adds margins as they are, which overstates that of independent samples.
func (c Catch) plus(d Catch) Catch {
	return Catch{
		Measured: c.Measured + d.Measured, Unmeasured: c.Unmeasured + d.Unmeasured, SetAside: c.SetAside + d.SetAside,
		Mutants: c.Mutants + d.Mutants, Judged: c.Judged + d.Judged, Margin: c.Margin + d.Margin,
		Own: c.Own + d.Own, WithPatch: c.WithPatch + d.WithPatch, Unknown: c.Unknown + d.Unknown,
	}
}

func (c Catch) sampled() bool { return c.Judged < c.Mutants }

// known reports whether there is a share to tell.
func (c Catch) known() bool { return c.Unknown < c.Mutants }

// complete reports whether the own tests are known to kill every mutant.
func (c Catch) complete() bool {
	return c.Own == c.Mutants && c.known() && !c.sampled() && c.Unmeasured == 0
}

// share rounds down. No sample can show that all mutants are killed.
func (c Catch) share(kills int) string {
	if c.sampled() {
		kills = min(kills, c.Mutants-1)
	}
	return percent(kills, c.Mutants)
}

// shares is "61%, and 78% with this patch".
func (c Catch) shares(patch string) string {
	if c.WithPatch == c.Own {
		return c.share(c.Own)
	}
	return fmt.Sprintf("%s, and %s with %s", c.share(c.Own), c.share(c.WithPatch), patch)
}

const thisPatch = "this patch"

// claim starts in lower case, and has no full stop. It must never be shown without the doubts.
func (c Catch) claim(patch string) string {
	switch {
	case c.Mutants == 0:
		return "no mutant was found to judge your tests by"
	case !c.known():
		return "what your tests catch is unknown"
	}
	return "your tests catch " + c.shares(patch)
}

// doubts are the few words that go wherever the shares go.
func (c Catch) doubts() (doubts []string) {
	if c.sampled() {
		points := (100*c.Margin + c.Mutants - 1) / c.Mutants
		doubts = append(doubts, fmt.Sprintf("a sample of %d, ±%s", c.Judged, Count(points, "point")))
	}
	if c.Unknown > 0 && c.known() {
		doubts = append(doubts, c.about()+Count(c.Unknown, "mutant")+" unknown")
	}
	if c.Unmeasured > 0 {
		doubts = append(doubts, Count(c.Unmeasured, "part")+" not measured")
	}
	if c.SetAside > 0 {
		doubts = append(doubts, Count(c.SetAside, "test")+" set aside")
	}
	return doubts
}

func (c Catch) about() string {
	if c.sampled() {
		return "about "
	}
	return ""
}

// counts is the sentence that follows the claim.
func (c Catch) counts() string {
	all := Count(c.Mutants, "mutant")
	switch {
	case c.Mutants == 0:
		return ""
	case !c.known():
		return "They gave no verdict on any of " + all + ", so nothing counts as gain."
	case c.WithPatch == c.Own:
		return fmt.Sprintf("That is %s%d of %s, or small edits to the code.", c.about(), c.Own, all)
	}
	return fmt.Sprintf("That is %s%d and %d of %s, or small edits to the code.", c.about(), c.Own, c.WithPatch, all)
}

// String is the headline and its doubts, for a log or a table. It is empty if nothing was measured.
func (c Catch) String() string {
	if c.Measured == 0 {
		return ""
	}
	return c.claim(thisPatch) + bracketed(c.doubts())
}

func bracketed(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

// headline is the same for a page. It is empty if nothing was measured.
func (c Catch) headline(patch string) Line {
	if c.Measured == 0 {
		return nil
	}
	said := line(Span{Text: capitalised(c.claim(patch)) + ".", Strong: true}, clause(" ", Span{Text: c.counts()}, ""))
	for _, doubt := range c.doubts() {
		said = line(said, " ", Span{Text: capitalised(doubt) + ".", Tone: Unknown})
	}
	return said
}
