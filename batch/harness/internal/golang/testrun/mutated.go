package testrun

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/runs"
)

// Of a trial or a trace only the frames matter.
const trialOutput = 256

// Trace implements adapter.Mutated.
func (t *Tests) Trace(ctx context.Context, groups [][]string, limit time.Duration) ([]adapter.Trace, error) {
	var processes []gotool.Process
	for _, group := range groups {
		args := t.arguments(natives(group)) // a subtest that fails must not hide what the later ones run
		processes = append(processes, gotool.Process{Args: args, Time: limit, Keep: trialOutput})
	}
	exits, traced, err := t.run(ctx, processes, true)
	var traces []adapter.Trace
	for i, executed := range traced {
		tests := natives(groups[i])
		traces = append(traces, adapter.Trace{
			Outcome: outcomeOf(exits[i]), Duration: exits[i].Duration, Steps: executed.steps,
			Switches: t.Code.mutants(executed.inTests), AtStartUp: t.Code.mutants(executed.atStartUp),
			Functions: t.Code.functions(slices.Concat(executed.atStartUp, executed.inTests)),
			Documents: !slices.ContainsFunc(tests, func(test string) bool { return strings.HasPrefix(test, "Test") }),
		})
	}
	return traces, err
}

// outcomeOf is that of a process's tests together.
func outcomeOf(exit gotool.Exit) runs.Outcome {
	output, together := Read(exit.Output), runs.NotRun
	if failed(exit, output) {
		return runs.Fail
	}
	for _, outcome := range output.Outcomes {
		if together != runs.Pass {
			together = outcome
		}
	}
	return together
}

// failed goes by the exit code alone, as `go test` does, unless a test took the process down and left it at zero.
func failed(exit gotool.Exit, output *Output) bool {
	return exit.ExitCode != 0 || len(output.UnderWay) > 0
}

// Try implements adapter.Mutated. Every mutant is on from the first step, and no two trials share a sandbox at
// one time, so AtStartUp and Alone always hold.
func (t *Tests) Try(ctx context.Context, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	var processes []gotool.Process
	for _, trial := range trials {
		processes = append(processes, gotool.Process{
			Args: append(t.arguments(natives(trial.Tests)), "-test.failfast"),
			Env: []string{fmt.Sprint(hooks.MutantVariable, "=", trial.Switch),
				fmt.Sprint(hooks.StepsVariable, "=", trial.Steps)},
			Time: trial.Time, Idle: trial.Idle, Keep: trialOutput,
		})
	}
	exits, _, err := t.run(ctx, processes, false)
	var results []adapter.TrialResult
	for _, exit := range exits {
		output := Read(exit.Output)
		result := adapter.TrialResult{
			Started: output.Started, Failed: failed(exit, output),
			TimedOut: exit.TimedOut || exit.ExitCode == hooks.ExitOutOfSteps,
		}
		if len(output.Failed) > 0 {
			result.FailedIn = t.Qualify(output.Failed[0])
		} else if len(output.UnderWay) == 1 {
			result.FailedIn = t.Qualify(output.UnderWay[0])
		}
		results = append(results, result)
	}
	return results, err
}
