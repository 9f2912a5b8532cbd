package execute

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/runs"
)

// coverage counts the statements of all units, whether or not they got a test.
func (e *execution) coverage() runs.CoverageSummary {
	var generated []mutation.Coverage
	for _, u := range e.tested() {
		generated = append(generated, u.Executed.Head.Covered)
	}
	sites, own := e.work.Sites, e.work.Own
	count := func(coverages ...mutation.Coverage) (covered, all int) {
		for block, ran := range sites.Ran(coverages...) {
			if all += block.Statements; ran {
				covered += block.Statements
			}
		}
		return covered, all
	}
	var summary runs.CoverageSummary
	if summary.Covered, summary.Statements = count(generated...); e.pkg.FirstParty() && len(own.Unmeasured) == 0 {
		baseline, _ := count(own.Covered...)
		merged, _ := count(slices.Concat(generated, own.Covered)...)
		summary.Baseline, summary.Merged = &baseline, &merged
	}
	return summary
}

// changedAndUnreached returns the changed lines that the repository's own tests are known not to run.
func (e *execution) changedAndUnreached() map[string][]int {
	blocks := e.work.Sites.Ran(e.work.Own.Covered...)
	for _, name := range e.work.Own.Unmeasured {
		for _, block := range e.work.Sites.Blocks[name] {
			delete(blocks, block)
		}
	}
	return unreached(e.env.Base.Changed, blocks)
}

// unreached leaves out a line that two blocks share if either ran, as the line of an if is.
func unreached(changed map[string][]int, blocks map[adapter.Block]bool) map[string][]int {
	type place struct {
		file string
		line int
	}
	ran := map[place]bool{}
	for block, covered := range blocks {
		for _, line := range changed[block.File] {
			if at := (place{block.File, line}); block.First <= line && line <= block.Last {
				ran[at] = ran[at] || covered
			}
		}
	}
	found := map[string][]int{}
	for file, lines := range changed {
		for _, line := range lines {
			if covered, isCode := ran[place{file, line}]; isCode && !covered {
				found[file] = append(found[file], line)
			}
		}
	}
	return found
}
