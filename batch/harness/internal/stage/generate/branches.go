package generate

import (
	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
)

// branchesOf puts a unit's conditions into words, for the names of cases.
func branchesOf(mutants adapter.Mutants) (branches map[int]search.Branch, boundaries map[int]string) {
	branches, boundaries = map[int]search.Branch{}, map[int]string{}
	byFile := map[string][]adapter.Mutant{}
	for _, m := range mutants.Switchable {
		byFile[m.File] = append(byFile[m.File], m)
	}
	for _, b := range mutants.Branches {
		branch := search.Branch{When: naming.Condition(b.Condition, b.Holds)}
		for _, m := range byFile[b.File] {
			if m.Line == b.Line && m.Line < b.First && m.Operator == "move-boundary" {
				boundaries[m.Switch] = naming.Boundary(b.Condition)
			}
			if m.Line == b.Line || b.First <= m.Line && m.Line <= b.Last {
				branch.Mutants = append(branch.Mutants, m.Switch)
			}
		}
		if branch.When != "" {
			branches[b.Switch] = branch
		}
	}
	return branches, boundaries
}
