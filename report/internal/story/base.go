package story

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// baseBlocks says what a diff of the two commits would not show.
func baseBlocks(run *runs.Run) []Block {
	if run.Record.Base == "" || run.Worklist == nil {
		return nil
	}
	var rows [][]Line
	for _, item := range slices.Concat(run.Worklist.Dependencies(), run.Worklist.Removed) {
		if item.Change != runs.ChangeNone {
			rows = append(rows, row(code(item.Package), item.Change, item.OldVersion, item.Version,
				onlyIn(item.Advisories, item.OldAdvisories), onlyIn(item.OldAdvisories, item.Advisories)))
		}
	}
	blocks := []Block{
		paragraph("The base is ", code(words.ShortCommit(run.Record.Base)), ". By ",
			link("the work list", runs.WorklistFile), ", the graph has ", words.Count(len(rows), "change"), "."),
		table(rows, "Dependency", "Change", "Base", "Head", "Advisories that now apply", "Advisories that no longer apply"),
	}
	for _, p := range run.Packages {
		if p.API != nil && p.API.Changes != nil && p.Manifest != nil && p.Manifest.Comparison != nil {
			blocks = append(blocks, comparisonBlocks(p)...)
		}
	}
	return blocks
}

// onlyIn takes nil for a list that is not known.
func onlyIn(these, others []string) string {
	if these == nil || others == nil {
		return "unknown"
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(these), func(id string) bool {
		return slices.Contains(others, id)
	}), ", ")
}

func comparisonBlocks(p *runs.Package) []Block {
	changes, comparison := p.API.Changes, p.Manifest.Comparison
	var inputs int
	var uncompared []string
	needless := map[string]bool{}
	for _, symbol := range slices.Concat(changes.Added, comparison.Unchanged) {
		needless[symbol] = true
	}
	for _, behaviour := range p.API.Behaviours {
		inputs += comparison.Inputs[behaviour.Symbol]
		if comparison.Inputs[behaviour.Symbol] == 0 && !needless[behaviour.Symbol] {
			uncompared = append(uncompared, behaviour.Symbol)
		}
	}
	var rows [][]Line
	for _, part := range []struct {
		what    string
		symbols []string
	}{{"Removed", changes.Removed}, {"Declared otherwise", changes.Changed}, {"Added", changes.Added},
		{"Not compared", uncompared}} {
		if len(part.symbols) > 0 {
			rows = append(rows, row(part.what, code(strings.Join(part.symbols, ", "))))
		}
	}
	lead := paragraph("In ", code(p.Package),
		", no call could be made at both commits, so its behaviour was not compared.")
	if inputs > 0 {
		lead = paragraph("In ", code(p.Package), ", ", words.Count(len(comparison.Inputs), "behaviour"), " got the same ",
			words.Count(inputs, "input"), " at both commits. Other inputs may show more.")
	}
	if n := len(comparison.Unchanged); n > 0 {
		if inputs == 0 && len(uncompared) == 0 {
			lead = paragraph("In ", code(p.Package), ", no call was compared.")
		}
		lead = paragraph(lead.Paragraph, " ", words.Count(n, "behaviour"),
			" needed no comparison: the code and all that it depends on are the same at both commits.")
	}
	var found Block
	for _, f := range figures.FindingsOf(p, runs.ClassBehaviour) {
		found.List = append(found.List, findingLine(f))
	}
	return []Block{lead, paragraph(changesSentence(p)), found, table(rows, "Public API", "Behaviours")}
}

// changesSentence gives the one count of a package's changes, and what it is made of.
func changesSentence(p *runs.Package) Line {
	changes := figures.FindingsOf(p, runs.ClassBehaviour)
	if len(changes) == 0 {
		return line("No change of behaviour was found.")
	}
	sentence := line("The run found ", link(words.Count(len(changes), "change"), p.Path(runs.TriageFile)),
		" of behaviour")
	if p.Manifest != nil && p.Manifest.Comparison != nil {
		if results := len(p.Manifest.Comparison.Differences); results > 0 && results < len(changes) {
			sentence = line(sentence, ": ", results, " in results and ", len(changes)-results, " in the API")
		}
	}
	return line(sentence, ".")
}
