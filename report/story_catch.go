package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
			samples = append(samples, line("Judging all ", Count(s.Sample.Of, "mutant"), where, " would have taken too long, so ",
				s.Sites, " were drawn with the seed ", code(s.Sample.Seed), ". The margin holds with 95% confidence."))
		}
		for _, cause := range causesOf(s) {
			causes = append(causes, line("Unknown, and so neither caught nor gain: ", Count(cause.Mutants, "mutant"), where,
				", because ", brief(cause.Reason), "."))
		}
		untested, aside = slices.Concat(untested, p.Uncounted), append(aside, p.SetAside...)
	}
	for _, gap := range untested {
		unmeasured = append(unmeasured, line("Not measured, and so in neither share: ", code(gap.Subject), ": ",
			brief(gap.Reason), "."))
	}
	return slices.Concat(firstOf(samples, shown), firstOf(causes, shown), firstOf(unmeasured, shown),
		setAsideLines(aside))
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

func brief(reason string) string { return strings.TrimRight(clipped(firstLine(reason)), ". ") }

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
		lines = append(lines, line("Set aside as ", why, ", and so catching nothing: ", nameList(names[why]), "."))
	}
	return lines
}

// catchBlocks is a run's headline. The page of a night that did no work leaves the reasons to the run that it carries.
func catchBlocks(run *runs.Run) []Block {
	tested := run.Tested()
	blocks := []Block{paragraph(catchOfRun(tested).headline(thisPatch))}
	if packages := strengthsOf(tested); len(packages) > 0 && !run.Idle() {
		var reasons Line
		for _, reason := range doubtLines(packages, cmp.Or(tested.Worklist, &runs.Worklist{}).Untested, doubtsInBrief) {
			reasons = line(reasons, reason, " ")
		}
		blocks = append(blocks, paragraph(reasons))
	}
	return blocks
}

// packageHeadline is empty for a package without a measurement.
func packageHeadline(p *runs.Package) Line { return catchOf(packageStrength(p)).headline(thisPatch) }

// measuredBlocks tells the strength of a package that has a measurement.
func measuredBlocks(p *runs.Package) []Block {
	m, measured := p.Mutation, packageStrength(p)
	s := measured.Strength
	text := line("Of ", Count(s.Sites, "judged mutant"), ", the repository's own tests killed ", s.Own,
		", and the patch adds ", s.WithPatch-s.Own, ".")
	if s.Unreached > 0 {
		text = line(text, " Those tests never execute ", s.Unreached, ".")
	}
	if s.Stopped > 0 {
		text = line(text, " They notice ", s.Stopped, " only by timing out or failing to start, which is no kill.")
	}
	if m.Valid > 0 {
		text = line(text, " The generated tests faced ", Count(m.Valid, "mutant"), " and killed ", m.Killed, ". ",
			coverageDelta(p))
	}
	if m.Baseline.Reason != "" {
		text = line(text, " About the repository's suite: ", brief(m.Baseline.Reason), ".")
	}
	alive := leftAlive(p)
	return []Block{
		paragraph(text, " Every mutant is in ", link("the mutation record", p.Path(runs.MutationFile)), "."),
		{List: doubtLines([]runs.PackageStrength{measured}, nil, doubtsShown)}, setAsideTable(measured.SetAside),
		fileTable(m, alive), killTable(m), survivorFold(alive, " that your tests miss, even with the patch"),
	}
}

// leftAlive returns the mutants that the suite is known to miss and the patch does not kill.
// Those that a test executes come first, since one more assertion may kill them.
func leftAlive(p *runs.Package) []runs.Mutant {
	var reached, unreached []runs.Mutant
	accepted := p.Accepted()
	for _, m := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
		switch {
		case m.BaselineStatus != runs.Survived:
		case slices.ContainsFunc(m.KilledBy, func(test string) bool { return slices.Contains(accepted, test) }):
		case m.BaselineUnreached:
			unreached = append(unreached, m)
		default:
			reached = append(reached, m)
		}
	}
	return append(reached, unreached...)
}

func setAsideTable(tests []runs.SetAsideTest) Block {
	var rows [][]Line
	for _, test := range tests[:min(len(tests), testsShown)] {
		rows = append(rows, row(code(test.Name), whyAside(test)))
	}
	return fold(ofWhichTheFirst(Count(len(tests), "test")+" set aside", len(tests), testsShown), table(rows, "Test", "Why"))
}

// fileTable shows where the living mutants are.
func fileTable(m *runs.Mutation, alive []runs.Mutant) Block {
	judged, killed, left := map[string]int{}, map[string]int{}, map[string]int{}
	for _, mutant := range slices.Concat(m.Mutants, m.Others) {
		if mutant.BaselineStatus != "" {
			judged[mutant.File]++
		}
		if mutant.BaselineStatus == runs.Killed {
			killed[mutant.File]++
		}
	}
	for _, mutant := range alive {
		left[mutant.File]++
	}
	files := slices.SortedFunc(maps.Keys(left), func(a, b string) int {
		return cmp.Or(left[b]-left[a], strings.Compare(a, b))
	})
	var rows [][]Line
	for _, file := range files[:min(len(files), filesShown)] {
		rows = append(rows, row(code(file), judged[file], killed[file], left[file]))
	}
	return fold(ofWhichTheFirst(Count(len(files), "file")+" with living mutants", len(files), filesShown),
		table(rows, "File", "With a verdict", "Your tests kill", "Missed, even with the patch"))
}

func survivorFold(survivors []runs.Mutant, which string) Block {
	survivors = slices.DeleteFunc(slices.Clone(survivors), func(m runs.Mutant) bool { return m.Before == "" })
	if len(survivors) == 0 {
		return Block{}
	}
	var diffs []string
	for _, m := range survivors[:min(len(survivors), survivorsShown)] {
		place := fmt.Sprintf("@@ %s:%d %s @@", m.File, m.Line, m.Operator)
		diffs = append(diffs, place, prefixed("-", m.Before), prefixed("+", m.After))
	}
	return fold(ofWhichTheFirst(Count(len(survivors), "edit")+which, len(survivors), survivorsShown),
		Block{Listing: &Listing{Language: "diff", Text: strings.Join(diffs, "\n")}})
}

func ofWhichTheFirst(title string, all, shown int) string {
	if all <= shown {
		return title
	}
	return fmt.Sprintf("%s, of which the first %d", title, shown)
}
