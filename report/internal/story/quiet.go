package story

import (
	"cmp"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// Most of a fleet's folders and pages are quiet nights.
// So what they say is bounded, however much the carried run has to tell.
const quietItems = 5 // of one list

// quietStory ends the story of a night that did no work. It leaves all detail to the carried run.
func quietStory(d Document, run *runs.Run, verification runs.Verification, assessment runs.Assessment) Document {
	d.Add("advisories", "Advisories", paragraph(sameAdvisories(run)), paragraph(earlierAttempts(run)),
		paragraph(dataSentence(run)))
	d.Add("goals", "Goals", paragraph(figures.CarriedFrom(run), " ", link("That run", run.Cite(runs.StoryFile)),
		" has the measurements."), Block{List: goalsByVerdict(assessment)})
	d.Add("evidence", "Evidence", evidenceBlocks(verification)[:2]...)
	d.Add("about", "About this run", paragraph("Run ", code(run.Record.RunID), " started at ",
		words.Moment(run.Record.Started), clause(" in the batch ", code(run.Record.Batch), ""), "."))
	for _, section := range d.Sections {
		for i := range section.Blocks {
			if list := &section.Blocks[i].List; len(*list) > quietItems+1 {
				*list = append((*list)[:quietItems], line("And ", len(*list)-quietItems, " more."))
			}
		}
		for _, l := range document.LinesOf(section.Blocks) {
			for i := range l {
				if l[i].Text = words.Clipped(l[i].Text); l[i].File == runs.LookupFile {
					l[i].File = figures.LookupFile(run)
				}
			}
		}
	}
	return d
}

func sameAdvisories(run *runs.Run) Line {
	if run.Lookup == nil || run.Lookup.Status != runs.Pass || run.Source == nil {
		return line("They are unknown on this night.")
	}
	return line("The lookup found the same as ", link("the carried run", run.Cite(runs.StoryFile)), ": ",
		words.Count(len(run.Lookup.Advisories), "advisory"), ".")
}

// earlierAttempts sums up the proofs that the carried run's page still shows as deferred.
func earlierAttempts(run *runs.Run) Line {
	var attempts int
	var proved []string
	for _, p := range run.Tested().Packages {
		if p.Proofs == nil || !run.Has(p.Path(runs.ProofsFile)) {
			continue
		}
		attempts += len(p.Proofs.Attempts)
		for _, attempt := range p.Proofs.Attempts {
			if attempt.Outcome == runs.Proved {
				proved = append(proved, attempt.Advisory)
			}
		}
	}
	if attempts == 0 {
		return nil
	}
	return line("Proofs that were deferred there have gone on since. Their packages now have ",
		words.Count(attempts, "attempt"), ". Proved: ", cmp.Or(words.Some(proved, ", "), "none"), ".")
}

func goalsByVerdict(assessment runs.Assessment) (list []Line) {
	for _, verdict := range []runs.Verdict{runs.NotMet, runs.NotMeasured, runs.Met, runs.NotApplicable} {
		var names []string
		for _, goal := range assessment.Goals {
			if goal.Verdict == verdict {
				names = append(names, goal.Goal)
			}
		}
		if len(names) > 0 {
			said := line(Span{Text: string(verdict), Tone: document.VerdictTone(verdict)})
			for i, name := range names { // a span for each, since a quiet night clips long spans
				said = append(said, Span{Text: map[bool]string{true: " ", false: "; "}[i == 0] + name})
			}
			list = append(list, said)
		}
	}
	return list
}

// StoredAssessment is assess.json. That of a night which did no work gives a reason only for a goal that it misses.
func StoredAssessment(run *runs.Run, verification runs.Verification) runs.Assessment {
	assessment := goals.Assess(run, verification)
	for i := 0; run.Idle() && i < len(assessment.Goals); i++ {
		goal := &assessment.Goals[i]
		if goal.Measurement, goal.Evidence = words.Clipped(goal.Measurement),
			[]string{runs.CarriedFile}; goal.Verdict == runs.Met || goal.Verdict == runs.NotApplicable {
			goal.Measurement = figures.CarriedFrom(run)
		}
	}
	return assessment
}
