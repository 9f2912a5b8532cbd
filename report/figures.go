package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// Strength sums up what the generated tests of some packages did to the mutants that they faced.
type Strength struct {
	Killed, Valid     int
	Sites, SitesTotal int
	// The rest is over the Compared mutants, which the repository's own suite also faced.
	Compared, BaselineKilled, MergedKilled int
	Gain                                   int // killed by generated tests and unnoticed by that suite
	Unscored                               int // parts whose mutants could not be run
}

func strengthOf(packages ...*runs.Package) Strength {
	var s Strength
	for _, p := range packages {
		m := p.Mutation
		if m == nil {
			continue
		}
		s.Killed, s.Valid = s.Killed+m.Killed, s.Valid+m.Valid
		s.Sites, s.SitesTotal = s.Sites+m.Sites, s.SitesTotal+m.SitesTotal
		s.Unscored += len(m.Gaps)
		for _, mutant := range m.Mutants {
			if mutant.BaselineStatus == "" {
				continue
			}
			s.Compared++
			if mutant.BaselineStatus == runs.Killed {
				s.BaselineKilled++
			}
			if mutant.BaselineStatus == runs.Killed || mutant.Status == runs.Killed {
				s.MergedKilled++
			}
			if mutant.BaselineStatus == runs.Survived && mutant.Status == runs.Killed {
				s.Gain++
			}
		}
	}
	return s
}

// Score is the mutation score as text, or empty if no mutant was run.
func (s Strength) Score() string {
	if s.Valid == 0 {
		return ""
	}
	return ratio(s.Killed, s.Valid)
}

// Reach is the share of all sites that the tests execute, or empty if the total is unknown.
func (s Strength) Reach() string {
	if s.SitesTotal == 0 {
		return ""
	}
	return percent(s.Sites, s.SitesTotal)
}

// sentence never gives the score without the reach, since executing little would flatter it.
func (s Strength) sentence() string {
	text := fmt.Sprintf("The generated tests killed %d of %s, a score of %s", s.Killed, Count(s.Valid, "mutant"), s.Score())
	if s.Reach() == "" {
		return text + "; the share of all mutation sites that they reach is not recorded."
	}
	return text + fmt.Sprintf(", and reach %s of all %s.", s.Reach(), Count(s.SitesTotal, "mutation site"))
}

func (s Strength) comparison() string {
	if s.Compared == 0 {
		return "The repository's own suite was not scored."
	}
	scope := "the same mutants"
	if s.Compared < s.Valid {
		scope = fmt.Sprintf("%d of them", s.Compared)
	}
	return fmt.Sprintf("On %s the repository's own suite scores %s alone and %s with the generated tests.",
		scope, ratio(s.BaselineKilled, s.Compared), ratio(s.MergedKilled, s.Compared))
}

func coverageDelta(packages ...*runs.Package) string {
	var statements, baseline, merged int
	for _, p := range packages {
		if p.Results == nil || len(p.Results.Tests) == 0 {
			continue
		}
		c := p.Results.Coverage
		if c.Baseline == nil || c.Merged == nil {
			return "The coverage delta was not measured."
		}
		statements, baseline, merged = statements+c.Statements, baseline+*c.Baseline, merged+*c.Merged
	}
	scope := "In the packages that got tests"
	if slices.ContainsFunc(packages, isMeasured) { // such a run counts the statements of all
		scope = "With the generated tests"
	}
	return fmt.Sprintf("%s, coverage goes from %d to %d of %s (+%d).",
		scope, baseline, merged, Count(statements, "statement"), merged-baseline)
}

// A Summary is a run's headline figures.
type Summary struct {
	Status   runs.Status
	Exposure Exposure
	Strength Strength
	Offered  int // tests in the patches
	Defects  int
	Fixed    int  `json:",omitempty"` // advisories that an upgrade since the base is proved to fix
	Changes  int  `json:",omitempty"` // of behaviour, since the base
	Gaps     int  // parts that did not resolve or build
	Deferred int  `json:",omitempty"` // advisories that wait for an attempt at a proof
	Stopped  bool `json:",omitempty"` // at its deadline, with work undone
	Carried  bool // all but Exposure is from an earlier run
	// FailingTests counts the repository's own, without those that only miss something that the sandbox lacks.
	FailingTests int `json:",omitempty"`
	// Catch takes the place of Strength as the headline, in a run that has measured it.
	Catch Catch `json:",omitzero"`
	// Reuse says in a clause what was taken from earlier runs.
	Reuse string `json:",omitempty"`
}

