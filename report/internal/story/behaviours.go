package story

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/runs"
)

func accountingBlocks(run *runs.Run, p *runs.Package) []Block {
	if p.Accounting == nil && run.Summary != nil && len(run.Packages) == 1 {
		counts := run.Summary.Counts
		var reasons []Line
		for _, reason := range slices.Sorted(maps.Keys(counts.ByReason)) {
			reasons = append(reasons, line(strings.ReplaceAll(reason, "-", " "), ": ", counts.ByReason[reason]))
		}
		return []Block{
			paragraph(link(goals.AccountingSentence(counts), runs.AccountingSummaryFile), " Not counted: ", counts.Excluded,
				". The list of behaviours is absent."), {List: reasons},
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
		paragraph(link(goals.AccountingSentence(runs.CountUnits(p.Accounting)), p.Path(runs.AccountingFile))),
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
				items = append(items, line(Span{Text: cut.Test, Code: true, File: p.Path(runs.ManifestFile)}, ": ", cut.Reason,
					"."))
			}
		}
		for _, discard := range p.Manifest.Discarded {
			// Discards by behaviour are in the accounting.
			if discard.Category != "" {
				items = append(items,
					line(link("The "+discard.Category+" tests", p.Path(runs.ManifestFile)), ": ", discard.Reason, "."))
			}
		}
		for _, reason := range p.Manifest.Inexact {
			items = append(items, line("The same seed may not give the same tests: ", reason, "."))
		}
	}
	return Block{List: items}
}
