package goals

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// The places of G6, G7 and G11, which a later night, a pruning or a change of rule can still affect.
const (
	attestedGoal = 5
	advisoryGoal = 6
	Strength     = 10
)

// assessCarried judges a quiet night on the run that it carries, and says so in every measurement.
func assessCarried(run *runs.Run, verification runs.Verification) runs.Assessment {
	if verification.Source == nil {
		var assessment runs.Assessment
		cause := cmp.Or(figures.LostSource(run),
			"the run in the folder "+run.Carried.Folder+" is not the one that this night carries")
		for i, goal := range All {
			assessment.Goals = append(assessment.Goals, runs.Goal{
				ID: ID(i), Goal: goal.Title, Verdict: runs.NotMeasured, Evidence: []string{runs.CarriedFile},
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
		goal.Measurement = figures.CarriedFrom(run) + " " + goal.Measurement
		evidence := []string{runs.CarriedFile}
		for _, file := range goal.Evidence {
			evidence = append(evidence, run.Cite(file))
		}
		goal.Evidence = evidence
	}
	if figures.CaughtUp(run) > 0 {
		goal := &assessment.Goals[advisoryGoal]
		goal.Measurement += fmt.Sprintf(" This night added %s.", words.Count(figures.CaughtUp(run), "attempt"))
	}
	if n := newAdvisories(run); n > 0 && assessment.Goals[advisoryGoal].Verdict != runs.NotMet {
		goal := &assessment.Goals[advisoryGoal]
		goal.Verdict, goal.Evidence = runs.NotMeasured, []string{figures.LookupFile(run)}
		goal.Measurement = "Only the lookup was done, which found " + words.Count(n, "new advisory") + ". The next full batch goes on from there."
	}
	withOwnLookup(&assessment.Goals[advisoryGoal], run)
	return withSignaturesAsOfNow(assessment, verification)
}

// newAdvisories counts those that a night found, and the run that it carries did not.
func newAdvisories(run *runs.Run) int {
	if !run.Carried.Unfetched || run.Lookup == nil || run.Source.Lookup == nil {
		return 0
	}
	return figures.CountIf(run.Lookup.Advisories, func(a runs.Advisory) bool {
		return !slices.ContainsFunc(run.Source.Lookup.Advisories, func(old runs.Advisory) bool { return old.ID == a.ID })
	})
}

// withOwnLookup holds G7 to a run's own lookup, where the rest of the verdict comes from elsewhere.
func withOwnLookup(goal *runs.Goal, run *runs.Run) {
	if doubt := lookupDoubt(run); doubt != "" {
		goal.Verdict, goal.Measurement, goal.Evidence = runs.NotMeasured, doubt, []string{figures.LookupFile(run)}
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
