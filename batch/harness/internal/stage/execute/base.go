package execute

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A baseSelection gives the files that run on the base, and notes the outcomes of the tests that do not.
type baseSelection func(*testedUnit, adapter.Component, *pass) ([]adapter.File, error)

func (e *execution) runOnBase(ctx context.Context, u *testedUnit, selected baseSelection) error {
	base, err := e.env.BaseOf(ctx, e.pkg)
	if err != nil {
		return err
	}
	p, older := e.passes[runs.RunBase], base.Counterpart(u)
	if older == nil {
		p.note(u.files, map[bool]runs.Outcome{true: runs.NotAtBase, false: runs.DidNotCompile}[len(base.API.Gaps) == 0])
		return nil
	}
	files, err := selected(u, base, p)
	if err != nil || len(files) == 0 {
		return err
	}
	e.env.Progress(u.Name() + ", run " + runs.RunBase)
	return p.runOn(ctx, older, files)
}

// sharedWithBase leaves out the tests of functions that the base lacks or declares otherwise.
func (e *execution) sharedWithBase(tests []adapter.Test) baseSelection {
	return func(u *testedUnit, base adapter.Component, p *pass) ([]adapter.File, error) {
		var shared []adapter.Test
		for _, test := range tests {
			switch {
			case test.Unit != u.Name():
			case !slices.Contains(e.pkg.API.Changes.Changed, test.Symbol) && declares(base.API, base.Counterpart(u), test.Symbol):
				shared = append(shared, test)
			default:
				p.outcomes[test.Name] = runs.NotAtBase
			}
		}
		return u.Print(shared)
	}
}

// declares asks the targets too, since a property is no behaviour.
func declares(api runs.API, unit adapter.Unit, symbol string) bool {
	return slices.ContainsFunc(api.Behaviours, func(b runs.Behaviour) bool { return b.Symbol == symbol }) ||
		slices.ContainsFunc(unit.Targets(), func(target adapter.Target) bool { return target.Symbol == symbol })
}

func (p *pass) runOn(ctx context.Context, unit adapter.Unit, files []adapter.File) error {
	suite, err := unit.Build(ctx, adapter.Selection{Generated: files})
	reason, fatal := adapter.Fault(err)
	switch {
	case err == nil:
		run, err := suite.Run(ctx, false)
		maps.Copy(p.outcomes, run.Outcomes)
		maps.Copy(p.blocks, run.Blocks)
		p.log = append(p.log, run.Output...)
		return err
	case fatal == nil && len(files) > 1: // a file that does not compile costs no other its result
		for _, file := range files {
			if err := p.runOn(ctx, unit, []adapter.File{file}); err != nil {
				return err
			}
		}
	case fatal == nil:
		p.log = append(p.log, reason+"\n"...)
		p.note(files, runs.DidNotCompile)
	}
	return fatal
}
