package story

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// provenance says why a run's folder lacks some or all test evidence, or nothing if it has it all.
func provenance(run *runs.Run) Line {
	said := stoppedNotice(run)
	if c := run.Carried; c != nil {
		source := Span{Text: "the run of " + words.Moment(c.Started)}
		if run.Source != nil {
			source.File = run.Cite(runs.StoryFile)
		}
		work := "no test was generated or run. The advisories were looked up again"
		if run.Has(runs.SelfcheckFile) {
			work = "no test was generated. The advisories were looked up again, and deferred proofs went on with " +
				words.Count(figures.CaughtUp(run), "more attempt")
		} else if slices.ContainsFunc(run.Files, func(file string) bool {
			return path.Base(file) == runs.ProofsFile.Name
		}) {
			work += ", and some attempts at proofs are from the quiet nights before"
		}
		why := " The commit, settings and tools had not changed, so "
		if c.Unfetched {
			why = " The repository was not fetched, and may have changed. A new advisory is not analysed, and "
		}
		said = line(Span{Text: "carried", Tone: Neutral}, why, work,
			"; all else is from ", source, ". ")
	}
	if p := run.Pruned; p != nil {
		said = line(said, Span{Text: "pruned", Tone: Neutral}, " On ", p.At.UTC().Format(time.DateOnly), ", ",
			link(words.Count(len(p.Files), "file"), runs.PrunedFile),
			fmt.Sprintf(" of %d KB went from this folder. Its figures and verdicts are those signed then.", p.Bytes>>10))
	}
	return said
}

// fromSource points the links of blocks about the tested run at that run.
func fromSource(run *runs.Run, blocks ...Block) []Block {
	Document{Sections: []document.Section{{Blocks: blocks}}}.Relink(run.Cite)
	return blocks
}

// stoppedNotice heads every document about a run whose work is partial. It is empty for any other.
func stoppedNotice(run *runs.Run) Line {
	undone := run.Record.Stopped
	if len(undone) == 0 {
		return nil
	}
	return line(Span{Text: "Stopped at its deadline.", Tone: Unknown}, " The run left ",
		link(words.Count(len(undone), "part"), runs.RecordFile),
		" of its work undone, and its figures are of the rest alone. ")
}
