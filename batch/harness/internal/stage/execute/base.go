package execute

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// runOnBase runs the generated tests on the base, but for those of functions that it lacks or declares otherwise.
func (e *execution) runOnBase(ctx context.Context, tests []adapter.Test) error {
	base, err := e.env.BaseOf(ctx, e.pkg)
	if err != nil || e.env.Base == nil {
		return err
	}
	p := &pass{outcomes: map[string]runs.Outcome{}, blocks: map[adapter.Block]bool{}}
	e.passes[runs.RunBase] = p
	for _, u := range e.units {
		older := base.Counterpart(u)
		var shared []adapter.Test
		for _, test := range tests {
			switch {
			case test.Unit != u.Name():
			case older != nil && !slices.Contains(e.pkg.API.Changes.Changed, test.Symbol) && declares(base.API, older, test.Symbol):
				shared = append(shared, test)
			case len(base.API.Gaps) == 0 || older != nil:
				p.outcomes[test.Name] = runs.NotAtBase
			default:
				p.outcomes[test.Name] = runs.DidNotCompile
			}
		}
		files, err := u.Print(shared)
		if err == nil && len(files) > 0 {
			e.env.Progress(u.Name() + ", run " + runs.RunBase)
			err = p.runOn(ctx, older, files)
		}
		if err != nil {
			return err
		}
	}
	return e.writePass(runs.RunBase, p)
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
		for _, test := range files[0].Tests {
			p.outcomes[test] = runs.DidNotCompile
		}
	}
	return fatal
}
