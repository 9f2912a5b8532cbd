package toy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/toy/lang"
	"github.com/fleetproof/fleetproof/runs"
)

const generatedMark = "_fleetproof"

// A suite is some checks. Nothing is compiled, so it is also their build.
type suite struct {
	*project
	files  []string
	checks []lang.Check
}

func (p *project) ownSuite() (suite, error) {
	source := os.DirFS(p.workspace.Source)
	files, err := fs.Glob(source, path.Join(p.workspace.Dir, "*.check"))
	s := suite{project: p, files: files}
	for _, file := range files {
		content, readErr := fs.ReadFile(source, file)
		s, err = s.with([]adapter.File{{Content: content}}), errors.Join(err, readErr)
	}
	return s, err
}

func (s suite) with(files []adapter.File) suite {
	for _, file := range files {
		s.checks = slices.Concat(s.checks, lang.Checks(string(file.Content)))
	}
	return s
}

func (s suite) Inputs() adapter.Inputs {
	inputs := s.project.Inputs()
	inputs.Paths = append(inputs.Paths, s.files...)
	return inputs
}

func (s suite) Reaches() []string { return []string{name} }
func (s suite) Hosts() []string   { return []string{name} }
func (s suite) Reads() []string   { return nil }
func (s suite) Close() error      { return nil }

func (s suite) Merged() (tests []string) {
	for _, check := range s.checks {
		if strings.Contains(check.Name, generatedMark) {
			tests = append(tests, check.Name)
		}
	}
	return tests
}

func (s suite) Build(_ context.Context, generated []adapter.File) (adapter.Tests, error) {
	return s.with(generated), nil
}

func (s suite) Instrument(context.Context) (adapter.Mutated, error) { return s, nil }

// named returns the checks that are among the names, or those that are not.
func (s suite) named(names []string, among bool) []lang.Check {
	return slices.DeleteFunc(slices.Clone(s.checks), func(c lang.Check) bool {
		return slices.Contains(names, c.Name) != among
	})
}

func (s suite) Run(ctx context.Context, options adapter.RunOptions) (adapter.SuiteRun, error) {
	run := adapter.SuiteRun{Outcomes: map[string]runs.Outcome{}, Failures: map[string]string{}, Ended: true}
	for _, check := range s.checks {
		run.Listed = append(run.Listed, check.Name)
	}
	checks := s.named(options.Without, false)
	response, err := s.interpret(ctx, lang.Request{Trials: []lang.Trial{{Checks: checks}}})
	for i, verdict := range slices.Concat(response.Verdicts...) {
		test := checks[i].Name
		if run.Outcomes[test] = runs.Pass; verdict.Failure != "" {
			run.Outcomes[test], run.Failures[test] = runs.Fail, verdict.Failure
		}
		run.Output = fmt.Appendln(run.Output, test, run.Outcomes[test])
		run.Covered = append(run.Covered, verdict.Lines...)
	}
	return run, err
}

func (s suite) Trace(ctx context.Context, groups [][]string, _ time.Duration) (traces []adapter.Trace, _ error) {
	var request lang.Request
	for _, group := range groups {
		request.Trials = append(request.Trials, lang.Trial{Checks: s.named(group, true)})
	}
	response, err := s.interpret(ctx, request)
	mutants, _ := s.Mutants() // it never fails
	for _, verdicts := range response.Verdicts {
		trace, lines := adapter.Trace{Outcome: runs.Pass}, []int{}
		for _, verdict := range verdicts {
			if lines = append(lines, verdict.Lines...); verdict.Failure != "" {
				trace.Outcome = runs.Fail
			}
		}
		for _, mutant := range mutants.Switchable {
			if slices.Contains(lines, mutant.Line) {
				trace.Switches, trace.Functions = append(trace.Switches, mutant.Switch), append(trace.Functions, mutant.Function)
			}
		}
		trace.Functions, trace.Steps = slices.Compact(trace.Functions), int64(len(lines))
		traces = append(traces, trace)
	}
	return traces, err
}

func (s suite) Try(ctx context.Context, trials []adapter.Trial) (results []adapter.TrialResult, _ error) {
	var request lang.Request
	for _, trial := range trials {
		request.Trials = append(request.Trials, lang.Trial{Switch: trial.Switch, Checks: s.named(trial.Tests, true)})
	}
	response, err := s.interpret(ctx, request)
	for i, verdicts := range response.Verdicts {
		result := adapter.TrialResult{Started: len(verdicts) > 0}
		if j := slices.IndexFunc(verdicts, func(v lang.Verdict) bool { return v.Failure != "" }); j >= 0 {
			result.Failed, result.TimedOut = !verdicts[j].TimedOut, verdicts[j].TimedOut
			result.FailedIn = request.Trials[i].Checks[j].Name
		}
		results = append(results, result)
	}
	return results, err
}
