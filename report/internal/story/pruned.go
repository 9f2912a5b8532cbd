package story

import (
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// keptFindings shows what a pruned run found, without the work that led there.
func keptFindings(run *runs.Run) (blocks []Block) {
	if figures.Forgotten(run) {
		return []Block{paragraph(Span{Text: "unknown", Tone: Unknown},
			" An earlier version of fleetproof removed them when it pruned the run.")}
	}
	if found := findingTable(run, &runs.Package{Triage: run.PipelineTriage}); found.Table != nil {
		blocks = append(blocks, Block{Heading: "The pipeline"}, found)
	}
	for _, p := range run.Packages {
		if found := findingTable(run, p); found.Table != nil {
			blocks = append(blocks, Block{Heading: p.Package}, found)
		}
	}
	return blocks
}

func prunedFiles(run *runs.Run) Block {
	if run.Pruned == nil {
		return Block{}
	}
	var files []Line
	for _, file := range slices.Sorted(maps.Keys(run.Pruned.Files)) {
		files = append(files, line(code(file)))
	}
	return fold("Pruned: "+words.Count(len(files), "file"), Block{List: files})
}
