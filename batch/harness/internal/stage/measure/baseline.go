package measure

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// noteBaseline says which tests faced the mutants, and in what ways the suites did not do so whole.
func (m *measurement) noteBaseline(leftOut []string) {
	b, took := &m.work.Own.Baseline, time.Since(m.started)
	b.Status, b.Exercised = runs.Ran, map[string][]string{}
	var notes []string
	var relevance time.Duration // the longest, since that of several suites may overlap
	for _, t := range m.turns {
		relevance = max(relevance, t.relevance)
		if note := qualification(t.Name(), t.result); note != "" {
			notes = append(notes, "in "+t.Name()+" "+note)
		}
		if m.noteReach(t); t.result == nil {
			continue
		}
		b.Tests, b.SetAside = b.Tests+t.result.Tests, append(b.SetAside, t.result.Aside()...)
		for test, functions := range t.result.Killers {
			b.Exercised[test] = stage.BehavioursAmong(m.pkg, functions)
		}
	}
	for _, file := range leftOut {
		b.SetAside = append(b.SetAside, runs.SetAsideTest{Name: file, Why: runs.AsideSkipped})
	}
	if b.Tests == 0 && len(notes) > 0 {
		b.Status = runs.DidNotRun
	}
	b.Reason, b.Seconds = strings.Join(notes, "; "), stage.Seconds(took-relevance)
}

func (m *measurement) noteReach(t *turn) {
	own, r := &m.work.Own, t.result
	if r == nil || !r.First.Ended || r.Fault != "" {
		own.Unmeasured = append(own.Unmeasured, t.reaches...)
	}
	if r == nil {
		return
	}
	if own.Covered = append(own.Covered, r.Covered); r.First.Ended {
		for _, name := range t.Hosts() {
			m.work.HostOf[name] = t.Name()
		}
	}
}

func qualification(name string, r *unit.Suite) string {
	switch {
	case r == nil:
		return "it did not finish in time"
	case r.First.Unbuilt != "":
		return "it does not compile"
	case len(r.First.Outcomes) == 0 && r.First.Failures[name] != "":
		cause, _, _ := strings.Cut(strings.TrimSpace(r.First.Failures[name]), "\n")
		return fmt.Sprintf("it could not start: %.400s", cause)
	case r.Fault != "":
		return "it could not be run against the mutants: " + r.Fault
	}
	aside := slices.DeleteFunc(r.Aside(), func(test runs.SetAsideTest) bool { return test.Why == runs.AsideSkipped })
	if len(aside) > 0 {
		count := report.Count(len(aside), "test")
		return fmt.Sprintf("it counts without %s that did not pass in the sandbox, such as %s", count, aside[0].Name)
	} else if !r.First.Ended {
		return "it did not run to its end"
	}
	return ""
}

func (m *measurement) writeRuns() error {
	var passes []unit.Pass
	for _, t := range m.turns {
		if r := t.result; r != nil {
			passes = append(passes, unit.Pass{Outcomes: r.First.Outcomes, Covered: r.Covered, Log: r.Log, Sandbox: r.Sandbox})
		}
	}
	_, err := m.env.WriteSandboxRecord(path.Join(path.Dir(m.pkg.Path(runs.ResultsFile)), runs.RunBaseline, "other"))
	return errors.Join(err, m.writePass(runs.RunBaseline, passes))
}

func (m *measurement) writePass(label string, passes []unit.Pass) error {
	record, err := m.env.WritePass(m.pkg, label, passes)
	if own := &m.work.Own; record != nil {
		if own.Runs == nil {
			own.Runs = map[string]runs.RunSummary{}
		}
		own.Runs[label] = runs.RunSummary{Seconds: record.Seconds, TimedOut: record.TimedOut}
	}
	return err
}
