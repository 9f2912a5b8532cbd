package fleet

import (
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/runs"
)

// PruningRecord is what must outlive a run's bulky files. The caller adds those files.
func PruningRecord(run *runs.Run, verification runs.Verification) runs.Pruned {
	s := figures.Summarize(run)
	return runs.Pruned{
		Rules: goals.RulesEdition, Goals: goals.Assess(run, verification).Goals,
		Figures: runs.Figures{
			Killed: s.Strength.Killed, Valid: s.Strength.Valid, Sites: s.Strength.Sites, SitesTotal: s.Strength.SitesTotal,
			Offered: s.Offered, Defects: s.Defects, Gaps: s.Gaps, Makers: makersOf(run),
		},
		Facts: &runs.PrunedFacts{
			Compared: s.Strength.Compared, BaselineKilled: s.Strength.BaselineKilled, MergedKilled: s.Strength.MergedKilled,
			Gain: s.Strength.Gain, Unscored: s.Strength.Unscored, Untested: untestedParts(run),
			CaughtUp:  map[string][]runs.Goal{},
			Strengths: figures.StrengthsOf(run),
		},
	}
}
