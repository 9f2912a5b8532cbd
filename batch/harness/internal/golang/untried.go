package golang

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// testedElsewhere names the packages of m that another module's tests link from the repository,
// through a workspace or a replacement.
func (p *project) testedElsewhere(m *module, units []adapter.Unit) (names []string) {
	linked := map[string]bool{}
	for _, other := range p.modules {
		if other == m || other.tested == nil {
			continue
		}
		g, local := other.dependencies(other.tested), map[string]bool{}
		for _, listed := range other.tested {
			_, local[listed.ImportPath] = g.Dir(listed)
		}
		for _, listed := range other.tested {
			if hasTests(listed) {
				for _, importPath := range g.Linked(listed.ImportPath) {
					linked[importPath] = linked[importPath] || local[importPath]
				}
			}
		}
	}
	for _, u := range units {
		if linked[u.Name()] {
			names = append(names, u.Name())
		}
	}
	return names
}

// leftOut returns the files of tests that are in no suite, for their build constraints.
func (m *module) leftOut(suites []adapter.OwnSuite) []string {
	built := map[string]bool{}
	for _, s := range suites {
		for _, file := range s.(*suite).files() {
			built[file.path] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(m.testFiles), func(file string) bool { return built[file] })
}
