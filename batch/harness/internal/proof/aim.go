package proof

import (
	"cmp"
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/search"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	generatedCall = "generated call"
	aimedCases    = 8000 // for each function
	mostAimed     = 8
)

var failures = map[driver.Ending]string{
	driver.Panicked: adapter.ByCrash, driver.Faulted: adapter.ByCrash, driver.Overflowed: adapter.ByCrash, driver.Died: adapter.ByCrash,
	driver.OutOfStep: "the step limit", driver.Stalled: adapter.ByTime,
}

// aim has the generator look for a call of a named function that does not return on the vulnerable version. It returns how many it tried.
func (a *attempt) aim(ctx context.Context) (tried int, err error) {
	if len(a.suspects) == 0 || len(a.Advisory.Imports) == 0 { // nothing could tie a crash to the advisory
		return 0, nil
	}
	component, err := a.component(ctx, onVulnerable)
	for _, unit := range component.Units {
		targets := slices.DeleteFunc(slices.Clone(unit.Targets()), func(t adapter.Target) bool { return t.Property || !a.names(t.Symbol) })
		if len(targets) == 0 || err != nil {
			continue
		}
		var n int
		n, err = a.aimAt(ctx, unit, targets[:min(len(targets), mostAimed)])
		tried += n
	}
	_, fatal := adapter.Fault(err) // code that the generator cannot build leaves the attempt as it was
	return tried, fatal
}

func (a *attempt) names(symbol string) bool {
	return slices.ContainsFunc(a.Advisory.Imports, func(named runs.AdvisoryImport) bool {
		return slices.ContainsFunc(named.Symbols, func(name string) bool { return a.Library.Means(symbol, named.Path, name) })
	})
}

func (a *attempt) component(ctx context.Context, which string) (adapter.Component, error) {
	build, err := a.build(ctx, which, nil)
	if err != nil {
		return adapter.Component{}, err
	}
	var paths []string
	for _, named := range a.Advisory.Imports {
		paths = append(paths, named.Path)
	}
	if len(paths) == 0 {
		paths = []string{a.suspects[0].Package}
	}
	return build.Component(ctx, paths)
}

func (a *attempt) aimAt(ctx context.Context, unit adapter.Unit, targets []adapter.Target) (tried int, err error) {
	a.Progress("generated calls of " + report.Count(len(targets), "function"))
	caller, err := unit.Caller(ctx)
	if err != nil {
		return 0, err
	}
	defer adapter.CloseCaller(caller)
	var functions []search.Function
	for _, target := range targets {
		functions = append(functions, target.Function)
	}
	results, err := search.Run(ctx, caller, functions, search.Options{Seed: a.Seed, Package: a.Advisory.Package, Cases: aimedCases})
	for i, result := range results {
		tried += result.Tried
		inputs := result.Lost
		for _, crash := range result.Crashes {
			if crash.Kind != runs.CrashPanic || !targets[i].MayCrash(crash.Args) {
				inputs = append(inputs, crash.Args)
			}
		}
		for _, args := range inputs {
			if err == nil && !slices.ContainsFunc(a.record.Tests, runs.ProofTest.Cited) {
				err = a.tryCall(ctx, unit, result.Symbol, args)
			}
		}
	}
	return tried, err
}

func (a *attempt) tryCall(ctx context.Context, unit adapter.Unit, symbol string, args []value.Value) (err error) {
	test := runs.ProofTest{Name: symbol, Kind: generatedCall, Reproducer: unit.Call(symbol, args)}
	judgeErr := a.judge(ctx, &test, func(which string, _ bool) runs.Outcome {
		// A call fails only under the highest step limit, and passes only under the lowest.
		mode, ending := driver.Patient, driver.Ending("")
		if which == onFixed || which == onUpgraded {
			mode = driver.Measure
		}
		if err == nil {
			ending, err = a.call(ctx, which, mode, unit, symbol, args)
		}
		switch {
		case ending == driver.Returned:
			return runs.Pass
		case failures[ending] == "":
			return runs.NotRun
		case which == onVulnerable:
			test.Failure = failures[ending]
		}
		return runs.Fail
	})
	if err = cmp.Or(err, judgeErr); err == nil && flips(test.Outcomes) {
		a.record.Tests = append(a.record.Tests, test)
	}
	return err
}

// call has no ending if the build lacks the function, or would take the arguments for another call.
func (a *attempt) call(ctx context.Context, which string, mode driver.Mode, like adapter.Unit, symbol string, args []value.Value) (driver.Ending, error) {
	component, err := a.component(ctx, which)
	unit := component.Counterpart(like)
	here, comparesHere := unit.(adapter.Comparer)
	there, comparesThere := like.(adapter.Comparer)
	if err != nil || !comparesHere || !comparesThere {
		return "", err
	}
	for _, target := range unit.Targets() {
		if target.Symbol == symbol && target.Admits(args) && here.Identify(symbol, args) == there.Identify(symbol, args) {
			caller, err := unit.Caller(ctx)
			if err != nil {
				return "", err
			}
			defer adapter.CloseCaller(caller)
			return search.CallOnce(ctx, caller, symbol, mode, args)
		}
	}
	return "", nil
}
