package report

import "github.com/fleetproof/fleetproof/runs"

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
	return []Block{
		paragraph("The run read ", link(Count(len(pipeline.Files), "CI definition"), runs.PipelineFile), " and found ", Count(len(pipeline.Gaps), "gap"), ". It changed nothing."),
		table(rows, "Where", "Gap", "Correcting change"), {List: unread},
	}
}
