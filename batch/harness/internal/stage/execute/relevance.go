package execute

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/runs"
)

// relevance joins the suites' proposals with those about generated tests, whose every kill one other has too.
func (e *execution) relevance(m *runs.Mutation) runs.Relevance {
	all := runs.Relevance{Proposals: []runs.Retirement{}}
	for _, name := range slices.Sorted(maps.Keys(e.work.Now.Suites)) {
		own := e.work.Now.Suites[name].Relevance
		all.Examined.Application += own.Examined.Application
		all.Proposals = append(all.Proposals, own.Proposals...)
	}
	if m.Sampled < m.Sites {
		return all
	}
	kills := func(test runs.TestResult) []string { return m.PerTest[test.Name].Killed }
	tests := slices.DeleteFunc(slices.Clone(e.results.Tests), func(test runs.TestResult) bool { return len(kills(test)) == 0 })
	all.Examined.Generated = len(tests)
	slices.SortStableFunc(tests, func(a, b runs.TestResult) int { return len(kills(a)) - len(kills(b)) })
	for i, test := range tests {
		killed := kills(test)
		wider := slices.IndexFunc(tests[i+1:], func(other runs.TestResult) bool { return mutation.Within(killed, kills(other)) })
		// A property says what no table of results does.
		if wider >= 0 && len(killed) >= mutation.LeastEvidence && test.Category != runs.CategoryProperty {
			all.Proposals = append(all.Proposals, mutation.Retirement(test.Name, runs.ClassRedundant, fmt.Sprintf(
				"is generated and kills %d mutants, all of which the generated %s kills too.", len(killed), tests[i+1+wider].Name)))
		}
	}
	return all
}
