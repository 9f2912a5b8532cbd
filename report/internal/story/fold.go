package story

import (
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/fleet"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A FoldStory is the one page of all the nights in a fold.
type FoldStory struct {
	nights, attempts [][]Line
	goals            []Block
	last             []runs.Verdict
}

// Add takes the next night, and returns its digest. Its links are paths from the fold's folder.
func (s *FoldStory) Add(night *runs.Run, verification runs.Verification) fleet.Digest {
	assessment := goals.Assess(night, verification)
	d := fleet.DigestWith(night, verification, assessment)
	when, source := words.Moment(d.Started), Span{}
	if night.Source != nil {
		source = link(words.Moment(night.Carried.Started), night.Cite(runs.StoryFile))
	}
	if !d.Verifies() {
		s.nights = append(s.nights, row(when, "", source,
			line(Span{Text: "does not verify", Tone: Bad}, " Nothing is taken from it: ", d.Doubt, ".")))
		return d
	}
	s.nights = append(s.nights, row(when, code(d.Head), source, d.Summary))
	if !slices.Equal(d.Verdicts, s.last) {
		s.last, s.goals = d.Verdicts,
			append(s.goals, paragraph("From the night of ", when, ":"), Block{List: goalsByVerdict(assessment)})
	}
	for _, p := range night.Tested().Packages {
		for _, draft := range p.Drafts() {
			if p.Proofs != nil && slices.Contains(p.Proofs.CaughtUp, draft.ID) {
				s.attempts = append(s.attempts, row(when, code(draft.ID), code(p.Package+" "+draft.Version),
					figures.DraftStatus(draft.Status), proofCell(night, p, draft)))
			}
		}
	}
	return d
}

// Document is the page, once all nights are added.
func (s *FoldStory) Document(fold *runs.Run, verification runs.Verification) Document {
	d := Document{Title: "Quiet nights of " + fold.Record.Repository}
	d.Add("outcome", "Outcome",
		paragraph(Span{Text: "folded", Tone: Neutral}, " On ", words.Moment(fold.Record.Started),
			", one signed record took the place of the folders of ", words.Count(len(fold.Fold.Nights), "quiet night"),
			". On each of them the advisories were looked up again, and all else was carried from an earlier run."),
		table(s.nights, "Night", "Commit", "Carried from", "Result"))
	d.Add("advisories", "Advisories",
		paragraph("Where a night's lookup passed, it found the advisories that the carried run lists."),
		table(s.attempts, "Night", "Deferred advisory", "Package", "Draft VEX status", "Proof"))
	d.Add("goals", "Goals", s.goals...)
	d.Add("evidence", "Evidence", evidenceBlocks(verification)...)
	return d
}
