// Package source shows a repository's code by what its tests catch.
// A run keeps no whole file, so the view has the lines that have a mutant.
package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/runs"
)

// A mark is what the repository's own tests did to a mutant. A line has the highest of its mutants.
type mark int

const (
	caught mark = iota
	unknown
	notReached
	survived
	marks
)

var badges = [marks]document.Span{
	{Text: "caught", Tone: document.Good}, {Text: "unknown", Tone: document.Unknown},
	{Text: "not reached", Tone: document.Neutral}, {Text: "survived", Tone: document.Bad},
}

// markOf takes a timeout or a failure to start for no verdict, as the headline does not count it as a kill.
func markOf(m runs.Mutant) mark {
	switch {
	case m.BaselineStatus == runs.Killed:
		return caught
	case m.BaselineStatus != runs.Survived:
		return unknown
	case m.BaselineUnreached:
		return notReached
	}
	return survived
}

// A mutant has the offered test that catches it, if the repository's own miss it.
type mutant struct {
	runs.Mutant
	test *Test
}

// A tally counts mutants.
type tally struct {
	by     [marks]int
	gained int
}

func (t *tally) add(mutants []mutant) {
	for _, m := range mutants {
		if t.by[markOf(m.Mutant)]++; m.test != nil {
			t.gained++
		}
	}
}

func (t tally) all() int { return t.by[caught] + t.by[unknown] + t.by[notReached] + t.by[survived] }

// A View is the measured code of one run.
type View struct {
	run   *runs.Run
	files map[string][]mutant
}

// Of takes the run that holds the test evidence. A package whose Patch is nil has its tests named and not shown.
func Of(run *runs.Run) View {
	v := View{run: run, files: map[string][]mutant{}}
	for _, p := range figures.OwnCode(run) {
		if !figures.IsMeasured(p) {
			continue
		}
		offer := offerOf(p)
		for _, m := range slices.Concat(p.Mutation.Mutants, p.Mutation.Others) {
			if m.Status != runs.Invalid {
				v.files[m.File] = append(v.files[m.File], mutant{m, offer.catching(m)})
			}
		}
	}
	return v
}

// Files names those that have a mutant.
func (v View) Files() []string { return slices.Sorted(maps.Keys(v.files)) }

// A Line is one line of a file, and what became of its mutants.
type Line struct {
	Number int           `json:"number"`
	Text   string        `json:"text"`
	Mark   document.Span `json:"mark"`
	// Function is set on the first line of each.
	Function string `json:"function,omitempty"`
	Mutants  int    `json:"mutants"`
	Caught   int    `json:"caught"`
	Gained   int    `json:"gained"`
	// Edits are those that the repository's tests are not known to catch.
	Edits []Edit `json:"edits,omitempty"`
	// Tests are the offered ones that catch some of those.
	Tests []*Test `json:"tests,omitempty"`
}

// An Edit is a mutant as a diff.
type Edit struct {
	Mark     document.Span `json:"mark"`
	Operator string        `json:"operator"`
	Before   string        `json:"before"`
	After    string        `json:"after"`
	CaughtBy string        `json:"caughtby,omitempty"` // an offered test
}

// Lines returns those of a file that have a mutant, in order.
func (v View) Lines(file string) (lines []Line) {
	mutants := slices.SortedStableFunc(slices.Values(v.files[file]), func(a, b mutant) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	function := ""
	for len(mutants) > 0 {
		n := 1
		for n < len(mutants) && mutants[n].Line == mutants[0].Line {
			n++
		}
		l := lineOf(mutants[:n])
		if mutants[0].Function != function {
			function = mutants[0].Function
			l.Function = cmp.Or(function, "outside any function")
		}
		lines, mutants = append(lines, l), mutants[n:]
	}
	return lines
}

func lineOf(mutants []mutant) Line {
	var t tally
	t.add(mutants)
	l, worst := Line{Number: mutants[0].Line, Mutants: t.all(), Caught: t.by[caught], Gained: t.gained}, caught
	// An edit of a whole statement may quote lines around this one, so the shortest quotation is the surest.
	shortest := slices.MinFunc(mutants, func(a, b mutant) int { return strings.Count(a.Before, "\n") - strings.Count(b.Before, "\n") })
	l.Text, _, _ = strings.Cut(shortest.Before, "\n")
	for _, m := range mutants {
		is := markOf(m.Mutant)
		if worst = max(worst, is); is == caught {
			continue
		}
		edit := Edit{Mark: badges[is], Operator: strings.ReplaceAll(m.Operator, "-", " "), Before: signed("- ", m.Before), After: signed("+ ", m.After)}
		if m.test != nil {
			if edit.CaughtBy = m.test.Name; !slices.Contains(l.Tests, m.test) {
				l.Tests = append(l.Tests, m.test)
			}
		}
		l.Edits = append(l.Edits, edit)
	}
	l.Mark = badges[worst]
	return l
}

func signed(sign, code string) string { return sign + strings.ReplaceAll(code, "\n", "\n"+sign) }