// Summarize computes a run's headline figures.
func Summarize(run *runs.Run) Summary {
	s := Summary{Status: run.Status(), Exposure: exposureOf(run), Carried: run.Carried != nil, Stopped: len(run.Record.Stopped) > 0, Deferred: deferredProofs(run)}
	tested := run.Tested()
	s.Strength, s.Gaps = strengthOf(ownCode(tested)...), len(gapsOf(tested))
	s.Catch, s.Reuse = catchOfRun(tested), reuseOf(run).said().String()
	for _, draft := range leftBehind(run) {
		if draft.Status == runs.VEXFixed {
			s.Fixed++
		}
	}
	for _, p := range run.Packages { // a quiet night has none, and so repeats no news
		s.Changes += len(findingsOf(p, runs.ClassBehaviour))
	}
	for _, p := range tested.Packages {
		s.Offered += len(p.Accepted())
		s.Defects += len(findingsOf(p, runs.ClassDefect))
		s.FailingTests += len(findingsOf(p, runs.ClassFailingTest))
	}
	return s.asBeforePruning(run)
}

// String is the summary in one line, for a log.
func (s Summary) String() string {
	text := s.Exposure.qualified() + ", "
	if s.Carried {
		text = s.Exposure.qualified() + "; carried forward: "
	}
	if s.Catch.Measured > 0 {
		text = s.Catch.String() + "; " + text
	}
	if s.FailingTests > 0 {
		text = Count(s.FailingTests, "failing test") + " of its own; " + text
	}
	if s.Exposure.Malicious > 0 {
		text = "depends on a malicious package; " + text
	}
	if s.Stopped {
		text = "stopped at its deadline, so partial: " + text
	}
	text += Count(s.Offered, "test") + " offered"
	if s.Catch.Measured == 0 && s.Strength.Score() != "" {
		text += fmt.Sprintf(", score %s on %s of sites", s.Strength.Score(), s.Strength.Reach())
	}
	if s.Fixed > 0 {
		text += ", " + Count(s.Fixed, "advisory") + " proved fixed"
	}
	if s.Deferred > 0 {
		text += ", " + Count(s.Deferred, "proof") + " deferred"
	}
	if s.Changes > 0 {
		text += ", " + Count(s.Changes, "change") + " of behaviour"
	}
	if s.Defects > 0 {
		text += ", " + Count(s.Defects, "possible defect")
	}
	if s.Gaps > 0 {
		text += ", " + Count(s.Gaps, "part") + " left out"
	}
	if s.Reuse != "" {
		text += "; " + s.Reuse
	}
	return text
}

// Warnings says, in a line each, what a run could not do.
func Warnings(run *runs.Run) []string {
	var warnings []string
	if cause := lostSource(run); cause != "" {
		warnings = append(warnings, "advisories and tests are unknown: "+cause)
	}
	if run.Record.CheckoutDiffers {
		warnings = append(warnings, "the checkout is not on its default branch; the run is of "+run.Record.Branch+", and `ref` in the fleet file chooses another")
	}
	if run.Lookup != nil && run.Lookup.Status != runs.Pass {
		warnings = append(warnings, "advisories are unknown: "+run.Lookup.Error)
	}
	for _, d := range cmp.Or(run.Lookup, &runs.Lookup{}).Databases {
		if d.Old {
			warnings = append(warnings, fmt.Sprintf("the advisory data for %s is of %s, and %s; run `fleetproof db update`", d.Ecosystem, dataDate(d), isOld(dataDate(d))))
		}
	}
	if run.Carried != nil {
		return append(warnings, quietWarnings(run)...)
	}
	for _, gap := range gapsOf(run) {
		warnings = append(warnings, "left out "+gap.Subject+": "+firstLine(gap.Reason))
	}
	return warnings
}

func findingsOf(p *runs.Package, class string) []runs.Finding {
	if p.Triage == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Triage.Findings), func(f runs.Finding) bool { return f.Class != class })
}

func count[T any](items []T, counts func(T) bool) int {
	n := 0
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}
