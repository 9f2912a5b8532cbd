package figures

import (
	"cmp"
	"math"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/words"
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

// StrengthsOf returns the measurement of each package of a repository's own code.
// It is empty for a run that measured none, as those of earlier versions did.
func StrengthsOf(run *runs.Run) (all []runs.PackageStrength) {
	if run.Pruned != nil {
		return cmp.Or(run.Pruned.Facts, &runs.PrunedFacts{}).Strengths
	}
	own := OwnCode(run)
	if !slices.ContainsFunc(own, IsMeasured) {
		return nil
	}
	for _, p := range own {
		all = append(all, PackageStrength(p))
	}
	return all
}

// IsMeasured reports whether the repository's own tests faced all of a package's mutants, or a sample of all.
func IsMeasured(p *runs.Package) bool { return p.Mutation != nil && p.Mutation.Strength != nil }

// PackageStrength returns what a headline needs of a package.
func PackageStrength(p *runs.Package) runs.PackageStrength {
	s := runs.PackageStrength{Package: p.Package, Uncounted: UncountedParts(p)}
	if !IsMeasured(p) {
		if len(s.Uncounted) == 0 {
			s.Uncounted = []runs.Gap{{Subject: p.Package, Reason: "the run has no measurement of it"}}
		}
		return s
	}
	s.Strength, s.SetAside = new(*p.Mutation.Strength), p.Mutation.Baseline.SetAside
	// Only a test that is in the patch may add to it, whatever the record counted.
	s.Strength.WithPatch = min(s.Strength.WithPatch, s.Strength.Own+PatchGain(p))
	return s
}

// PatchGain counts a package's gains.
func PatchGain(p *runs.Package) int { return CountIf(p.Mutation.Mutants, IsGain(p)) }

// IsGain tells the mutants that an accepted test kills, and that the repository's suite is known to miss.
func IsGain(p *runs.Package) func(runs.Mutant) bool {
	accepted := map[string]bool{}
	for _, test := range p.Accepted() {
		accepted[test] = true
	}
	return func(m runs.Mutant) bool {
		return m.BaselineStatus == runs.Survived &&
			slices.ContainsFunc(m.KilledBy, func(test string) bool { return accepted[test] })
	}
}

// UncountedParts returns code whose sites are missing from the total, so that any share of that would flatter.
func UncountedParts(p *runs.Package) (parts []runs.Gap) {
	for _, gap := range cmp.Or(p.API, &runs.API{}).Gaps {
		parts = append(parts, runs.Gap{Subject: gap.Subject, Reason: words.FirstLine(gap.Reason)})
	}
	if p.Mutation != nil && p.Mutation.Uncounted > 0 {
		subject := words.Count(p.Mutation.Uncounted, "part") + " of " + p.Package
		parts = append(parts, runs.Gap{Subject: subject, Reason: "its mutants could not be made."})
	}
	return parts
}

// CatchOf scales kills down and doubts up.
func CatchOf(packages ...runs.PackageStrength) (c Catch) {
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
		c = c.Plus(one)
	}
	return c
}

// CatchOfRun also counts code that is in no package, such as that of a language without an adapter.
func CatchOfRun(run *runs.Run) Catch {
	c := CatchOf(StrengthsOf(run)...)
	if c.Measured > 0 && run.Worklist != nil {
		c.Unmeasured += len(run.Worklist.Untested)
	}
	return c
}

// Plus adds margins as they are, which overstates that of independent samples.
func (c Catch) Plus(d Catch) Catch {
	return Catch{
		Measured: c.Measured + d.Measured, Unmeasured: c.Unmeasured + d.Unmeasured, SetAside: c.SetAside + d.SetAside,
		Mutants: c.Mutants + d.Mutants, Judged: c.Judged + d.Judged, Margin: c.Margin + d.Margin,
		Own: c.Own + d.Own, WithPatch: c.WithPatch + d.WithPatch, Unknown: c.Unknown + d.Unknown,
	}
}

func (c Catch) sampled() bool { return c.Judged < c.Mutants }

// Known reports whether there is a share to tell.
func (c Catch) Known() bool { return c.Unknown < c.Mutants }

// Complete reports whether the own tests are known to kill every mutant.
func (c Catch) Complete() bool {
	return c.Own == c.Mutants && c.Known() && !c.sampled() && c.Unmeasured == 0
}
