package execute

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// findUnreached notes the changed lines that the repository's own suite does not run.
func (e *execution) findUnreached(ctx context.Context) error {
	if e.env.Base == nil || !e.pkg.FirstParty() {
		return nil
	}
	changed, blocks := e.env.Base.Changed, map[adapter.Block]bool{}
	for _, u := range e.units {
		if u.ownRun != nil {
			maps.Copy(blocks, u.ownRun.Blocks)
		}
		// A unit with no test at all has not been run, and its changed lines are unreached too.
		mutants, _ := u.Mutants() // the score states a unit without them as a gap
		if u.ownRun != nil || u.late || u.HasOwnTests() || !slices.ContainsFunc(mutants.Switchable, func(m adapter.Mutant) bool { return len(changed[m.File]) > 0 }) {
			continue
		}
		var run adapter.SuiteRun
		_, err := e.env.InTime(ctx, e.clock.BeforeOthers(), e.pkg, "running the repository's own tests of "+u.Name(), func(ctx context.Context) error {
			suite, err := u.Build(ctx, adapter.Selection{Own: true})
			if err == nil {
				run, err = suite.Run(ctx, false)
			}
			return err
		})
		if _, fatal := adapter.Fault(err); fatal != nil {
			return fatal
		}
		maps.Copy(blocks, run.Blocks)
	}
	e.results.Unreached = unreached(changed, blocks)
	_, err := e.env.WriteSandboxRecord(path.Dir(e.pkg.Path(runs.ResultsFile)))
	return err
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
