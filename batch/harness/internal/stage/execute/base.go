package execute

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

func (e *execution) runOnBase(ctx context.Context, u *testedUnit) error {
	if e.env.Base == nil {
		return nil
	}
	p, older := &u.Executed.Base, e.work.Base.Counterpart(u)
	if older == nil {
		note(p, u.files, map[bool]runs.Outcome{true: runs.NotAtBase, false: runs.DidNotCompile}[len(e.work.Base.API.Gaps) == 0])
		return nil
	}
	files, err := u.onBase(e.work.Base, older)
	if err != nil || len(files) == 0 {
		return err
	}
	e.env.Progress(u.Name() + ", run " + runs.RunBase)
	return runOn(ctx, older, files, p)
}

// sharedWithBase leaves out the tests of functions that the base lacks or declares otherwise.
func (e *execution) sharedWithBase(u *testedUnit) func(adapter.Component, adapter.Unit) ([]adapter.File, error) {
	return func(base adapter.Component, older adapter.Unit) ([]adapter.File, error) {
		var shared []adapter.Test
		for _, test := range u.Generated.Tests {
			if !slices.Contains(e.pkg.API.Changes.Changed, test.Symbol) && declares(base.API, older, test.Symbol) {
				shared = append(shared, test)
			} else {
				setOutcome(&u.Executed.Base, test.Name, runs.NotAtBase)
			}
		}
		return u.Print(shared)
	}
}

// declares asks the targets too, since properties, private functions and a service's settings are no behaviours.
func declares(api runs.API, u adapter.Unit, symbol string) bool {
	if service, serves := u.(adapter.Service); serves && service.Application().Symbol == symbol {
		return true
	}
	return slices.ContainsFunc(api.Behaviours, func(b runs.Behaviour) bool { return b.Symbol == symbol }) ||
		slices.ContainsFunc(u.Targets(), func(target adapter.Target) bool { return target.Symbol == symbol })
}

func runOn(ctx context.Context, older adapter.Unit, files []adapter.File, p *unit.Pass) error {
	tests, err := older.Build(ctx, files)
	reason, fatal := adapter.Fault(err)
	switch {
	case err == nil:
		defer tests.Close()
		run, err := tests.Run(ctx, adapter.RunOptions{})
		add(p, run)
		return err
	case fatal == nil && len(files) > 1 && !adapter.Serves(older): // a file that does not compile costs no other its result
		for _, file := range files {
			if err := runOn(ctx, older, []adapter.File{file}, p); err != nil {
				return err
			}
		}
	case fatal == nil:
		p.Log += reason + "\n"
		note(p, files, runs.DidNotCompile)
	}
	return fatal
}
