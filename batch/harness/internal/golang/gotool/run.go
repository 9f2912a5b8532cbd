package gotool

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	processMemory = 1 << 30
	spawnInside   = "/spawn"
	// Far from UTC, and off the hour.
	otherZone = "Pacific/Chatham"
)

// A Process is one run of a Binary.
type Process struct {
	Args, Env []string
	Time      time.Duration
	OtherZone bool
}

// An Exit is how a process ended, with the start and the end of its output.
type Exit struct {
	ExitCode int
	TimedOut bool
	Duration time.Duration
	Output   []byte
}

// The environment is pinned, so that results do not depend on the machine.
func (p Process) env() []string {
	zone := "UTC"
	if p.OtherZone {
		zone = otherZone
	}
	return append([]string{
		"TZ=" + zone, "LANG=C.UTF-8", "GOMAXPROCS=2", "GOROOT=" + rootInside, "HOME=" + sandbox.ScratchDir, "TMPDIR=" + sandbox.ScratchDir,
	}, p.Env...)
}

func (p Process) command() []string { return append([]string{binInside + "/tests"}, p.Args...) }

func (w *Workshop) runSpec(b Binary, scratch string, limit time.Duration) sandbox.Spec {
	return sandbox.Spec{
		Dir: SourceDir(b.dir), Scratch: scratch,
		Mounts: append(w.Toolchain.mounts(), sandbox.Mount{Host: w.workspace.Source, Inside: sourceInside}, sandbox.Mount{Host: b.folder, Inside: binInside}),
		Limits: sandbox.Limits{Time: limit, MemoryBytes: int64(workers()+1) * processMemory, Processes: 1024, OutputBytes: 8 << 20, FileBytes: 256 << 20},
	}
}

// Run runs a binary once, in a sandbox of its own.
func (w *Workshop) Run(ctx context.Context, b Binary, scratch string, p Process) (sandbox.Result, error) {
	result, _, err := w.RunWatched(ctx, b, scratch, p, 0)
	return result, err
}

// RunWatched is Run for verbose tests, which it stops once none has begun or ended for patience, unless that is zero.
func (w *Workshop) RunWatched(ctx context.Context, b Binary, scratch string, p Process, patience time.Duration) (_ sandbox.Result, stalled bool, _ error) {
	const mark = "fleetproof-stalled"
	spec := w.runSpec(b, scratch, p.Time)
	if spec.Command, spec.Env = p.command(), p.env(); patience > 0 {
		spec.Command = append([]string{spawnInside + "/spawn", "watch", patience.String(), sandbox.ScratchDir + "/" + mark}, spec.Command...)
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: w.spawn, Inside: spawnInside})
	}
	result, err := w.workspace.Sandbox.Run(ctx, spec)
	_, missing := os.Lstat(filepath.Join(scratch, mark))
	return result, missing == nil, err
}

// RunMany runs a binary once for each process, all in one sandbox.
func (w *Workshop) RunMany(ctx context.Context, b Binary, scratch string, processes []Process) ([]Exit, error) {
	if len(processes) == 0 {
		return nil, nil
	}
	type planned struct {
		Command, Env []string
		Dir          string
		Time         time.Duration
	}
	plan := struct {
		Workers, MemoryBytes int
		Processes            []planned
	}{Workers: workers(), MemoryBytes: processMemory}
	limit := time.Minute
	for _, p := range processes {
		plan.Processes = append(plan.Processes, planned{p.command(), p.env(), SourceDir(b.dir), p.Time})
		limit += p.Time
	}
	if err := WriteJSON(filepath.Join(scratch, "plan.json"), plan); err != nil {
		return nil, err
	}
	spec := w.runSpec(b, scratch, limit)
	spec.Command = []string{spawnInside + "/spawn", sandbox.ScratchDir + "/plan.json"}
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: w.spawn, Inside: spawnInside})
	spec.Limits.OutputBytes += len(processes) * 12 << 10
	result, err := w.workspace.Sandbox.Run(ctx, spec)
	if err != nil {
		return nil, err
	}
	var exits []Exit
	if json.Unmarshal(result.Stdout, &exits) != nil || len(exits) != len(processes) {
		return nil, &adapter.BuildError{Output: fmt.Sprintf("the sandbox's runner ended early (exit %d, limit %q): %s",
			result.ExitCode, result.Exceeded, Diagnostics(result.Stderr))}
	}
	return exits, nil
}
