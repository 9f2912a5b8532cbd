package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// packageLead says what is on offer for a package, and why.
func packageLead(p *runs.Package) Line {
	if p.Triage == nil {
		return line("The folder holds no decisions on this package's tests.")
	}
	accepted, s, catch := len(p.Accepted()), strengthOf(p), catchOf(packageStrength(p))
	generated := link(Count(len(p.Triage.Tests), "generated test"), p.Path(runs.TriageFile))
	const caveat = " They describe what the code does today, which may not be what it should do."
	switch {
	case p.Facts != nil && p.API == nil && p.Results == nil:
		return line("The package was not analysed, so there is no test and no patch.")
	case accepted == 0 && catch.complete():
		return line("No patch is needed: the repository's own tests kill every mutant.")
	case len(p.Triage.Tests) == 0 && catch.known():
		return line("The search found no test that adds to the repository's own, so there is no patch.")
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
	blocks := dependencyBlocks(p)
	part := func(heading string, body ...Block) {
		if body = filled(body); len(body) > 0 {
			blocks = append(append(blocks, Block{Heading: heading}), body...)
		}
	}
	if patch := p.Path(runs.PatchFile); run.Has(patch) && !isOwn(run, p) {
		blocks = append(blocks, paragraph(link("The patch", patch), " is for a repository that holds tests of dependencies, and not for this one."))
	} else if run.Has(patch) {
		blocks = append(blocks, paragraph("To take ", link("the patch", patch), ", run this at the root of the repository:"),
			Block{Listing: &Listing{Language: "sh", Text: "git apply path/to/" + runs.PatchFile.Name}})
	}
	var changed Line
	if run.Record.Base != "" && len(findingsOf(p, runs.ClassBehaviour)) > 0 {
		changed = changesSentence(p)
	}
	part("Findings", paragraph(changed), findingTable(run, p))
	part("Tests", testTable(p))
	part("Strength", strengthBlocks(p)...)
	part("What the model was asked", modelBlocks(p)...)
	part("Behaviours", accountingBlocks(run, p)...)
	part("Proposed for retirement", retirementBlocks(p)...)
	part("Cut or discarded before execution", cutList(p))
	return blocks
}

func findingTable(run *runs.Run, p *runs.Package) Block {
	if p.Triage == nil {
		return Block{}
	}
	var rows [][]Line
	findings := slices.Clone(p.Triage.Findings)
	// Retirements have a table of their own, so here they are one row.
	if i := slices.IndexFunc(findings, isRetirement); i >= 0 && p.Relevance != nil && len(p.Relevance.Proposals) > 0 {
		all := findings[i]
		all.Summary = fmt.Sprintf("Retirement is proposed for %s, listed below.", Count(count(findings, isRetirement), "test"))
		findings = append(slices.DeleteFunc(findings, isRetirement), all)
	}
	for _, f := range findings {
		class := Span{Text: f.Class}
		if run.Has(f.Evidence) {
			class.File = f.Evidence
		}
		rows = append(rows, row(class, findingLine(f), f.Confidence, f.Routing))
	}
	return table(rows, "Class", "Finding", "Confidence", "Route")
}

func findingLine(f runs.Finding) Line {
	summary := line(f.Summary)
	for _, reproducer := range f.Reproducers {
		summary = line(summary, " Try ", code(reproducer), ".")
	}
	return summary
}

func isRetirement(f runs.Finding) bool {
	return f.Class == runs.ClassRedundant || f.Class == runs.ClassObsolete
}

func retirementBlocks(p *runs.Package) []Block {
	if p.Relevance == nil || len(p.Relevance.Proposals) == 0 {
		return nil
	}
	var rows [][]Line
	for _, proposal := range p.Relevance.Proposals {
		rows = append(rows, row(code(proposal.Test), proposal.Reason, strings.TrimSpace(strings.TrimPrefix(proposal.Text, proposal.Test))))
	}
	examined := p.Relevance.Examined
	return []Block{
		paragraph("The run examined ", link(fmt.Sprintf("%d generated and %d existing tests", examined.Generated, examined.Application), p.Path(runs.RelevanceFile)), ", and deleted none."),
		table(rows, "Test", "Reason", "Evidence"),
	}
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

func strengthBlocks(p *runs.Package) []Block {
	m := p.Mutation
	if m == nil {
		return nil
	}
	if isMeasured(p) {
		return measuredBlocks(p)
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
	survivors := slices.DeleteFunc(slices.Clone(m.Mutants), func(m runs.Mutant) bool {
		return m.Status != runs.Survived || m.BaselineStatus == runs.Killed
	})
	if m.Valid < m.Sites {
		text = append(text, line(" They are a sample of the ", Count(m.Sites, "site"), " that the tests execute.")...)
	}
	return []Block{
		paragraph(text, " Every mutant is in ", record, "."), killTable(m), survivorFold(survivors, " that no test noticed"),
	}
}

func killTable(m *runs.Mutation) Block {
	var rows [][]Line
	for _, test := range slices.Sorted(maps.Keys(m.PerTest)) {
		if kills := m.PerTest[test]; len(kills.Killed) > 0 {
			ids := strings.Join(kills.Killed, " ")
			if m.Strength != nil { // there can be thousands
				ids = some(kills.Killed, " ")
			}
			rows = append(rows, row(code(test), len(kills.Killed), len(kills.Unique), ids))
		}
	}
	return fold("Which test killed which mutant", table(rows, "Test", "Kills", "Only by it", "Mutants"))
}

func prefixed(mark, lines string) string { return mark + strings.ReplaceAll(lines, "\n", "\n"+mark) }

func accountingBlocks(run *runs.Run, p *runs.Package) []Block {
	if p.Accounting == nil && run.Summary != nil && len(run.Packages) == 1 {
		counts := run.Summary.Counts
		var reasons []Line
		for _, reason := range slices.Sorted(maps.Keys(counts.ByReason)) {
			reasons = append(reasons, line(strings.ReplaceAll(reason, "-", " "), ": ", counts.ByReason[reason]))
		}
		return []Block{
			paragraph(link(accountingSentence(counts), runs.AccountingSummaryFile), " Not counted: ", counts.Excluded, ". The list of behaviours is absent."), {List: reasons},
		}
	}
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
		for _, discard := range p.Manifest.Discarded {
			// Discards by behaviour are in the accounting.
			if discard.Category != "" {
				items = append(items, line(link("The "+discard.Category+" tests", p.Path(runs.ManifestFile)), ": ", discard.Reason, "."))
			}
		}
		for _, reason := range p.Manifest.Inexact {
			items = append(items, line("The same seed may not give the same tests: ", reason, "."))
		}
	}
	return Block{List: items}
}
