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
	rest := ""
	if len(unread) > 0 {
		rest = " It could not read " + Count(len(unread), "CI definition") + ", so there may be more gaps."
	}
	return []Block{
		paragraph("The run read ", link(Count(len(pipeline.Files), "CI definition"), runs.PipelineFile), " and found ", Count(len(pipeline.Gaps), "gap"), ".", rest, " It changed nothing."),
		table(rows, "Where", "Gap", "Correcting change"), {List: unread},
	}
}
