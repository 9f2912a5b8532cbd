package figures

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/words"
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

// StrengthOf sums up some packages.
func StrengthOf(packages ...*runs.Package) Strength {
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
	return words.Ratio(s.Killed, s.Valid)
}

// Reach is the share of all sites that the tests execute, or empty if the total is unknown.
func (s Strength) Reach() string {
	if s.SitesTotal == 0 {
		return ""
	}
	return words.Percent(s.Sites, s.SitesTotal)
}

// Sentence never gives the score without the reach, since executing little would flatter it.
func (s Strength) Sentence() string {
	text := fmt.Sprintf("The generated tests killed %d of %s, a score of %s", s.Killed, words.Count(s.Valid, "mutant"),
		s.Score())
	if s.Reach() == "" {
		return text + "; the share of all mutation sites that they reach is not recorded."
	}
	return text + fmt.Sprintf(", and reach %s of all %s.", s.Reach(), words.Count(s.SitesTotal, "mutation site"))
}

// Comparison is the sentence about the repository's own suite on the same mutants.
func (s Strength) Comparison() string {
	if s.Compared == 0 {
		return "The repository's own suite was not scored."
	}
	scope := "the same mutants"
	if s.Compared < s.Valid {
		scope = fmt.Sprintf("%d of them", s.Compared)
	}
	return fmt.Sprintf("On %s the repository's own suite scores %s alone and %s with the generated tests.",
		scope, words.Ratio(s.BaselineKilled, s.Compared), words.Ratio(s.MergedKilled, s.Compared))
}

// CoverageDelta is the sentence about the statements that generated tests add.
func CoverageDelta(packages ...*runs.Package) string {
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
	if slices.ContainsFunc(packages, IsMeasured) { // such a run counts the statements of all
		scope = "With the generated tests"
	}
	return fmt.Sprintf("%s, coverage goes from %d to %d of %s (+%d).",
		scope, baseline, merged, words.Count(statements, "statement"), merged-baseline)
}
