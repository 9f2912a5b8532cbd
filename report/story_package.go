package report

import (
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// Enough survivors to see the pattern; mutation.json has them all.
const survivorsShown = 25

// packageLead says what is on offer for a package, and why.
func packageLead(p *runs.Package) Line {
	if p.Triage == nil {
		return line("The run did not get as far as deciding on tests for this package.")
	}
	accepted, s := len(p.Accepted()), strengthOf(p)
	generated := link(Count(len(p.Triage.Tests), "generated test"), p.Path(runs.TriageFile))
	const caveat = " They describe what the code does today, which may not be what it should do."
	switch {
	case len(p.Triage.Tests) == 0:
		return line("No test was generated, so there is no patch. The behaviours below say why.")
	case accepted == 0 && s.Compared > 0 && s.Gain == 0 && s.Killed > 0:
		return line("There is no patch: the repository's own suite already notices every mutant that the ", generated, " killed.")
	case accepted == 0:
		return line("There is no patch: none of the ", generated, " was accepted.")
	}
	return line("The patch offers ", accepted, " of the ", generated, gainClause(p), ".", caveat)
}

// packageBlocks is the body that the story and the packet share.
func packageBlocks(run *runs.Run, p *runs.Package) []Block {
	var blocks []Block
	part := func(heading string, body ...Block) {
		if body = filled(body); len(body) > 0 {
			blocks = append(append(blocks, Block{Heading: heading}), body...)
		}
	}
	if patch := p.Path(runs.PatchFile); run.Has(patch) {
		blocks = append(blocks, paragraph("To take ", link("the patch", patch), ", run this at the root of the repository:"),
			Block{Listing: &Listing{Language: "sh", Text: "git apply path/to/" + runs.PatchFile.Name}})
	}
	part("Findings", findingTable(run, p))
	part("Tests", testTable(p))
	part("Strength", strengthBlocks(p)...)
	part("Behaviours", accountingBlocks(p)...)
	part("Cut before execution", cutList(p))
	return blocks
}

func findingTable(run *runs.Run, p *runs.Package) Block {
	if p.Triage == nil {
		return Block{}
	}
	var rows [][]Line
	for _, f := range p.Triage.Findings {
		class := Span{Text: f.Class}
		if run.Has(f.Evidence) {
			class.File = f.Evidence
		}
		rows = append(rows, row(class, f.Summary, f.Confidence, f.Routing))
	}
	return table(rows, "Class", "Finding", "Confidence", "Route")
}

func testTable(p *runs.Package) Block {
	if p.Triage == nil {
		return Block{}
	}
	var rows [][]Line
	for _, test := range p.Triage.Tests {
		cases, killed, gain := "", "", ""
		if result := p.Result(test.Name); result != nil && result.Cases > 0 {
			cases = fmt.Sprint(result.Cases)
		}
		if p.Mutation != nil {
			if kills, scored := p.Mutation.PerTest[test.Name]; scored {
				killed = fmt.Sprint(len(kills.Killed))
				if p.Mutation.Baseline.Status == runs.Ran {
					gain = fmt.Sprint(len(kills.Gain))
				}
			}
		}
		rows = append(rows, row(code(test.Name), cases, killed, gain, test.Verdict, test.Action))
	}
	return table(rows, "Test", "Cases", "Kills", "New kills", "Verdict", "Decision")
}

func strengthBlocks(p *runs.Package) []Block {
	m := p.Mutation
	if m == nil {
		return nil
	}
	record := link("the mutation record", p.Path(runs.MutationFile))
	if m.Valid == 0 {
		return []Block{paragraph("There is no score: ", m.Reason, ". See ", record, ".")}
	}
	s := strengthOf(p)
	text := line(s.sentence(), " ", s.comparison(), " ", coverageDelta(p))
	if m.TimedOut+m.BreaksStartup > 0 {
		text = append(text, line(" Not counted as killed: ", m.TimedOut, " that timed out and ", m.BreaksStartup, " that broke start-up.")...)
	}
	if m.Baseline.Reason != "" {
		text = append(text, line(" About that suite: ", m.Baseline.Reason, ".")...)
	}
	var diffs []string
	for _, mutant := range m.Mutants {
		if mutant.Status == runs.Survived && mutant.BaselineStatus != runs.Killed && mutant.Before != "" {
			diffs = append(diffs, fmt.Sprintf("@@ %s:%d %s @@\n%s\n%s", mutant.File, mutant.Line, mutant.Operator, prefixed("-", mutant.Before), prefixed("+", mutant.After)))
		}
	}
	blocks := []Block{paragraph(text, " Every mutant is in ", record, ".")}
	if len(diffs) > 0 {
		title := Count(len(diffs), "edit") + " that no test noticed"
		if len(diffs) > survivorsShown {
			title, diffs = fmt.Sprintf("%s, of which the first %d", title, survivorsShown), diffs[:survivorsShown]
		}
		blocks = append(blocks, fold(title, Block{Listing: &Listing{Language: "diff", Text: strings.Join(diffs, "\n")}}))
	}
	return blocks
}

func prefixed(mark, lines string) string { return mark + strings.ReplaceAll(lines, "\n", "\n"+mark) }

func accountingBlocks(p *runs.Package) []Block {
	if p.Accounting == nil {
		return nil
	}
	var rows [][]Line
	for _, unit := range p.Accounting.Units {
		state := Span{Text: strings.ReplaceAll(unit.State, "-", " "), Tone: Unknown}
		if unit.State == runs.Validated {
			state.Tone = Good
		}
		rows = append(rows, row(code(unit.Symbol), state, strings.ReplaceAll(unit.Reason, "-", " "), unit.Evidence))
	}
	return []Block{
		paragraph(link(accountingSentence(runs.CountUnits(p.Accounting)), p.Path(runs.AccountingFile))),
		fold("Each behaviour", table(rows, "Behaviour", "State", "Reason", "Evidence")),
		exclusions("Not counted as behaviours", p.Accounting.Excluded),
	}
}

func exclusions(title string, excluded []runs.Exclusion) Block {
	var rows [][]Line
	for _, exclusion := range excluded {
		rows = append(rows, row(code(exclusion.Symbol), exclusion.Reason))
	}
	return fold(fmt.Sprintf("%s: %d", title, len(rows)), table(rows, "What", "Why"))
}

func cutList(p *runs.Package) Block {
	var items []Line
	if p.Manifest != nil {
		for _, file := range p.Manifest.Files {
			for _, cut := range file.Cut {
				items = append(items, line(Span{Text: cut.Test, Code: true, File: p.Path(runs.ManifestFile)}, ": ", cut.Reason, "."))
			}
		}
		for _, reason := range p.Manifest.Inexact {
			items = append(items, line("The same seed may not give the same tests: ", reason, "."))
		}
	}
	return Block{List: items}
}
