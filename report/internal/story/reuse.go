package story

import (
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
)

func reuseBlocks(r figures.Reuse) []Block {
	if len(r.Origins) == 0 {
		return nil
	}
	var rows [][]Line
	var names []Line
	for _, o := range r.Origins {
		rows = append(rows, row(o.Link(), code(o.RunID), code(words.ShortCommit(o.Head)), len(o.Units), len(o.Suites)))
		for _, unit := range o.Units {
			names = append(names, line("The generated tests of ", code(unit), ", from ", code(o.RunID)))
		}
		for _, suite := range o.Suites {
			names = append(names, line("The results of the suite ", code(suite), ", from ", code(o.RunID)))
		}
		for _, dependency := range o.Traced {
			names = append(names, line("What the call graph says of ", code(dependency), ", from ", code(o.RunID)))
		}
	}
	return []Block{
		paragraph("A unit is code that gets its generated tests together. A suite is tests of the repository that start ",
			"together. These were not run again here; a replay does run them."),
		table(rows, "From the run of", "Run", "Commit", "Units", "Suites"),
		fold(ofWhichTheFirst(words.Count(len(names), "reused result"), len(names), testsShown),
			Block{List: names[:min(len(names), testsShown)]}),
	}
}
