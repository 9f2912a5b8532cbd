package story

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A page stays small however many mutants there are. The mutation record has them all.
const (
	survivorsShown = 25
	filesShown     = 20
	testsShown     = 100
	// Of each kind of doubt: under a run's headline, and where there is room.
	doubtsInBrief, doubtsShown = 2, 10
)

// doubtLines gives the reasons behind the doubts of a headline.
func doubtLines(packages []runs.PackageStrength, untested []runs.Gap, shown int) []Line {
	var samples, causes, unmeasured []Line
	var aside []runs.SetAsideTest
	for _, p := range packages {
		var where Line
		if len(packages) > 1 {
			where = line(" in ", code(p.Package))
		}
		s := cmp.Or(p.Strength, &runs.Strength{})
		if s.Sample != nil {
			samples = append(samples,
				line("Judging all ", words.Count(s.Sample.Of, "mutant"), where, " would have taken too long, so ",
					s.Sites, " were drawn with the seed ", code(s.Sample.Seed), ". The margin holds with 95% confidence."))
		}
		for _, cause := range causesOf(s) {
			causes = append(causes, line("The verdict on ", words.Count(cause.Mutants, "mutant"), where,
				" is unknown, because ", brief(cause.Reason), "."))
		}
		untested, aside = slices.Concat(untested, p.Uncounted), append(aside, p.SetAside...)
	}
	for _, gap := range untested {
		unmeasured = append(unmeasured, line("Not measured, and so in neither share: ", code(gap.Subject), ": ",
			brief(gap.Reason), "."))
	}
	if causes = firstOf(causes, shown); len(causes) > 0 {
		causes = append(causes, line("An unknown mutant counts as not caught, and never as gain."))
	}
	return slices.Concat(firstOf(samples, shown), causes, firstOf(unmeasured, shown), setAsideLines(aside))
}

// causesOf accounts for every unknown mutant, the commonest cause first.
func causesOf(s *runs.Strength) []runs.Doubt {
	causes, rest := slices.Clone(s.Causes), s.Unknown
	for _, cause := range causes {
		rest -= cause.Mutants
	}
	if rest > 0 {
		causes = append(causes, runs.Doubt{Reason: "of a cause that the record does not give", Mutants: rest})
	}
	slices.SortStableFunc(causes, func(a, b runs.Doubt) int { return b.Mutants - a.Mutants })
	return causes
}

func brief(reason string) string {
	return strings.TrimRight(words.Clipped(words.FirstLine(reason)), ". ")
}

func firstOf(lines []Line, shown int) []Line {
	if len(lines) <= shown+1 {
		return lines
	}
	return append(lines[:shown], line("And ", len(lines)-shown, " more like these."))
}

var asideBecause = map[runs.SetAside]string{
	runs.AsideFails: "failing", runs.AsideFlaky: "flaky", runs.AsideHangs: "hanging",
	runs.AsideSkipped: "skipped", runs.AsideNotLoaded: "not loaded",
}

func whyAside(test runs.SetAsideTest) string { return cmp.Or(asideBecause[test.Why], string(test.Why)) }

func setAsideLines(tests []runs.SetAsideTest) (lines []Line) {
	names := map[string][]string{}
	for _, test := range tests {
		names[whyAside(test)] = append(names[whyAside(test)], test.Name)
	}
	for _, why := range slices.Sorted(maps.Keys(names)) {
		lines = append(lines, line("Set aside as ", why, ": ", nameList(names[why]), "."))
	}
	return lines
}

// catchBlocks is a run's headline. The page of a night that did no work leaves the reasons to the run that it carries.
func catchBlocks(run *runs.Run) []Block {
	tested := run.Tested()
	blocks := []Block{paragraph(figures.CatchOfRun(tested).Headline(figures.ThisPatch))}
	if packages := figures.StrengthsOf(tested); len(packages) > 0 && !run.Idle() {
		var reasons Line
		for _, reason := range doubtLines(packages, cmp.Or(tested.Worklist, &runs.Worklist{}).Untested, doubtsInBrief) {
			reasons = line(reasons, reason, " ")
		}
		blocks = append(blocks, paragraph(reasons))
	}
	return blocks
}

// packageHeadline is empty for a package without a measurement.
func packageHeadline(p *runs.Package) Line {
	return figures.CatchOf(figures.PackageStrength(p)).Headline(figures.ThisPatch)
}
