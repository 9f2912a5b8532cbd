package measure

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A test's output is all that tells why it failed, so these go by its words. They are the system's, in any language.
var sandboxLacks = []struct {
	words *regexp.Regexp
	what  adapter.Lack
}{
	{regexp.MustCompile(`(?i)connection refused|network is unreachable|no route to host|no such host|name resolution|` +
		`name or service not known|could not translate host|connect call failed|(could not|can't|cannot) connect to|` +
		`is the server running|dial (tcp|udp|unix) `), adapter.LacksServer},
	{regexp.MustCompile(`(database|role) \\?"[^"]+" does not exist`), adapter.LacksServer},
	{regexp.MustCompile(`relation \\?"[^"]+" does not exist`), adapter.LacksTables},
	{regexp.MustCompile(`(?i)read-only file system|readonly database|unable to open database file`), adapter.LacksFolder},
	{regexp.MustCompile(`executable file not found|: (command )?not found\n`), adapter.LacksProgram},
	{regexp.MustCompile(`(?i)environment variable`), adapter.LacksSetting},
}

func lackedBy(suite adapter.OwnSuite, output string) adapter.Lack {
	for _, lack := range sandboxLacks {
		if lack.words.MatchString(output) {
			return lack.what
		}
	}
	if reader, reads := suite.(adapter.FailureReader); reads {
		return reader.Lacked(output)
	}
	return ""
}

// judgeFailures tells the repository's tests that are broken from those that cannot show here whether they pass.
func (m *measurement) judgeFailures(ctx context.Context) error {
	var atBase []unit.Pass
	for _, t := range m.turns {
		if t.result == nil {
			continue
		}
		var before mutation.WholeRun
		var alike bool
		if len(t.result.First.Failures) > 0 && m.env.Base != nil {
			subject := "running " + ownTestsOf(t) + " at the base"
			inTime, err := m.env.InTime(ctx, m.env.Clock.Share(share), m.pkg, subject, func(ctx context.Context) (err error) {
				before, alike, err = m.runAtBase(ctx, t)
				return err
			})
			if err != nil {
				return err
			} else if !inTime {
				before = mutation.WholeRun{}
			}
			atBase = append(atBase, unit.Pass{
				Outcomes: before.Outcomes, Log: stage.Log(before.Output, true), Sandbox: m.env.Sandbox.Take(),
			})
		}
		m.stateUnjudged(t, m.noteFailing(t, before, alike))
	}
	return m.writePass(path.Join(runs.RunBaseline, runs.RunBase), atBase)
}

// runAtBase runs nothing where the suite is alike at both commits.
func (m *measurement) runAtBase(ctx context.Context, t *turn) (_ mutation.WholeRun, alike bool, _ error) {
	component, err := m.env.BaseOf(ctx, m.pkg)
	older := component.Suite(t.Name())
	if err != nil || older == nil || t.result.Holds(m.env.Base.Tree, older.Inputs()) {
		return mutation.WholeRun{}, older != nil, err // what fails at the head is not known to have passed
	}
	m.env.Progress(t.Name() + ", its own tests at the base")
	// A test that hung at the head is not waited for again.
	run, _, err := mutation.RunPlain(ctx, older, nil, t.result.First.Hung)
	return run, false, err
}

// noteFailing returns the failures that say nothing of the code, by their cause.
func (m *measurement) noteFailing(t *turn, before mutation.WholeRun, alike bool) map[string][]string {
	first, unjudged := t.result.First, map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(first.Failures)) {
		_, repeats := t.result.Again.Failures[name]
		_, isTest := first.Outcomes[name]
		passed, lacked := passedBefore(first, before, name), lackedBy(t.OwnSuite, first.Failures[name])
		var why string
		if m.env.Environment.Unready(t.result.Key.Reads) {
			lacked = adapter.LacksSetup
		} else if lacked == adapter.LacksTables && m.env.Environment.Filled() { // the commit may lack a migration
			lacked = ""
		}
		switch {
		case !repeats:
			why = "failed once, and not when run again"
		case !passed && lacked == adapter.LacksSetup:
			why = "failed, which may be for want of " + string(lacked)
		case !passed && lacked != "":
			why = "failed for want of " + string(lacked) + ", which the sandbox lacks" + lacked.Remedy()
		case !isTest && name != t.Name():
			why = "could not be loaded"
		}
		if why != "" {
			unjudged[why] = append(unjudged[why], name)
		}
		// What was never seen to load may only need the way in which its own CI starts it.
		if repeats && (passed || lacked == "" && (isTest || first.Unbuilt != "" || first.FailsWhole)) {
			log := path.Join(path.Dir(m.pkg.Path(runs.ResultsFile)), runs.RunBaseline, runs.LogName)
			failing := runs.FailingTest{Name: name, PassedAtBase: passed, Unloaded: !isTest && !first.FailsWhole, Log: log}
			_, failedBefore := before.Failures[name]
			failing.FailedAtBase = alike || failedBefore
			m.work.Own.Failing = append(m.work.Own.Failing, failing)
		}
	}
	return unjudged
}

// passedBefore reports whether what fails at the head passed at the base. A file or a suite did if one of its tests did.
func passedBefore(head, base mutation.WholeRun, name string) bool {
	if _, isTest := head.Outcomes[name]; isTest {
		return base.Outcomes[name] == runs.Pass
	}
	if _, failed := base.Failures[name]; failed || !base.Ended {
		return false
	}
	for test, outcome := range base.Outcomes {
		if _, ran := head.Outcomes[test]; outcome == runs.Pass && (!ran || head.FailsWhole) {
			return true
		}
	}
	return false
}

// stateUnjudged keeps tests that could not show whether they pass from being taken for passing ones.
func (m *measurement) stateUnjudged(t *turn, unjudged map[string][]string) {
	subject, run := ownTestsOf(t), t.result.First
	state := func(subject, reason string) {
		m.work.Own.Gaps = append(m.work.Own.Gaps, runs.Gap{Subject: subject, Reason: reason})
	}
	for _, test := range run.Hung {
		state("the test "+test, fmt.Sprintf("it hangs, so it was stopped after %s and counts as failed", mutation.Patience))
	}
	for _, why := range slices.Sorted(maps.Keys(unjudged)) {
		names := unjudged[why]
		if names[0] == t.Name() {
			state(subject, "they "+why)
			return
		}
		state(fmt.Sprint(len(names), " of ", subject), names[0]+othersThanFirst(names)+" "+why)
	}
	switch {
	case run.Unbuilt != "":
		state(subject, run.Unbuilt)
	case run.GivenUp != "":
		state(subject, run.GivenUp)
	case !run.Ended:
		state(subject, "they did not run to their end, so some were not tried")
	case t.result.Fault != "":
		state(subject, "they could not be run against the mutants: "+t.result.Fault)
	}
}

func othersThanFirst(names []string) string {
	if len(names) == 1 {
		return ""
	}
	return " and " + report.Count(len(names)-1, "other")
}
