package analyze

import (
	"cmp"
	"fmt"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

var budgets = map[string]runs.Budget{
	runs.BudgetFull:     {Level: runs.BudgetFull, Cases: 4000, Mutants: 5000},
	runs.BudgetReduced:  {Level: runs.BudgetReduced, Cases: 1000, Mutants: 500},
	runs.BudgetSnapshot: {Level: runs.BudgetSnapshot},
}

// A dependency's mutants only choose among its tests, and no goal rests on their score.
const dependencyMutants = 200

// riskOf weighs reachability most, then advisories, breaking changes, the size of the change and newness.
func riskOf(p *runs.Package, highest string) runs.Risk {
	risk := runs.Risk{Reasons: []string{}}
	add := func(holds bool, points int, reason string) {
		if holds {
			risk.Score += points
			risk.Reasons = append(risk.Reasons, fmt.Sprintf("%s (+%d)", reason, points))
		}
	}
	diff := cmp.Or(cmp.Or(p.Usage, &runs.Usage{}).Diff, &runs.APIDiff{})
	add(p.FirstParty(), 60, "the repository's own code")
	add(!p.FirstParty() && p.Reachable == runs.Reachable, 40, "imported by production code")
	add(p.Reachable == runs.ReachUnknown, 20, "possibly imported by production code")
	add(len(p.Advisories) > 0, min(10*len(p.Advisories), 30), "open advisories")
	add(p.Depth == 1, 10, "a direct dependency")
	add(len(diff.Breaking) > 0, 10, "breaking changes")
	add(diff.Edited > 0, min(1+diff.Edited/10, 8), report.Count(diff.Edited, "edited declaration"))
	add(p.Change == runs.ChangeAdded, 5, "new to the repository")
	switch full := risk.Score >= 60 || p.Depth == 1 && p.OldVersion != ""; {
	case full && highest == runs.BudgetReduced:
		risk.Budget, risk.Reasons = budgets[highest], append(risk.Reasons, "the settings limit the budget")
	case full:
		risk.Budget = budgets[runs.BudgetFull]
	case risk.Score >= 30:
		risk.Budget = budgets[runs.BudgetReduced]
	default:
		risk.Budget = budgets[runs.BudgetSnapshot]
	}
	if !p.FirstParty() {
		risk.Budget.Mutants = min(risk.Budget.Mutants, dependencyMutants)
	}
	return risk
}
