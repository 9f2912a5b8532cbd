package execute

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// The further runs of the repository's own suite, at the head and at the base.
const (
	runOwn       = runs.RunBaseline + "/own"
	runOwnAtBase = runs.RunBaseline + "/" + runs.RunBase
)

// An ownRun is one run of a unit's own tests.
type ownRun struct {
	adapter.SuiteRun
	unbuilt string // the compiler's words
}

// failures gives what each failing test said. Tests that do not get as far as failing by name fail as the unit.
func (r ownRun) failures(unit string) map[string]string {
	switch {
	case r.unbuilt != "":
		return map[string]string{unit: r.unbuilt}
	case !r.Ended && len(r.Failures) == 0 && !r.Stalled && !r.TimedOut:
		return map[string]string{unit: string(r.Output)}
	}
	return r.Failures
}

// passedBefore reports whether what fails in r passed in base. A file or a unit did, if one of its tests did.
func (r ownRun) passedBefore(base ownRun, name, unit string) bool {
	if _, isTest := r.Outcomes[name]; isTest {
		return base.Outcomes[name] == runs.Pass
	}
	if _, failed := base.failures(unit)[name]; failed || !base.Ended {
		return false
	}
	for test, outcome := range base.Outcomes {
		if _, ran := r.Outcomes[test]; outcome == runs.Pass && !ran {
			return true
		}
	}
	return false
}

// A test's output is all that tells why it failed, so these go by its words.
var sandboxLacks = []struct {
	words *regexp.Regexp
	what  string
}{
	{regexp.MustCompile(`(?i)connection refused|network is unreachable|no route to host|no such host|name resolution|name or service not known|could not translate host|` +
		`connect call failed|(could not|can't|cannot) connect to|is the server running|dial (tcp|udp|unix) `), "a network or a server"},
	{regexp.MustCompile(`(?i)read-only file system|readonly database|unable to open database file`), "a folder to write to"},
	{regexp.MustCompile(`executable file not found|: (command )?not found\n|requires cgo|GOPROXY=off|No module named|fixture '\w+' not found|not natively supported`), "a program or a library"},
	{regexp.MustCompile(`(?i)environment variable|<frozen os>|ImproperlyConfigured|AppRegistryNotReady`), "a setting"},
}

func lackedBy(output string) string {
	for _, lack := range sandboxLacks {
		if lack.words.MatchString(output) {
			return lack.what
		}
	}
	return ""
}

// judgeOwnSuites finds the repository's own tests that fail, also in units that got no generated test.
func (e *execution) judgeOwnSuites(ctx context.Context) error {
	if !e.pkg.FirstParty() {
		return nil
	}
	head, base := newPass(), newPass()
	for _, u := range e.unitsWith(func(u *testedUnit) bool { return !u.late && u.HasOwnTests() }) {
		if u.ownRun != nil && u.ownRun.Ended && len(u.ownRun.failures(u.Name())) == 0 {
			continue
		}
		_, err := e.env.InTime(ctx, e.clock.BeforeOthers(), e.pkg, "running the repository's own tests of "+u.Name(), func(ctx context.Context) error {
			return e.judgeOwnSuite(ctx, u, head, base)
		})
		if err != nil {
			return err
		}
	}
	if err := e.writePass(runOwn, head); err != nil {
		return err
	}
	return e.writePass(runOwnAtBase, base)
}

func (e *execution) judgeOwnSuite(ctx context.Context, u *testedUnit, head, base *pass) error {
	e.env.Progress(u.Name() + ", its own tests")
	if u.ownRun == nil {
		first, err := e.runOwn(ctx, u, head)
		if err != nil {
			return err
		}
		u.ownRun = &first
	}
	first, failures := *u.ownRun, u.ownRun.failures(u.Name())
	if len(failures) == 0 || first.Stalled {
		e.stateUnjudged(u, nil)
		return nil
	}
	again, err := e.runOwn(ctx, u, head)
	if err != nil {
		return err
	}
	before, err := e.runOwnAtBase(ctx, u, base)
	if err != nil {
		return err
	}
	unjudged, failedAgain := map[string][]string{}, again.failures(u.Name())
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		_, repeats := failedAgain[name]
		_, isTest := first.Outcomes[name]
		passed, lacked := first.passedBefore(before, name, u.Name()), lackedBy(failures[name])
		var why string
		switch {
		case !repeats:
			why = "failed once, and not when run again"
		case !passed && lacked != "":
			why = "failed for want of " + lacked + ", which the sandbox lacks"
		case !isTest && name != u.Name():
			why = "could not be loaded"
		}
		if why != "" {
			unjudged[why] = append(unjudged[why], name)
		}
		// What was never seen to load may only need the way in which its own CI starts it.
		if repeats && (passed || lacked == "" && (isTest || first.unbuilt != "")) {
			e.results.Failing = append(e.results.Failing, runs.FailingTest{
				Name: name, PassedAtBase: passed, Unloaded: !isTest, Log: path.Join(path.Dir(e.pkg.Path(runs.ResultsFile)), runOwn, runs.LogName),
			})
		}
	}
	e.stateUnjudged(u, unjudged)
	return nil
}

// stateUnjudged keeps tests that could not show whether they pass from being taken for passing ones.
func (e *execution) stateUnjudged(u *testedUnit, unjudged map[string][]string) {
	subject, run := ownTestsOf(u), u.ownRun
	state := func(subject, reason string) {
		if gap := (runs.Gap{Subject: subject, Reason: reason}); !slices.Contains(e.results.Gaps, gap) {
			e.results.Gaps = append(e.results.Gaps, gap)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(unjudged)) {
		names := unjudged[why]
		if names[0] == u.Name() {
			state(subject, "they "+why)
			return
		}
		state(fmt.Sprint(len(names), " of ", subject), names[0]+othersThanFirst(names)+" "+why)
	}
	if run.unbuilt != "" {
		state(subject, run.unbuilt)
	} else if !run.Ended && !run.Stalled { // a hang is stated where it is stopped
		state(subject, "they did not run to their end, so some were not tried")
	}
}

func othersThanFirst(names []string) string {
	if len(names) == 1 {
		return ""
	}
	return " and " + report.Count(len(names)-1, "other")
}

func ownTestsOf(u *testedUnit) string { return "the repository's own tests of " + u.Name() }

func (e *execution) runOwnAtBase(ctx context.Context, u *testedUnit, p *pass) (ownRun, error) {
	if e.env.Base == nil {
		return ownRun{}, nil
	}
	component, err := e.env.BaseOf(ctx, e.pkg)
	older := component.Counterpart(u)
	if err != nil || older == nil {
		return ownRun{}, err
	}
	// A test that hung at the head is not waited for again.
	return e.runOwn(ctx, &guarded{Unit: older, hung: slices.Clone(u.Unit.(*guarded).hung)}, p)
}

func (e *execution) runOwn(ctx context.Context, unit adapter.Unit, p *pass) (run ownRun, err error) {
	defer e.env.Sandbox.MoveTo(&p.sandboxes)
	suite, err := unit.Build(ctx, adapter.Selection{Own: true})
	if err == nil {
		run.SuiteRun, err = suite.Run(ctx, false)
	}
	run.unbuilt, err = adapter.Fault(err)
	maps.Copy(p.outcomes, run.Outcomes)
	maps.Copy(p.blocks, run.Blocks)
	p.log = append(append(p.log, run.Output...), run.unbuilt...)
	return run, err
}
