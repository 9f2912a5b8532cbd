package story

import (
	"github.com/fleetproof/fleetproof/report/internal/check"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// checkStory has no figure about the whole repository, since a check looks only at what a change can affect.
func checkStory(run *runs.Run, verification runs.Verification) Document {
	d := Document{Title: "Check of " + run.Record.Repository}
	d.Add("outcome", "What the change brings", check.Of(run, nil, check.Gate{}, run.Record.Started).Blocks()...)
	var patches []Line
	for _, p := range run.Packages {
		if file := p.Path(runs.PatchFile); run.Has(file) {
			patches = append(patches, line(link(file, file), " has ", words.Count(len(p.Accepted()), "test"), ". Apply it with ", code("git apply"), "."))
		}
	}
	d.Add("tests", "Tests on offer", Block{List: patches})
	scope := paragraph("This is a check against ", code(words.ShortCommit(run.Record.Base)),
		". Its records are about the changed code alone, so it never stands for the repository. No decision is applied here.")
	d.Add("about", "About this run", scope, about(run))
	d.Add("evidence", "Evidence", evidenceBlocks(verification)...)
	return d
}
