package check

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	mostLines = 40
	// No kind takes more lines than this, so that the worst of several kinds are among the first 15.
	mostOfAKind = 4
	// A mutant takes three lines, and their block four more.
	mutantLines, blockLines = 3, 4
)

// Markdown is the comment: at most 40 lines, and one if there is nothing to say. All text of the repository stays text.
func (r Report) Markdown() string {
	lines := []string{r.headline().Comment()}
	items := r.items(mostOfAKind)
	if len(items) > 0 {
		lines = append(lines, "")
	}
	for _, item := range items {
		lines = append(lines, "- "+item.Comment())
	}
	living := r.shownMutants((mostLines - len(lines) - blockLines) / mutantLines)
	if len(living) > 0 {
		lines = append(lines, "", document.Fenced("diff", diffOf(living)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// items has up to most lines of each kind, and then what is unknown and untested.
func (r Report) items(most int) (items []line) {
	var order []runs.ChangeKind
	for _, f := range r.Findings {
		if !slices.Contains(order, f.Kind) && f.Kind != runs.KindStrength && labels[f.Kind] != "" {
			order = append(order, f.Kind)
		}
	}
	for _, kind := range order {
		items = append(items, labelled(labels[kind], r.itemsOf(kind), most)...)
	}
	items = append(items, labelled("Not checked", r.unknownItems(), most)...)
	if living := len(r.of(runs.KindStrength)); living > 0 {
		said := join(strong("Not caught."), " The tests notice ", r.Mutants.Caught, " of ", words.Count(r.Mutants.Total, "small edit"),
			" to the changed lines, and miss ", living, ", such as those below.")
		if len(r.Offered) > 0 {
			said = join(said, " The run's ", code(runs.PatchFile.Name), " offers ", words.Count(len(r.Offered), "test"), " for them: ",
				code(words.Some(r.Offered, ", ")), ".")
		}
		items = append(items, said)
	}
	return items
}

// labelled says in its last line how many it leaves out.
func labelled(label string, items []line, most int) (shown []line) {
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, join(strong(label+"."), " ", item))
	}
	if len(items) > most {
		shown[most-1] = join(shown[most-1], " ", strong("And "+words.Count(len(items)-most, "other")+"."))
	}
	return shown
}

// itemsOf has one for all advisories of a package.
func (r Report) itemsOf(kind runs.ChangeKind) (items []line) {
	for found := r.of(kind); len(found) > 0; {
		f, said := found[0], sentence(found[0])
		if found = found[1:]; kind == runs.KindAdvisory {
			same := func(other runs.ChangeFinding) bool { return other.Subject == f.Subject && other.After == f.After }
			said = advisorySentence(slices.DeleteFunc(r.of(kind), func(other runs.ChangeFinding) bool { return !same(other) }))
			found = slices.DeleteFunc(found, same)
		}
		items = append(items, join(said, document.Clause(" At ", code(place(f.File, f.Line)), ".")))
	}
	return items
}

// unknownItems puts the changed code that was not compared into one line, and the files that were not followed into another.
func (r Report) unknownItems() (items []line) {
	const mostNames = 8
	grouped := map[string][]line{}
	for _, gap := range r.Unknowns {
		switch gap.Reason {
		case runs.NotCompared:
			grouped[gap.Reason] = append(grouped[gap.Reason], join(document.Clause("", code(gap.Subject), " at "), code(place(gap.File, gap.Line))))
		case runs.NotFollowed:
			grouped[gap.Reason] = append(grouped[gap.Reason], join(code(gap.Subject)))
		default:
			items = append(items, gapSentence(gap))
		}
	}
	for _, group := range [][2]string{
		{runs.NotFollowed, "It cannot tell what these changed files affect: "}, {runs.NotCompared, "No call ran these changes at both commits: "},
	} {
		names, said := grouped[group[0]], join(group[1])
		for i, name := range names[:min(len(names), mostNames)] {
			said = join(said, map[bool]string{true: ", "}[i > 0], name)
		}
		if len(names) > mostNames {
			said = join(said, " and ", len(names)-mostNames, " more")
		}
		if len(names) > 0 {
			items = slices.Insert(items, 0, join(said, "."))
		}
	}
	return items
}

// shownMutants takes one of each line first.
func (r Report) shownMutants(room int) []runs.ChangeFinding {
	const most = 3
	living := slices.CompactFunc(r.of(runs.KindStrength), func(a, b runs.ChangeFinding) bool { return a.File == b.File && a.Line == b.Line })
	return living[:max(0, min(len(living), most, room))]
}

func diffOf(mutants []runs.ChangeFinding) (lines []string) {
	for _, f := range mutants {
		before, after := firstDifference(f)
		lines = append(lines, "@@ "+words.Clipped(place(f.File, f.Line))+" @@", "- "+words.Clipped(before), "+ "+words.Clipped(after))
	}
	return lines
}

// Blocks are the whole report, for the run's story.
func (r Report) Blocks() []document.Block {
	blocks := []document.Block{{Paragraph: r.headline()}, {List: r.items(len(r.Findings) + len(r.Unknowns))}}
	if living := r.of(runs.KindStrength); len(living) > 0 {
		blocks = append(blocks, document.Block{Listing: &document.Listing{Language: "diff", Text: strings.Join(diffOf(living), "\n")}})
	}
	for _, f := range r.Findings {
		if id := idOf(f); id != "" {
			blocks = append(blocks, document.Paragraph("A decision names ", code(f.Subject), " as ", code(id), "."))
		}
		if strings.Contains(f.Reproducer, "\n") {
			blocks = append(blocks, document.Paragraph("To see it in ", code(f.Subject), ":"),
				document.Block{Listing: &document.Listing{Language: "sh", Text: f.Reproducer}})
		}
	}
	return blocks
}
