package story

import (
	"fmt"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// packageLead says what is on offer for a package, and why.
func packageLead(p *runs.Package) Line {
	if p.Triage == nil {
		return line("The folder holds no decisions on this package's tests.")
	}
	accepted, s, catch := len(p.Accepted()), figures.StrengthOf(p), figures.CatchOf(figures.PackageStrength(p))
	generated := link(words.Count(len(p.Triage.Tests), "generated test"), p.Path(runs.TriageFile))
	const caveat = " They describe what the code does today, which may not be what it should do."
	switch {
	case p.Facts != nil && p.API == nil && p.Results == nil:
		return line("The package was not analysed, so there is no test and no patch.")
	case accepted == 0 && catch.Complete():
		return line("No patch is needed: the repository's own tests kill every mutant.")
	case len(p.Triage.Tests) == 0 && catch.Known():
		return line("The search found no test that adds to the repository's own, so there is no patch.")
	case len(p.Triage.Tests) == 0:
		return line("No test was generated, so there is no patch. The behaviours below say why.")
	case accepted == 0 && s.Compared > 0 && s.Gain == 0 && s.Killed > 0:
		return line("There is no patch: the repository's own suite already notices every mutant that the ", generated,
			" killed.")
	case accepted == 0:
		return line("There is no patch: none of the ", generated, " was accepted.")
	}
	return line("The patch offers ", accepted, " of the ", generated, gainClause(p), ".", caveat)
}

// packageBlocks is the body that the story and the packet share.
func packageBlocks(run *runs.Run, p *runs.Package) []Block {
	blocks := dependencyBlocks(p)
	part := func(heading string, body ...Block) {
		if body = document.Filled(body); len(body) > 0 {
			blocks = append(append(blocks, Block{Heading: heading}), body...)
		}
	}
	if patch := p.Path(runs.PatchFile); run.Has(patch) && !figures.IsOwn(run, p) {
		blocks = append(blocks, paragraph(link("The patch", patch),
			" is for a repository that holds tests of dependencies, and not for this one."))
	} else if run.Has(patch) {
		blocks = append(blocks,
			paragraph("To take ", link("the patch", patch), ", save it in the repository's root and run this there:"),
			Block{Listing: &Listing{Language: "sh", Text: applyPatch}})
	}
	var changed Line
	if run.Record.Base != "" && len(figures.FindingsOf(p, runs.ClassBehaviour)) > 0 {
		changed = changesSentence(p)
	}
	part("Findings", paragraph(changed), findingTable(run, p))
	part("Crashes on unfair input", unfairBlocks(p)...)
	part("Tests", testTable(p))
	part("Strength", strengthBlocks(p)...)
	part("What the model was asked", modelBlocks(p)...)
	part("Behaviours", accountingBlocks(run, p)...)
	part("Proposed for retirement", retirementBlocks(p)...)
	part("Cut or discarded before execution", cutList(p))
	return blocks
}

func testTable(p *runs.Package) Block {
	if p.Triage == nil {
		return Block{}
	}
	var rows [][]Line
	for _, test := range p.Triage.Tests {
		var kind, cases, killed, gain string
		if result := p.Result(test.Name); result != nil {
			kind = result.Category
			if result.Cases > 0 {
				cases = fmt.Sprint(result.Cases)
			}
			if result.Negative > 0 && result.Negative < result.Cases {
				cases += fmt.Sprintf(" (%d negative)", result.Negative)
			}
		}
		if p.Mutation != nil {
			if kills, scored := p.Mutation.PerTest[test.Name]; scored {
				killed = fmt.Sprint(len(kills.Killed))
				if p.Mutation.Baseline.Status == runs.Ran {
					gain = fmt.Sprint(len(kills.Gain))
				}
			}
		}
		rows = append(rows, row(code(test.Name), kind, cases, killed, gain, test.Verdict, test.Action))
	}
	return table(rows, "Test", "Kind", "Cases", "Kills", "New kills", "Verdict", "Decision")
}
