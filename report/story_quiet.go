package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// Most of a fleet's folders and pages are quiet nights. So what they say is bounded, however much the carried run has to tell.
const quietItems = 5 // of one list

// quietStory ends the story of a night that did no work. It leaves all detail to the carried run.
func quietStory(d Document, run *runs.Run, verification runs.Verification, assessment runs.Assessment) Document {
	d.add("advisories", "Advisories", paragraph(sameAdvisories(run)), paragraph(earlierAttempts(run)), paragraph(dataSentence(run)))
	d.add("goals", "Goals", paragraph(carriedFrom(run), " ", link("That run", run.Cite(runs.StoryFile)), " has the measurements."), Block{List: goalsByVerdict(assessment)})
	d.add("evidence", "Evidence", evidenceBlocks(verification)[:2]...)
	d.add("about", "About this run", paragraph("Run ", code(run.Record.RunID), " started at ", moment(run.Record.Started), clause(" in the batch ", code(run.Record.Batch), ""), "."))
	for _, section := range d.Sections {
		for i := range section.Blocks {
			if list := &section.Blocks[i].List; len(*list) > quietItems+1 {
				*list = append((*list)[:quietItems], line("And ", len(*list)-quietItems, " more."))
			}
		}
		for _, l := range linesOf(section.Blocks) {
			for i := range l {
				if l[i].Text = clipped(l[i].Text); l[i].File == runs.LookupFile {
					l[i].File = lookupFile(run)
				}
			}
		}
	}
	return d
}

// clipped bounds a text that may be of any length.
func clipped(text string) string {
	const longest = 300 // bytes
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "… "
}

func carriedFrom(run *runs.Run) string {
	return "Carried from " + run.Carried.Started.UTC().Format(time.DateOnly) + "."
}

// lookupFile is where a run has recorded its lookup.
func lookupFile(run *runs.Run) string {
	if run.Carried != nil && run.Carried.Lookup != nil {
		return runs.CarriedFile
	}
	return runs.LookupFile
}

func sameAdvisories(run *runs.Run) Line {
	if run.Lookup == nil || run.Lookup.Status != runs.Pass || run.Source == nil {
		return line("They are unknown on this night.")
	}
	return line("The lookup found the same as ", link("the carried run", run.Cite(runs.StoryFile)), ": ", Count(len(run.Lookup.Advisories), "advisory"), ".")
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
	return line("Proofs that were deferred there have gone on since. Their packages now have ", Count(attempts, "attempt"), ". Proved: ", cmp.Or(some(proved, ", "), "none"), ".")
}

func goalsByVerdict(assessment runs.Assessment) (list []Line) {
	for _, verdict := range []runs.Verdict{runs.NotMet, runs.NotMeasured, runs.Met, runs.NotApplicable} {
		var names []string
		for _, goal := range assessment.Goals {
			if goal.Verdict == verdict && verdict == runs.NotMet {
				names = append(names, goal.ID+" "+goal.Goal)
			} else if goal.Verdict == verdict {
				names = append(names, goal.ID)
			}
		}
		if len(names) > 0 {
			list = append(list, line(Span{Text: string(verdict), Tone: verdictTone(verdict)}, " ", strings.Join(names, ", ")))
		}
	}
	return list
}

// StoredAssessment is assess.json. That of a night which did no work gives a reason only for a goal that it misses.
func StoredAssessment(run *runs.Run, verification runs.Verification) runs.Assessment {
	assessment := Assess(run, verification)
	for i := 0; run.Idle() && i < len(assessment.Goals); i++ {
		goal := &assessment.Goals[i]
		if goal.Measurement, goal.Evidence = clipped(goal.Measurement), []string{runs.CarriedFile}; goal.Verdict == runs.Met || goal.Verdict == runs.NotApplicable {
			goal.Measurement = carriedFrom(run)
		}
	}
	return assessment
}

// quietWarnings counts what the carried run has already spelt out.
func quietWarnings(run *runs.Run) (warnings []string) {
	own := citeGaps(cmp.Or(run.Lookup, &runs.Lookup{}).Gaps, runs.LookupFile)
	for _, gap := range own {
		warnings = append(warnings, clipped("left out "+gap.Subject+": "+firstLine(gap.Reason)))
	}
	var subjects []string
	for _, gap := range slices.DeleteFunc(gapsOf(run.Tested()), func(gap citedGap) bool { return gap.file == runs.LookupFile }) {
		subjects = append(subjects, gap.Subject)
	}
	if len(subjects) > 0 {
		warnings = append(warnings, clipped("left out, as in the carried run: "+some(subjects, ", ")))
	}
	return warnings
}
