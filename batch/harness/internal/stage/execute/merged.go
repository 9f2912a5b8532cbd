package execute

import (
	"context"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// A host is a suite of the repository, with the generated tests that would become part of it.
type host struct {
	suite adapter.OwnSuite
	*unit.Merged
	isJoint bool
	units   []*testedUnit
	files   []adapter.File
	facts   []string // what the run depends on, beyond the suite's inputs
}

// runMerged runs the generated tests beside the repository's own, on the unchanged code.
func (e *execution) runMerged(ctx context.Context, stored map[string]*unit.Merged) error {
	var fresh []*host
	for _, suite := range append(slices.Clip(e.component.Suites), e.component.Joint) {
		if suite == nil {
			continue
		}
		h := e.hostOf(suite)
		if len(h.units) == 0 || h.isJoint && len(h.files) == 1 {
			continue
		}
		if was := stored[suite.Name()]; was != nil && was.Holds(e.env.Reuse.Head, suite.Inputs(), h.facts...) {
			h.Merged = was
		} else {
			fresh = append(fresh, h)
		}
		e.hosts = append(e.hosts, h)
	}
	turns := stage.Turns{Env: e.env, Clock: e.clock, Waiting: len(fresh), Share: 1}
	return stage.Each(ctx, e.env.Workers, fresh, func(ctx context.Context, h *host) error {
		ctx, sandboxes := stage.Tallied(ctx)
		subject := "running the new tests beside those of " + h.suite.Name()
		inTime, err := turns.Take(ctx, e.pkg, subject, func(ctx context.Context) error { return e.runHost(ctx, h) })
		if !inTime {
			*h.Merged = unit.Merged{}
			for _, u := range h.units {
				u.late = true
			}
		}
		h.Sandbox = sandboxes.Take()
		return err
	})
}

func (e *execution) hostOf(suite adapter.OwnSuite) *host {
	h := &host{suite: suite, Merged: &unit.Merged{}, isJoint: len(e.component.Suites) == 0}
	for _, u := range e.tested() {
		if !h.isJoint && e.work.HostOf[u.Name()] != suite.Name() {
			continue
		}
		if h.files = slices.Concat(h.files, u.files, u.beside); len(u.files) > 0 {
			h.units, h.facts = append(h.units, u), append(h.facts, e.env.Reuse.Head.Digest(u.Inputs(), nil))
		}
	}
	for _, file := range h.files {
		h.facts = append(h.facts, file.Path, runs.Digest(file.Content))
	}
	return h
}

func (e *execution) runHost(ctx context.Context, h *host) error {
	e.env.Progress(h.suite.Name() + ", run " + runs.RunMerged)
	// Tests that fail or hang have been paid for.
	var failed []string
	if !h.isJoint {
		failed = e.work.Now.Suites[h.suite.Name()].First.Failed()
	}
	run, reads, err := mutation.RunPlain(ctx, h.suite, h.files, failed)
	h.Outcomes, h.Log = run.Outcomes, stage.Log(run.Output, len(run.Failures) > 0 || !run.Ended)
	if run.Unbuilt == "" {
		h.noteUnloaded(run.Failures)
		h.Key = e.env.Key(h.suite.Inputs(), reads, h.facts...)
		return err
	}
	for _, u := range h.units {
		note(&h.Pass, u.files, runs.DidNotCompile)
		h.Gaps = append(h.Gaps, runs.Gap{Subject: "the generated tests of " + u.Name(), Reason: run.Unbuilt})
	}
	return err
}

// noteUnloaded rules out the tests of a file that cannot be loaded beside the others, since it may stop a team's whole run.
func (h *host) noteUnloaded(failures map[string]string) {
	for _, file := range h.files {
		for name, reason := range failures {
			if len(file.Tests) > 0 && strings.HasPrefix(file.Tests[0], name+"::") {
				note(&h.Pass, []adapter.File{file}, runs.DidNotCompile)
				h.Gaps = append(h.Gaps, runs.Gap{Subject: file.Path + " beside the other tests", Reason: reason})
			}
		}
	}
}

// mergedOutcome is a test's outcome beside the repository's own. Where its unit has none, that is its outcome alone.
func (e *execution) mergedOutcome(u *testedUnit, test string) runs.Outcome {
	if i := slices.IndexFunc(e.hosts, func(h *host) bool { return slices.Contains(h.units, u) }); i >= 0 {
		return e.hosts[i].Outcomes[test]
	}
	hasSuite := slices.ContainsFunc(e.component.Suites, func(s adapter.OwnSuite) bool {
		return slices.Contains(s.Hosts(), u.Name())
	})
	if outcome := u.Executed.Head.Outcomes[test]; !hasSuite && e.pkg.FirstParty() && outcome != runs.DidNotCompile {
		return outcome
	}
	return ""
}
