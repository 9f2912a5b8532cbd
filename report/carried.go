package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// The places of G6, G7 and G11, which a later night, a pruning or a change of rule can still affect.
const (
	attestedGoal = 5
	advisoryGoal = 6
	strengthGoal = 10
)

// assessCarried judges a quiet night on the run that it carries, and says so in every measurement.
func assessCarried(run *runs.Run, verification runs.Verification) runs.Assessment {
	if verification.Source == nil {
		var assessment runs.Assessment
		cause := cmp.Or(lostSource(run), "the run in the folder "+run.Carried.Folder+" is not the one that this night carries")
		for i, goal := range goals {
			assessment.Goals = append(assessment.Goals, runs.Goal{
				ID: goalID(i), Goal: goal.title, Verdict: runs.NotMeasured, Evidence: []string{runs.CarriedFile},
				Measurement: "Nothing can be judged, because " + cause + ".",
			})
		}
		return assessment
	}
	assessment := Assess(run.Source, *verification.Source)
	if verification.Source.Pruned {
		withCaughtUp(assessment, run)
	}
	for i := range assessment.Goals {
		goal := &assessment.Goals[i]
		goal.Measurement = carriedFrom(run) + " " + goal.Measurement
		evidence := []string{runs.CarriedFile}
		for _, file := range goal.Evidence {
			evidence = append(evidence, run.Cite(file))
		}
		goal.Evidence = evidence
	}
	if caughtUp(run) > 0 {
		goal := &assessment.Goals[advisoryGoal]
		goal.Measurement += fmt.Sprintf(" This night added %s.", Count(caughtUp(run), "attempt"))
	}
	withOwnLookup(&assessment.Goals[advisoryGoal], run)
	return withSignaturesAsOfNow(assessment, verification)
}

// withOwnLookup holds G7 to a run's own lookup, where the rest of the verdict comes from elsewhere.
func withOwnLookup(goal *runs.Goal, run *runs.Run) {
	if doubt := lookupDoubt(run); doubt != "" {
		goal.Verdict, goal.Measurement, goal.Evidence = runs.NotMeasured, doubt, []string{lookupFile(run)}
	}
}

// G6 asks that signatures verify now, so it is never simply taken over.
func withSignaturesAsOfNow(assessment runs.Assessment, verification runs.Verification) runs.Assessment {
	if goal := &assessment.Goals[attestedGoal]; goal.Verdict == runs.Met && len(verification.Problems) > 0 {
		j := &judge{verification: verification}
		j.noteProblems()
		goal.Verdict, goal.Measurement = j.conclude("")
	}
	return assessment
}

// provenance says why a run's folder lacks some or all test evidence, or nothing if it has it all.
func provenance(run *runs.Run) Line {
	said := stoppedNotice(run)
	if c := run.Carried; c != nil {
		source := Span{Text: "the run of " + moment(c.Started)}
		if run.Source != nil {
			source.File = run.Cite(runs.StoryFile)
		}
		work := "no test was generated or run. The advisories were looked up again"
		if run.Has(runs.SelfcheckFile) {
			work = "no test was generated. The advisories were looked up again, and deferred proofs went on with " + Count(caughtUp(run), "more attempt")
		} else if slices.ContainsFunc(run.Files, func(file string) bool { return path.Base(file) == runs.ProofsFile.Name }) {
			work += ", and some attempts at proofs are from the quiet nights before"
		}
		said = line(Span{Text: "carried", Tone: Neutral}, " The commit, settings and tools had not changed, so ", work, "; all else is from ", source, ". ")
	}
	if p := run.Pruned; p != nil {
		said = line(said, Span{Text: "pruned", Tone: Neutral}, " On ", p.At.UTC().Format(time.DateOnly), ", ", link(Count(len(p.Files), "file"), runs.PrunedFile),
			fmt.Sprintf(" of %d KB went from this folder. Its figures and verdicts are those signed then.", p.Bytes>>10))
	}
	return said
}

// fromSource points the links of blocks about the tested run at that run.
func fromSource(run *runs.Run, blocks ...Block) []Block {
	Document{Sections: []Section{{Blocks: blocks}}}.Relink(run.Cite)
	return blocks
}
