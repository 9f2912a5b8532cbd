package story

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// upgradeBlocks show every rehearsal of a run. Its repository's page picks those that are worth making.
func upgradeBlocks(run *runs.Run) []Block {
	if run.Upgrades == nil {
		return nil
	}
	var rows [][]Line
	for _, r := range figures.RehearsalsOf(run) {
		open := figures.OpenAmong(run, r.Closes)
		rows = append(rows, row(r.Subject(), open, len(r.Closes)-open, r.Outcome(), r.Steps()))
	}
	var blocks []Block
	if len(rows) > 0 {
		blocks = []Block{
			paragraph("Each upgrade was applied to a private copy of the commit, and compared with a copy that has none. ",
				link(runs.UpgradesFile, runs.UpgradesFile), " names the advisories that each one closes."),
			table(rows, "Upgrade", "Closes open", "Closes cleared", "Rehearsal", "Command"),
		}
	}
	if why := run.Upgrades.Unfinished; why != "" {
		blocks = append(blocks, paragraph(Span{Text: "unfinished", Tone: Unknown}, " Some upgrades were not rehearsed. ", why))
	}
	for _, r := range run.Upgrades.Rehearsals {
		if len(r.Asked) > 0 && r.Verdict != runs.UpgradeNotTried {
			blocks = append(blocks, rehearsalFold(run, r))
		}
	}
	return blocks
}

func rehearsalFold(run *runs.Run, r runs.Rehearsal) Block {
	// An upgrade that breaks every test would fill the page.
	const mostTests = 10
	var blocks []Block
	if r.Reason != "" {
		blocks = append(blocks, Block{Listing: &Listing{Text: r.Reason}})
	}
	broken := slices.Concat(r.Own.Broken, r.Generated.Broken)
	for _, test := range broken[:min(len(broken), mostTests)] {
		if test.Said == "" {
			blocks = append(blocks, paragraph(code(test.Name), " no longer passes."))
		} else {
			blocks = append(blocks, paragraph("The generated ", code(test.Name), " now says:"), Block{Listing: &Listing{Text: test.Said}})
		}
	}
	if len(broken) > 0 && run.Has(runs.UpgradesLogFile) {
		blocks = append(blocks, paragraph(link(runs.UpgradesLogFile, runs.UpgradesLogFile), " has the output of ",
			words.Count(len(broken), "failing test"), "."))
	}
	for _, origin := range r.ReusedFrom {
		blocks = append(blocks, paragraph("Some results are reused from the run ", code(origin.RunID), " of commit ", code(words.ShortCommit(origin.Head)), "."))
	}
	var moves [][]Line
	for _, move := range r.Moved {
		moves = append(moves, row(code(move.Package), cmp.Or(move.From, "absent"), cmp.Or(move.To, "absent")))
	}
	title := r.Asked[0].Package + " " + r.Asked[0].To
	if len(r.Asked) > 1 {
		title = "All together"
	}
	return fold(title+": "+figures.UpgradeBadge(r.Verdict).Text, append(blocks, table(moves, "Package", "Before", "After"))...)
}

// upgradeStep names the rehearsed upgrade that passes and closes the most open advisories.
func upgradeStep(run *runs.Run) []Line {
	closes := func(r figures.Rehearsal) int { return figures.OpenAmong(run, r.Closes) }
	passing := slices.DeleteFunc(figures.RehearsalsOf(run), func(r figures.Rehearsal) bool {
		return r.Verdict != runs.UpgradePasses || closes(r) == 0
	})
	if len(passing) == 0 {
		return nil
	}
	best := slices.MaxFunc(passing, func(a, b figures.Rehearsal) int { return closes(a) - closes(b) })
	return []Line{line("Close ", cite(words.Count(closes(best), "open advisory"), runs.UpgradesFile, "upgrades"),
		" with an upgrade that passed its rehearsal: ", best.Steps())}
}
