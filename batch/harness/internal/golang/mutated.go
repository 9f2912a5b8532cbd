package golang

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const traceTime = 2 * time.Minute

type mutated struct {
	*unit
	binary gotool.Binary
}

func (u *unit) Instrument(ctx context.Context, tests adapter.Selection) (adapter.Mutated, error) {
	overlay := u.overlay(tests)
	u.addTestFile(overlay, fmt.Sprintf("import _fleetproof %q\n\nfunc init() { _fleetproof.BeginTests() }\n", sealed.ImportPath(u.pkg.Module.Path, sealed.Hooks)))
	binary, err := u.buildInstrumented(ctx, overlay, sealed.Hooks)
	return mutated{u, binary}, err
}

var testName = regexp.MustCompile(`(?m)^(Test|Example|Fuzz)[\pL\pN_]*$`)

func (m mutated) Tests(ctx context.Context) ([]string, error) {
	scratch, err := m.workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	result, err := m.workshop.Run(ctx, m.binary, scratch, gotool.Process{Args: []string{"-test.list=."}, Time: traceTime})
	if err != nil {
		return nil, err
	}
	if result.ExitCode != 0 {
		return nil, &adapter.BuildError{Output: "its tests stop at start-up: " + gotool.Diagnostics(append(result.Stdout, result.Stderr...))}
	}
	var tests []string
	for _, name := range testName.FindAll(result.Stdout, -1) {
		if test := m.pkg.Qualify(string(name)); !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return tests, nil
}

func runOnly(tests ...string) string { return "-test.run=" + exactly(tests) }

func exactly(tests []string) string {
	var names []string
	for _, test := range tests {
		names = append(names, printer.NativeName(test))
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

func (m mutated) Trace(ctx context.Context, tests []string) ([]adapter.Trace, error) {
	scratch, err := m.workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	name := func(i int) string { return fmt.Sprintf("trace-%d", i) }
	var processes []gotool.Process
	for i, test := range tests {
		processes = append(processes, gotool.Process{
			Args: []string{"-test.v", runOnly(test)}, Env: []string{hooks.TraceVariable + "=" + path.Join(sandbox.ScratchDir, name(i))}, Time: traceTime,
		})
	}
	exits, err := m.workshop.RunMany(ctx, m.binary, scratch, processes)
	if err != nil {
		return nil, err
	}
	folder, err := runs.OpenFolder(scratch)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var traces []adapter.Trace
	for i, exit := range exits {
		trace := adapter.Trace{Test: tests[i], Outcome: runs.Pass, Duration: exit.Duration, Documents: !strings.HasPrefix(printer.NativeName(tests[i]), "Test")}
		if exit.ExitCode != 0 {
			trace.Outcome = runs.Fail
		} else if m.outcomes(exit.Output)[tests[i]] == runs.Skipped {
			trace.Outcome = runs.Skipped
		}
		lines, _ := folder.Read(name(i)) // without a trace, the test counts as reaching nothing
		m.readTrace(&trace, lines)
		traces = append(traces, trace)
	}
	return traces, nil
}

func (m mutated) readTrace(trace *adapter.Trace, lines []byte) {
	instrumented, _ := m.instrumented() // it has been built
	for line := range bytes.Lines(lines) {
		var kind string
		var n int
		if _, err := fmt.Sscan(string(line), &kind, &n); err != nil {
			continue
		}
		switch function, isEntry := instrumented.Entries[n]; {
		case kind == "steps":
			trace.Steps = max(trace.Steps, 2*int64(n)) // only powers of two are written
		case isEntry:
			trace.Functions = append(trace.Functions, function)
		default:
			trace.Switches = append(trace.Switches, n)
		}
	}
}

var failedTest = regexp.MustCompile(`--- FAIL: ([^\s/]+)`)

func (m mutated) Try(ctx context.Context, trials []adapter.Trial) ([]adapter.TrialResult, error) {
	scratch, err := m.workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	var processes []gotool.Process
	for _, trial := range trials {
		processes = append(processes, gotool.Process{
			Args: []string{"-test.failfast", runOnly(trial.Tests...)}, Time: trial.Time,
			Env: []string{fmt.Sprint(hooks.MutantVariable, "=", trial.Switch), fmt.Sprint(hooks.StepsVariable, "=", trial.Steps)},
		})
	}
	exits, err := m.workshop.RunMany(ctx, m.binary, scratch, processes)
	var results []adapter.TrialResult
	for _, exit := range exits {
		result := adapter.TrialResult{
			Started: bytes.Contains(exit.Output, []byte(hooks.StartedMarker)), Failed: exit.ExitCode != 0,
			TimedOut: exit.TimedOut || exit.ExitCode == hooks.ExitOutOfSteps,
		}
		if match := failedTest.FindSubmatch(exit.Output); match != nil {
			result.FailedIn = m.pkg.Qualify(string(match[1]))
		}
		results = append(results, result)
	}
	return results, err
}
