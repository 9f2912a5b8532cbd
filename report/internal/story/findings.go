package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func findingTable(run *runs.Run, p *runs.Package) Block {
	if p.Triage == nil {
		return Block{}
	}
	var rows [][]Line
	findings := slices.Clone(p.Triage.Findings)
	// Retirements have a table of their own, so here they are one row.
	if i := slices.IndexFunc(findings, isRetirement); i >= 0 && p.Relevance != nil && len(p.Relevance.Proposals) > 0 {
		all := findings[i]
		all.Summary = fmt.Sprintf("Retirement is proposed for %s, listed below.",
			words.Count(figures.CountIf(findings, isRetirement), "test"))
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
		// Requests to a service are one command on each line.
		commands, isRequest := []string{reproducer}, strings.Contains(f.Subject, " /")
		if isRequest {
			commands = strings.Split(reproducer, "\n")
		}
		summary = line(summary, " Try ", code(commands[0]))
		for _, command := range commands[1:] {
			summary = line(summary, ", then ", code(command))
		}
		summary = line(summary, ".")
	}
	return summary
}

// unfairBlocks leave the inputs to the manifest, which a site may withhold.
func unfairBlocks(p *runs.Package) []Block {
	var rows [][]Line
	told := map[[2]string]bool{}
	for _, crash := range cmp.Or(p.Manifest, &runs.Manifest{}).Crashes {
		if key := [2]string{crash.Symbol, crash.At}; crash.Unfair != "" && !told[key] {
			rows, told[key] = append(rows, row(code(crash.Symbol), crash.At, crash.Unfair)), true
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return []Block{
		paragraph("The search made these functions crash, with input that their callers are unlikely to give. They are no findings. The calls are in ",
			link(p.Path(runs.ManifestFile), p.Path(runs.ManifestFile)), "."),
		table(rows, "Function", "Line", "Why it is no finding"),
	}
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
		rows = append(rows,
			row(code(proposal.Test), proposal.Reason, strings.TrimSpace(strings.TrimPrefix(proposal.Text, proposal.Test))))
	}
	examined := p.Relevance.Examined
	return []Block{
		paragraph("The run examined ", link(fmt.Sprintf("%d generated and %d existing tests", examined.Generated,
			examined.Application), p.Path(runs.RelevanceFile)), ", and deleted none."),
		table(rows, "Test", "Reason", "Evidence"),
	}
}
