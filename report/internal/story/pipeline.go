package story

import (
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func pipelineBlocks(run *runs.Run) []Block {
	pipeline := run.Pipeline
	if pipeline == nil {
		return nil
	}
	var rows [][]Line
	for _, gap := range pipeline.Gaps {
		rows = append(rows, row(code(gap.Subject), gap.Reason, gap.Fix))
	}
	var unread []Line
	for _, file := range pipeline.Unread {
		unread = append(unread, line(code(file.Subject), " was not read: ", file.Reason, "."))
	}
	rest := ""
	if len(unread) > 0 {
		rest = " It could not read " + words.Count(len(unread), "CI definition") + ", so there may be more gaps."
	}
	return []Block{
		paragraph("The run read ", link(words.Count(len(pipeline.Files), "CI definition"), runs.PipelineFile),
			" and found ", words.Count(len(pipeline.Gaps), "gap"), ".", rest, " It changed nothing."),
		table(rows, "Where", "Gap", "Correcting change"), {List: unread},
	}
}
