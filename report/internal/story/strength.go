package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// measuredBlocks tells the strength of a package that has a measurement.
func measuredBlocks(p *runs.Package) []Block {
	m, measured := p.Mutation, figures.PackageStrength(p)
	s := measured.Strength
	text := line("Of ", words.Count(s.Sites, "judged mutant"), ", the repository's own tests killed ", s.Own,
		", and the patch adds ", s.WithPatch-s.Own, ".")
	if s.Unreached > 0 {
		text = line(text, " Those tests never execute ", s.Unreached, ".")
	}
	if s.Stopped > 0 {
		text = line(text, " They notice ", s.Stopped, " only by timing out or failing to start, which is no kill.")
	}
	if m.Valid > 0 {
		text = line(text, " The generated tests faced ", words.Count(m.Valid, "mutant"), " and killed ", m.Killed, ". ",
			figures.CoverageDelta(p))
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
	isGain := figures.IsGain(p)
	for _, m := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
		switch {
		case m.BaselineStatus != runs.Survived, isGain(m):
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
	return fold(ofWhichTheFirst(words.Count(len(tests), "test")+" set aside", len(tests), testsShown),
		table(rows, "Test", "Why"))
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
	return fold(ofWhichTheFirst(words.Count(len(files), "file")+" with living mutants", len(files), filesShown),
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
	return fold(ofWhichTheFirst(words.Count(len(survivors), "edit")+which, len(survivors), survivorsShown),
		Block{Listing: &Listing{Language: "diff", Text: strings.Join(diffs, "\n")}})
}

func ofWhichTheFirst(title string, all, shown int) string {
	if all <= shown {
		return title
	}
	return fmt.Sprintf("%s, of which the first %d", title, shown)
}

func strengthBlocks(p *runs.Package) []Block {
	m := p.Mutation
	if m == nil {
		return nil
	}
	if figures.IsMeasured(p) {
		return measuredBlocks(p)
	}
	record := link("the mutation record", p.Path(runs.MutationFile))
	if m.Valid == 0 {
		return []Block{paragraph("There is no score: ", m.Reason, ". See ", record, ".")}
	}
	s := figures.StrengthOf(p)
	text := line(s.Sentence(), " ", s.Comparison(), " ", figures.CoverageDelta(p))
	if m.TimedOut+m.BreaksStartup > 0 {
		text = append(text, line(" Not counted as killed: ", m.TimedOut, " that timed out and ", m.BreaksStartup,
			" that broke start-up.")...)
	}
	if m.Baseline.Reason != "" {
		text = append(text, line(" About that suite: ", m.Baseline.Reason, ".")...)
	}
	survivors := slices.DeleteFunc(slices.Clone(m.Mutants), func(m runs.Mutant) bool {
		return m.Status != runs.Survived || m.BaselineStatus == runs.Killed
	})
	if m.Valid < m.Sites {
		text = append(text, line(" They are a sample of the ", words.Count(m.Sites, "site"), " that the tests execute.")...)
	}
	return []Block{
		paragraph(text, " Every mutant is in ", record, "."), killTable(m),
		survivorFold(survivors, " that no test noticed"),
	}
}

func killTable(m *runs.Mutation) Block {
	var rows [][]Line
	for _, test := range slices.Sorted(maps.Keys(m.PerTest)) {
		if kills := m.PerTest[test]; len(kills.Killed) > 0 {
			ids := strings.Join(kills.Killed, " ")
			if m.Strength != nil { // there can be thousands
				ids = words.Some(kills.Killed, " ")
			}
			rows = append(rows, row(code(test), len(kills.Killed), len(kills.Unique), ids))
		}
	}
	return fold("Which test killed which mutant", table(rows, "Test", "Kills", "Only by it", "Mutants"))
}

func prefixed(mark, lines string) string { return mark + strings.ReplaceAll(lines, "\n", "\n"+mark) }
