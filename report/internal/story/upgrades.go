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
		rows = append(rows, row(r.Subject(), len(r.Closes), r.Outcome(), r.Steps()))
	}
	var blocks []Block
	if len(rows) > 0 {
		blocks = []Block{
			paragraph("Each upgrade was applied to a private copy of the commit, and compared with a copy that has none. ",
				"The advisories that it closes are counted with the cleared ones. ", link(runs.UpgradesFile, runs.UpgradesFile), " names them."),
			table(rows, "Upgrade", "Closes", "Rehearsal", "Command"),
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

// upgradeStep names the rehearsed upgrade that passes and closes the most.
func upgradeStep(run *runs.Run) []Line {
	passing := slices.DeleteFunc(figures.RehearsalsOf(run), func(r figures.Rehearsal) bool {
		return r.Verdict != runs.UpgradePasses || len(r.Closes) == 0
	})
	if len(passing) == 0 {
		return nil
	}
	best := slices.MaxFunc(passing, func(a, b figures.Rehearsal) int { return len(a.Closes) - len(b.Closes) })
	return []Line{line("Close ", cite(words.Count(len(best.Closes), "advisory"), runs.UpgradesFile, "upgrades"),
		" with an upgrade that passed its rehearsal: ", best.Steps())}
}
