package goals

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

const targetScorePercent = 60

func testsAreStrong(j *judge) string {
	tested := slices.DeleteFunc(j.tested(), func(p *runs.Package) bool { return !figures.IsOwn(j.run, p) })
	kills, uncounted := 0, ""
	for _, p := range tested {
		if j.need(p.Path(runs.MutationFile), p.Mutation != nil) {
			kills += killsWithPatch(j.run, p)
		}
		if parts := figures.UncountedParts(p); len(parts) > 0 && uncounted == "" {
			uncounted = fmt.Sprintf("The mutation sites of %s are not counted: %s", parts[0].Subject, parts[0].Reason)
		}
	}
	j.needWholeRun()
	if slices.ContainsFunc(tested, figures.IsMeasured) {
		return j.weighCatch(tested, uncounted)
	}
	s := figures.StrengthOf(tested...)
	if s.Valid == 0 {
		if gaps := figures.GapsOf(j.run); len(gaps) > 0 {
			j.unknown("No mutant was run: %s: %s", gaps[0].Subject, words.FirstLine(gaps[0].Reason))
		}
		return j.noScore(s)
	}
	sentence := strings.Join([]string{s.Sentence(), s.Comparison(), figures.CoverageDelta(tested...)}, " ")
	if s.Unscored > 0 {
		sentence += fmt.Sprintf(" %s could not be scored.", words.Count(s.Unscored, "package"))
	}
	return j.weigh(s, kills, sentence, uncounted)
}

// weighCatch gives a verdict only if the unknown mutants and the margin of a sample could not change it.
func (j *judge) weighCatch(packages []*runs.Package, uncounted string) string {
	var c figures.Catch
	for _, p := range packages {
		c = c.Plus(figures.CatchOf(figures.PackageStrength(p)))
		if p.Mutation != nil && !figures.IsMeasured(p) && uncounted == "" {
			j.unknown("%s has no measurement.", p.Package)
		}
	}
	sentence := words.Capitalised(c.String()) + "."
	if c.Mutants == 0 {
		if c.Unmeasured > 0 && uncounted != "" {
			j.unknown("%s", uncounted)
		}
		return sentence
	}
	j.judged++
	reaches := func(kills int) bool { return words.Hundredths(kills, c.Mutants) >= targetScorePercent }
	target := fmt.Sprintf("%s %s The target is %d%%", sentence, c.Counts(), targetScorePercent)
	switch enough := reaches(c.WithPatch - c.Margin); {
	case len(j.missing) > 0: // the rest could fall on either side of the target
	case enough && uncounted != "":
		j.unknown("%s %s", sentence, uncounted)
	case enough:
	case !reaches(c.WithPatch + c.Unknown + c.Margin):
		j.fail("%s.", target)
	default:
		j.unknown("%s, and what is not known could fall on either side of it.", target)
	}
	return target + "."
}

// strongByFigures judges a pruned run, of which only the generated tests' counts are left.
func strongByFigures(j *judge, s figures.Strength) string {
	if s.Valid == 0 {
		return j.noScore(s)
	}
	return j.weigh(s, s.Killed, s.Sentence(), "")
}

func (j *judge) noScore(s figures.Strength) string {
	if s.SitesTotal > 0 {
		j.unknown("No generated test executes any of the %s, and the repository's own suite faced none.",
			words.Count(s.SitesTotal, "mutation site"))
	}
	return "There is no mutation site, so there is no score."
}

// weigh judges a run of an earlier version, which knows only the mutants that generated tests reach.
// So the kills are a lower bound for all sites.
func (j *judge) weigh(s figures.Strength, kills int, sentence, uncounted string) string {
	j.judged++
	target := words.Ratio(targetScorePercent, 100)
	enough := s.SitesTotal > 0 && words.Hundredths(kills, s.SitesTotal) >= targetScorePercent
	if s.SitesTotal > 0 {
		sentence += fmt.Sprintf(" The suite with the patch is known to kill %d of all %d, which is %s.", kills,
			s.SitesTotal, words.Ratio(kills, s.SitesTotal))
	}
	switch {
	case len(j.missing) > 0: // the rest could fall on either side of the target
	case enough && uncounted != "":
		j.unknown("%s %s", sentence, uncounted)
	case enough:
	case words.Hundredths(s.Killed, s.Valid) < targetScorePercent:
		j.fail("%s The target is %s.", sentence, target)
	default:
		j.unknown("%s The target is %s of all sites, and the other mutants were not run.", sentence, target)
	}
	return sentence
}

// killsWithPatch counts the mutants that the repository's own tests or the accepted ones killed.
func killsWithPatch(run *runs.Run, p *runs.Package) int {
	kills, accepted := p.Mutation.Killed, p.Accepted()
	for _, m := range p.Mutation.Mutants {
		notOffered := len(m.KilledBy) > 0 && !slices.ContainsFunc(m.KilledBy, func(test string) bool {
			return slices.Contains(accepted, test)
		})
		switch {
		case m.Status != runs.Killed && m.BaselineStatus == runs.Killed:
			kills++
		case m.Status == runs.Killed && m.BaselineStatus != runs.Killed && notOffered && run.Record.Format == runs.Format:
			kills--
		}
	}
	return kills
}
