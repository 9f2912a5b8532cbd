package goals

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/runs"
)

// assessPruned gives the verdicts that were signed before the records were removed.
// Where a rule has changed since, it judges by what is left.
func assessPruned(run *runs.Run, verification runs.Verification) runs.Assessment {
	var assessment runs.Assessment
	for _, goal := range run.Pruned.Goals {
		assessment.Goals = append(assessment.Goals, judgedBeforePruning(goal))
	}
	if run.Pruned.Rules < RulesEdition {
		if goal, j := &assessment.Goals[Strength], (&judge{run: run}); goal.Verdict != runs.NotMeasured {
			goal.Verdict, goal.Measurement = j.conclude(strongByFigures(j, figures.Summarize(run).Strength))
			goal.Measurement = "Judged on the figures that were signed before pruning. " + goal.Measurement
		}
		withOwnLookup(&assessment.Goals[advisoryGoal], run)
	}
	return withSignaturesAsOfNow(assessment, verification)
}

func judgedBeforePruning(goal runs.Goal) runs.Goal {
	goal.Measurement, goal.Evidence = "Judged before pruning. "+goal.Measurement, []string{runs.PrunedFile}
	return goal
}

// withCaughtUp puts, among the goals of a pruned run, those that a quiet night's attempts had changed.
func withCaughtUp(assessment runs.Assessment, night *runs.Run) {
	for _, goal := range cmp.Or(night.Source.Pruned.Facts, &runs.PrunedFacts{}).CaughtUp[night.Record.RunID] {
		if i := slices.Index(GoalIDs(), goal.ID); i >= 0 {
			assessment.Goals[i] = judgedBeforePruning(goal)
		}
	}
}
