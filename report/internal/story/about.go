package story

import (
	"cmp"
	"path"

	"al.essio.dev/pkg/shellescape"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// about answers who, what, why, where and when, leaving out what no record says.
func about(run *runs.Run) Block {
	r := run.Record
	var rows [][]Line
	answer := func(question string, parts ...any) {
		if text := line(parts...); len(text) > 0 {
			rows = append(rows, row(question, text))
		}
	}
	harness := "fleetproof"
	if r.Format != runs.Format {
		harness = "Another harness"
	}
	answer("Who", harness, clause(" (version ", code(r.HarnessVersion), ")"), ", with no person in the loop.",
		clause(" The repository belongs to ", Span{Text: r.Team}, "."), models(run))
	answer("What", "A ", cmp.Or(r.Mode, "run"), clause(" of ", code(cmp.Or(r.Remote, r.Repository)), ""),
		clause(", folder ", code(r.Args.Dir), ","), clause(" at commit ", code(r.Head), ""),
		clause(" of ", code(r.Branch), ""), ".",
		clause(" Ecosystem: ", Span{Text: r.Ecosystem}, "."))
	answer("Why", "To find the advisories that apply to the repository, and tests that would notice a change in its "+
		"behaviour.")
	answer("Where", where(run))
	if !r.Finished.IsZero() {
		answer("When", "Started at ", words.Moment(r.Started), " and took ",
			words.Seconds(r.Finished.Sub(r.Started).Seconds()), ".")
	} else if !r.Started.IsZero() {
		answer("When", "Started at ", words.Moment(r.Started), ".")
	}
	answer("Run", code(r.RunID))
	if run.Carried == nil { // a quiet night draws nothing from its seed
		answer("Seed", code(r.Seed))
	}
	return table(rows, "Question", "Answer")
}

func models(run *runs.Run) Line {
	if m := run.Record.Args.Model; m != nil {
		return line(" The model ", code(m.ID), ", at the endpoint ", code(m.Label),
			", was asked for what the built-in generator left.")
	}
	for _, p := range run.Packages {
		if p.Manifest != nil && p.Manifest.Model != nil {
			return clause(" The tests were written by the model ",
				Span{Text: p.Manifest.Model.ID, Code: true, File: p.Path(runs.ManifestFile)}, ".")
		}
	}
	return nil
}

func where(run *runs.Run) Line {
	for _, p := range run.Packages {
		if p.Results != nil && p.Results.Target.Class != "" {
			target := p.Results.Target
			return line("In a ", link(target.Class+" sandbox", p.Path(runs.ResultsFile)),
				clause(" (", Span{Text: target.Identity}, ")"), ".",
				clause(" Network: ", Span{Text: target.Isolation.Network}, "."))
		}
	}
	return nil
}

// replayBlocks gives the command that replays a run of ours.
func replayBlocks(run *runs.Run) []Block {
	if r := run.Record; r.Format != runs.Format || r.Status != runs.Finished || run.Pruned != nil {
		return nil
	}
	command := "fleetproof replay " +
		shellescape.Quote(path.Join(run.Record.Repository, runs.FolderName(run.Record)))
	return []Block{paragraph("To repeat it and see what differs, run this where you run the batches:"),
		{Listing: &Listing{Language: "sh", Text: command}}}
}

// byHand tells a run that no batch made from those that stand for a repository.
func byHand(run *runs.Run) Line {
	r := run.Record
	if r.Batch != "" || r.Format != runs.Format {
		return nil
	}
	return line(Span{Text: "by hand", Tone: Neutral}, " No batch made this run",
		clause(" of ", code(cmp.Or(r.Branch, r.Args.Head)), ""),
		". In a fleet, it counts only if it is of the ref that the batches run.")
}

// calendarNotice gives the real time of a run that has its dates from the demo's calendar.
func calendarNotice(run *runs.Run) Line {
	if run.Record.ReallyStarted.IsZero() {
		return nil
	}
	return line(Span{Text: "simulated calendar", Tone: Neutral}, " The demo dated this run back, to show weeks of history. It really ran at ",
		words.Moment(run.Record.ReallyStarted), ".")
}
