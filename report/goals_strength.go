package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

const targetScorePercent = 60

func testsAreStrong(j *judge) string {
	tested := slices.DeleteFunc(j.tested(), func(p *runs.Package) bool { return !isOwn(j.run, p) })
	kills, uncounted := 0, ""
	for _, p := range tested {
		if j.need(p.Path(runs.MutationFile), p.Mutation != nil) {
			kills += killsWithPatch(j.run, p)
		}
		if gap, found := uncountedPart(p); found && uncounted == "" {
			uncounted = fmt.Sprintf("The mutation sites of %s are not counted: %s", gap.Subject, firstLine(gap.Reason))
		}
	}
	j.needWholeRun()
	s := strengthOf(tested...)
	if s.Valid == 0 {
		if gaps := gapsOf(j.run); len(gaps) > 0 {
			j.unknown("No mutant was run: %s: %s", gaps[0].Subject, firstLine(gaps[0].Reason))
		}
		return j.noScore(s)
	}
	sentence := strings.Join([]string{s.sentence(), s.comparison(), coverageDelta(tested...)}, " ")
	if s.Unscored > 0 {
		sentence += fmt.Sprintf(" %s could not be scored.", Count(s.Unscored, "package"))
	}
	return j.weigh(s, kills, sentence, uncounted)
}

// strongByFigures judges a pruned run, of which only the generated tests' counts are left.
func strongByFigures(j *judge, s Strength) string {
	if s.Valid == 0 {
		return j.noScore(s)
	}
	return j.weigh(s, s.Killed, s.sentence(), "")
}

func (j *judge) noScore(s Strength) string {
	if s.SitesTotal > 0 {
		j.unknown("No generated test executes any of the %s, and the repository's own suite faced none.", Count(s.SitesTotal, "mutation site"))
	}
	return "There is no mutation site, so there is no score."
}

// weigh knows only the mutants that generated tests reach. So the kills are a lower bound for all sites.
func (j *judge) weigh(s Strength, kills int, sentence, uncounted string) string {
	j.judged++
	target, enough := ratio(targetScorePercent, 100), s.SitesTotal > 0 && hundredths(kills, s.SitesTotal) >= targetScorePercent
	if s.SitesTotal > 0 {
		sentence += fmt.Sprintf(" The suite with the patch is known to kill %d of all %d, which is %s.", kills, s.SitesTotal, ratio(kills, s.SitesTotal))
	}
	switch {
	case len(j.missing) > 0: // the rest could fall on either side of the target
	case enough && uncounted != "":
		j.unknown("%s %s", sentence, uncounted)
	case enough:
	case hundredths(s.Killed, s.Valid) < targetScorePercent:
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
		notOffered := len(m.KilledBy) > 0 && !slices.ContainsFunc(m.KilledBy, func(test string) bool { return slices.Contains(accepted, test) })
		switch {
		case m.Status != runs.Killed && m.BaselineStatus == runs.Killed:
			kills++
		case m.Status == runs.Killed && m.BaselineStatus != runs.Killed && notOffered && run.Record.Format == runs.Format:
			kills--
		}
	}
	return kills
}

// uncountedPart returns code whose sites are missing from the total, so that any share of that would flatter.
func uncountedPart(p *runs.Package) (runs.Gap, bool) {
	switch {
	case p.API != nil && len(p.API.Gaps) > 0:
		return p.API.Gaps[0], true
	case p.Mutation != nil && p.Mutation.Uncounted > 0:
		return runs.Gap{Subject: Count(p.Mutation.Uncounted, "part") + " of " + p.Package, Reason: "its mutants could not be made."}, true
	}
	return runs.Gap{}, false
}
