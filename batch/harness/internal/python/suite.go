package python

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	suiteTime = 10 * time.Minute
	traceTime = 2 * time.Minute
)

// A suite is some tests beside the instrumented copy, which serves for coverage and for mutants alike.
type suite struct {
	*unit
	source string
	args   []string
	tests  adapter.Selection
}

// suiteRequest and suiteResponse mirror running/suite.py.
type suiteRequest struct {
	Action  string   `json:"action"`
	Args    []string `json:"args"`
	Reverse bool     `json:"reverse"`
	Tests   []string `json:"tests"`
	Trials  []trial  `json:"trials"`
	Workers int      `json:"workers"`

	Patience float64  `json:"patience"`
	Without  []string `json:"without"`
}

type trial struct {
	Switch  int      `json:"switch"`
	Tests   []string `json:"tests"`
	Steps   int64    `json:"steps"`
	Seconds float64  `json:"seconds"`
}

type suiteResponse struct {
	Collected bool
	Stalled   bool
	Hung      []string
	Tests     []string
	Outcomes  map[string]runs.Outcome
	Failures  map[string]string
	Covered   []int
	Trials    []adapter.TrialResult
	Traces    []struct {
		adapter.Trace
		Seconds float64
	}
}

func (u *unit) newSuite(tests adapter.Selection) (s suite, err error) {
	s = suite{unit: u, source: u.workspace.Source, tests: tests}
	for _, other := range u.nested {
		s.args = append(s.args, "--ignore="+within(u.dir, other))
	}
	if !tests.Own {
		// The repository's fixtures may need what the sandbox lacks. The merged run has them.
		s.args = []string{"--noconftest"}
	}
	if len(tests.Generated) == 0 {
		return s, nil
	}
	if s.source, err = u.workshop.NewScratch(); err != nil {
		return s, err
	}
	err = folder.Link(u.workspace.Source, s.source, func(string) bool { return true })
	for _, file := range tests.Generated {
		if err = errors.Join(err, addFile(s.source, file.Path, file.Content)); !tests.Own {
			s.args = append(s.args, "./"+within(u.dir, file.Path))
		}
	}
	return s, err
}

// HasOwnTests leaves it to pytest, whose settings may name any file.
func (u *unit) HasOwnTests() bool { return true }

func (u *unit) Build(_ context.Context, tests adapter.Selection) (adapter.Suite, error) {
	return u.newSuite(tests)
}

func (u *unit) Instrument(_ context.Context, tests adapter.Selection) (adapter.Mutated, error) {
	return u.newSuite(tests)
}

func (s suite) perform(ctx context.Context, request suiteRequest, limit time.Duration) (response suiteResponse, result sandbox.Result, err error) {
	request.Args, request.Workers = s.args, pytool.Workers()
	command := s.command("running.suite", s.source, limit, request)
	if command.OtherZone = request.Reverse; request.Reverse {
		command.HashSeed = hashSeeds + 1
	}
	result, err = s.workshop.Sealed(ctx, command, &response)
	if err == nil && (!response.Collected || len(response.Traces) != len(request.Tests) || len(response.Trials) != len(request.Trials)) {
		err = &adapter.BuildError{Output: "its tests stop at start-up: " + pytool.LastLines(append(result.Stdout, result.Stderr...), 3)}
	}
	return response, result, err
}

func (s suite) Run(ctx context.Context, disturbed bool) (adapter.SuiteRun, error) {
	response, result, err := s.perform(ctx, suiteRequest{Action: "run", Reverse: disturbed, Patience: s.tests.Patience.Seconds(), Without: s.tests.Without}, suiteTime)
	run := adapter.SuiteRun{Outcomes: response.Outcomes, Failures: response.Failures, Output: append(result.Stdout, result.Stderr...), TimedOut: result.Exceeded == sandbox.TimeLimit}
	run.Stalled, run.Hung = response.Stalled, response.Hung
	if reason, _ := adapter.Fault(err); reason != "" {
		return run, nil
	}
	slices.Sort(response.Covered)
	run.Blocks, run.Ended = map[adapter.Block]bool{}, err == nil && !response.Stalled
	for i, block := range s.described.Blocks {
		_, run.Blocks[block] = slices.BinarySearch(response.Covered, i)
	}
	return run, err
}

func (s suite) Tests(ctx context.Context) ([]string, error) {
	response, _, err := s.perform(ctx, suiteRequest{Action: "list"}, traceTime)
	return response.Tests, err
}

func (s suite) Trace(ctx context.Context, tests []string) ([]adapter.Trace, error) {
	response, _, err := s.perform(ctx, suiteRequest{Action: "trace", Tests: tests}, time.Duration(len(tests)+1)*traceTime)
	if err != nil {
		return nil, err
	}
	var traces []adapter.Trace
	for i, traced := range response.Traces {
		traced.Test, traced.Duration = tests[i], time.Duration(traced.Seconds*float64(time.Second))
		traces = append(traces, traced.Trace)
	}
	return traces, nil
}

func (s suite) Try(ctx context.Context, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	if len(trials) == 0 {
		return nil, nil
	}
	request, limit := suiteRequest{Action: "try"}, traceTime
	for _, t := range trials {
		request.Trials, limit = append(request.Trials, trial{t.Switch, t.Tests, t.Steps, t.Time.Seconds()}), limit+t.Time
	}
	response, _, err := s.perform(ctx, request, limit)
	if err != nil {
		return nil, err
	}
	return response.Trials, nil
}
