// Package execute is stage 4: sealed runs of the generated tests, and their score by mutation.
package execute

import (
	"context"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Run tries to prove each advisory. Then it runs each package's tests twice, beside the repository's own, and against mutants.
func Run(ctx context.Context, env *stage.Env) error {
	if err := prove(ctx, env); err != nil {
		return err
	}
	return env.EachComponent(ctx, func(p *runs.Package, component adapter.Component) error {
		tests, err := env.Tests(p)
		if err != nil {
			return err
		}
		e := newExecution(env, p, component)
		for _, u := range e.units {
			if u.files, err = stage.Print(u, tests); err != nil {
				return err
			}
		}
		if len(tests) > 0 {
			if err := e.runSuites(ctx); err != nil {
				return err
			}
			if err := e.runOnBase(ctx, e.sharedWithBase(tests)); err != nil {
				return err
			}
			e.judge(tests)
		}
		if err := e.findUnreached(ctx); err != nil {
			return err
		}
		return e.mutate(ctx, component)
	})
}

func newExecution(env *stage.Env, p *runs.Package, component adapter.Component) *execution {
	e := &execution{env: env, pkg: p, passes: map[string]*pass{}, relevance: runs.Relevance{Proposals: []runs.Retirement{}}, results: runs.Results{
		Runs: map[string]runs.RunSummary{}, Tests: []runs.TestResult{}, Counts: runs.Counts{Roles: runs.CVERoles{Direction: "none"}},
	}}
	for _, unit := range component.Units {
		e.units = append(e.units, &testedUnit{Unit: unit})
	}
	return e
}

type execution struct {
	env       *stage.Env
	pkg       *runs.Package
	units     []*testedUnit
	passes    map[string]*pass
	results   runs.Results
	relevance runs.Relevance

	// For a model's tests: where their passes are recorded, and how the merged run went without them.
	folder string
	before map[string]runs.Outcome
}

type testedUnit struct {
	adapter.Unit
	files []adapter.File
	suite adapter.Suite // the generated tests alone; nil if they did not compile
	// ownBroken means that the repository's own tests do not compile, and cannot serve as a baseline.
	ownBroken bool
	own       *bench          // its own tests with the mutants, once the baseline has run
	reached   map[int]*target // by switch
	beside    *testedUnit     // for a model's tests, the same unit with the built-in ones
}
