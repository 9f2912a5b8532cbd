// Package testrun runs a package's test binary, with or without mutants, and reads what it prints.
package testrun

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	suiteTime   = 10 * time.Minute
	suiteOutput = 4 << 20
)

// Tests implements adapter.Mutated, and for a binary without mutants adapter.Tests.
type Tests struct {
	gotool.Binary
	Workshop *gotool.Workshop
	Qualify  func(native string) string
	Names    []string // of the binary's tests, as package testing has them
	// Handicap, if set, is a likely cause of any failure.
	Handicap string
	// Imported is what generated tests import beyond the inputs, as paths.
	Imported []string
	// ReadsLittle means that the processes which its tests start work on copies, and so do not read the repository.
	ReadsLittle bool
	// Code is that of the instrumented packages.
	Code Code

	mu    sync.Mutex
	reads map[string]bool
}

// Reads implements adapter.Tests.
func (t *Tests) Reads() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(t.Imported), maps.Keys(t.reads)))))
}

// arguments are those of `go test -json` for some tests, by their native names.
func (t *Tests) arguments(tests []string) []string {
	args, wanted := []string{hooks.FramingFlag, "-test.paniconexit0"}, map[string]bool{}
	for _, test := range tests {
		wanted[test] = true
	}
	others := slices.DeleteFunc(slices.Clone(t.Names), func(test string) bool { return wanted[test] })
	switch exactly := func(tests []string) string { return "^(" + strings.Join(tests, "|") + ")$" }; {
	case len(others) == 0:
		return args
	case len(others) < len(tests): // an argument has at most 128 kB
		return append(args, "-test.skip="+exactly(others))
	default:
		return append(args, "-test.run="+exactly(tests))
	}
}

func natives(tests []string) (names []string) {
	for _, test := range tests {
		names = append(names, printer.NativeName(test))
	}
	return names
}

func (t *Tests) qualified(tests []string) (names []string) {
	for _, test := range tests {
		names = append(names, t.Qualify(test))
	}
	return names
}

// run returns how each process ended and, if traced, what it executed.
func (t *Tests) run(ctx context.Context, processes []gotool.Process, traced bool) ([]gotool.Exit, []trace, error) {
	scratch, err := t.Workshop.NewScratch()
	if err != nil {
		return nil, nil, err
	}
	defer folder.Remove(scratch) //nolint:errcheck // what stays goes with the workspace
	for i := 0; traced && i < len(processes); i++ {
		processes[i].Env = append(processes[i].Env, traceSetting(i))
	}
	exits, reads, err := t.Workshop.RunApart(ctx, t.Binary, scratch, processes)
	if err != nil {
		return nil, nil, err
	}
	t.noteReads(reads)
	if !traced {
		return exits, nil, nil
	}
	traces, err := readTraces(scratch, len(processes))
	return exits, traces, err
}

func (t *Tests) noteReads(reads []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reads == nil {
		t.reads = map[string]bool{}
	}
	for _, name := range reads {
		if name != plan.Everything || !t.ReadsLittle {
			t.reads[name] = true
		}
	}
}

// Run implements adapter.Tests.
func (t *Tests) Run(ctx context.Context, options adapter.RunOptions) (adapter.SuiteRun, error) {
	tests := slices.DeleteFunc(slices.Clone(t.Names), func(test string) bool {
		return slices.Contains(options.Without, t.Qualify(test))
	})
	process := gotool.Process{
		Args: t.arguments(tests), Time: suiteTime, Patience: options.Patience, Keep: suiteOutput,
		Elsewhere: options.Disturbed,
	}
	if options.Disturbed {
		process.Args = append(process.Args, "-test.shuffle=1")
		process.Env = append(process.Env, hooks.ReverseVariable+"=1")
	}
	exits, traces, err := t.run(ctx, []gotool.Process{process}, len(t.Code) > 0)
	if err != nil {
		return adapter.SuiteRun{}, err
	}
	run := t.suiteRun(exits[0], tests)
	if !run.Ended { // the test log, which has the files that were looked for in vain, is lost
		t.noteReads([]string{plan.Everything})
	}
	for _, trace := range traces {
		run.Covered = t.Code.blocks(slices.Concat(trace.atStartUp, trace.inTests))
	}
	return run, nil
}

func (t *Tests) suiteRun(exit gotool.Exit, tests []string) adapter.SuiteRun {
	output := Read(exit.Output)
	run := adapter.SuiteRun{
		Listed: t.qualified(t.Names), Outcomes: map[string]runs.Outcome{}, Failures: map[string]string{},
		Output: append([]byte(t.Handicap), output.Text...), Ended: output.Ended, TimedOut: exit.TimedOut,
		Stalled: exit.Stalled,
	}
	if exit.Stalled {
		run.Hung = t.qualified(output.UnderWay)
	} else if !output.Ended && !exit.TimedOut {
		for _, test := range output.Crashed() {
			output.Outcomes[test] = runs.Fail
		}
	}
	for _, test := range tests {
		if outcome := output.Outcomes[test]; outcome != "" {
			run.Outcomes[t.Qualify(test)] = outcome
			if outcome == runs.Fail {
				run.Failures[t.Qualify(test)] = t.Handicap + string(output.Said[test])
			}
		}
	}
	run.FailsWhole = output.Ended && exit.ExitCode != 0 && len(run.Failures) == 0
	if len(output.Outcomes)+len(output.UnderWay) == 0 && !output.Ended {
		run.Output = fmt.Appendf(run.Output, "\nthe tests stopped at start-up, with exit code %d\n", exit.ExitCode)
	}
	return run
}
