package story

import (
	"cmp"
	"path"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/runs"
)

// AssessmentText is assess.md.
func AssessmentText(run *runs.Run, assessment runs.Assessment) Document {
	d := Document{Title: Title(run)}
	d.Add("goals", "Goals", paragraph(stoppedNotice(run)), goalTable(assessment, nil))
	return d
}

// goalTable shows another harness's recorded verdict beside ours where they differ.
func goalTable(assessment runs.Assessment, recorded *runs.Assessment) Block {
	const filesShown = 3
	var rows [][]Line
	for _, goal := range assessment.Goals {
		var files Line
		for i, file := range goal.Evidence {
			if i == filesShown {
				files = append(files, line("and ", len(goal.Evidence)-i, " more")...)
				break
			}
			files = append(files, line(link(path.Base(file), file), " ")...)
		}
		measurement := line(goal.Measurement)
		for _, theirs := range cmp.Or(recorded, &runs.Assessment{}).Goals {
			// Its verdicts can carry a remark, as in "met (development signer)".
			if theirs.ID == goal.ID && !strings.HasPrefix(string(theirs.Verdict), string(goal.Verdict)) {
				measurement = line(measurement, " The run itself ", link("recorded", runs.AssessmentFile), " “", theirs.Verdict,
					"”.")
			}
		}
		rows = append(rows, row(goal.ID+" "+goal.Goal,
			Span{Text: string(goal.Verdict), Tone: document.VerdictTone(goal.Verdict)}, measurement, files))
	}
	return table(rows, "Goal", "Verdict", "Measurement", "From")
}
