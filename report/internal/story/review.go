package story

import (
	"fmt"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/fleet"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func reviewBlocks(run *runs.Run) (blocks []Block) {
	for _, review := range run.Reviews {
		offer := review.Offer
		said := line("On ", offer.At.UTC().Format(time.DateOnly), ", ",
			link(words.Count(len(offer.Tests), "test"), runs.ProposalFile.In(review.Destination)),
			" went to the branch ", code(offer.Branch), " of the ", review.Destination,
			clause(", as ", code(offer.PullRequest), ""), ". ")
		a := review.Acceptance
		if a == nil {
			blocks = append(blocks,
				paragraph(said, "This run holds no answer. If a later one updated the request, the answer goes there."))
			continue
		}
		var rows [][]Line
		for _, d := range a.Decisions {
			rows = append(rows,
				row(code(d.Name), fmt.Sprint(d.Maker), Span{Text: d.Decision, Tone: decisionTones[d.Decision]}))
		}
		blocks = append(blocks,
			paragraph(said, "It was ", a.Outcome, " on ", a.Decided.UTC().Format(time.DateOnly), ": ",
				link(fleet.Decided(a.Counts), runs.AcceptanceFile.In(review.Destination)), "."),
			fold("Each test", table(rows, "Test", "Written by", "Decision")))
	}
	return blocks
}

var decisionTones = map[string]Tone{runs.Accepted: Good, runs.Edited: Neutral, runs.Rejected: Bad}

func modelBlocks(p *runs.Package) []Block {
	work := p.ModelWork
	if work == nil {
		return nil
	}
	var rows [][]Line
	for _, task := range work.Tasks {
		var cuts []string
		for _, cut := range task.Cut {
			cuts = append(cuts, cut.Test+": "+cut.Reason)
		}
		rows = append(rows,
			row(code(task.Subject), len(task.Tests), strings.Join(task.Flaws, "; "), strings.Join(cuts, "; ")))
	}
	return []Block{
		paragraph("It took ", link(words.Count(work.Spend.Calls, "call"), p.Path(runs.ModelWorkFile)), " and ",
			words.Count(work.Spend.PromptTokens+work.Spend.AnswerTokens, "token"), " for ", words.Count(len(rows), "task"),
			"."),
		fold("Each task", table(rows, "For", "Tests left", "Why answers were not taken whole", "Cut")),
	}
}
