package gotool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	processMemory = 1 << 30
	keptOutput    = 4096
	spawnInside   = "/spawn"
)

// A Process is one run of a Binary. Its limits are those of a plan.Process.
type Process struct {
	Args, Env            []string
	Time, Idle, Patience time.Duration
	Keep                 int
	Elsewhere            bool // as driver.West
}

// An Exit is how a process ended, with the start and the end of its output.
type Exit = plan.Exit

// newPlan pins the environment, so that results do not depend on the machine.
func newPlan(b Binary, processes []Process, home, temporary string) plan.Plan {
	p := plan.Plan{Program: binInside + "/tests", Dir: SourceDir(b.dir), Workers: 1, MemoryBytes: processMemory}
	for _, process := range processes {
		zone, locale, cores, user := "UTC", "C", "2", "nobody"
		if process.Elsewhere {
			zone, locale, cores, user = "Etc/GMT+12", "de_DE", "3", "west"
		}
		env := []string{
			"TZ=" + zone, "LANG=" + locale + ".UTF-8", "GOMAXPROCS=" + cores, "GOROOT=" + rootInside,
			"HOME=" + home, "TMPDIR=" + temporary, "PWD=" + p.Dir,
			"PATH=/usr/bin:/bin", "USER=" + user, // tests take these for granted, though no program is there
			"GOGC=400", "GOMEMLIMIT=768MiB", // most processes then end before their first collection
		}
		p.Processes = append(p.Processes, plan.Process{
			Args: process.Args, Env: append(env, process.Env...), Keep: cmp.Or(process.Keep, keptOutput),
			Time: process.Time, Idle: process.Idle, Patience: process.Patience,
		})
	}
	return p
}

// prepare writes a plan into a new folder of scratch, and returns a sandbox for it that lacks only the source.
func (w *Workshop) prepare(b Binary, scratch string, p plan.Plan) (sandbox.Spec, error) {
	work, err := folder.New(scratch)
	if err == nil {
		err = sandbox.Grant(work)
	}
	if err != nil {
		return sandbox.Spec{}, err
	}
	p.Work = path.Join(sandbox.ScratchDir, filepath.Base(work))
	limits := sandbox.Limits{
		Time: 10 * time.Minute, MemoryBytes: int64(p.Workers)*int64(p.MemoryBytes) + processMemory,
		Processes: 1024, OutputBytes: 64 << 20, FileBytes: 256 << 20,
	}
	for _, process := range p.Processes {
		limits.Time += process.Time
		limits.OutputBytes += 3*process.Keep + 12<<10
	}
	return sandbox.Spec{
		Command: []string{spawnInside + "/spawn", p.Work + "/plan.json"}, Scratch: scratch, Limits: limits,
		Mounts: append(w.Toolchain.mounts(),
			sandbox.Mount{Host: b.folder, Inside: binInside}, sandbox.Mount{Host: w.spawn, Inside: spawnInside}),
	}, WriteJSON(filepath.Join(work, "plan.json"), p)
}

// Environment is that of the repository's tests. It is nil for a dependency.
func (w *Workshop) Environment() *environment.Environment { return w.workspace.Environment }

func (w *Workshop) environmentOf(b Binary) *environment.Environment {
	if b.Gets != Nothing {
		return w.workspace.Environment
	}
	return nil
}

func (w *Workshop) runSpawn(ctx context.Context, b Binary, spec sandbox.Spec) (report plan.Report, _ error) {
	result, reads, err := w.environmentOf(b).Run(ctx, w.workspace.Sandbox, "go "+b.dir, spec)
	if err == nil && (result.ExitCode != 0 || json.Unmarshal(result.Stdout, &report) != nil) {
		err = &adapter.BuildError{Output: fmt.Sprintf("the sandbox's runner ended early (exit %d, limit %q): %s",
			result.ExitCode, result.Exceeded, Diagnostics(result.Stderr))}
	}
	report.Reads = append(report.Reads, reads...)
	return report, err
}

// inOrder refuses exits that are not one for each process, since the repository's code could have written them.
func inOrder(exits []Exit, processes int) ([]Exit, error) {
	ordered, seen := make([]Exit, processes), map[int]bool{}
	for _, exit := range exits {
		if exit.Index >= 0 && exit.Index < processes {
			ordered[exit.Index], seen[exit.Index] = exit, true
		}
	}
	if len(seen) != processes || len(exits) != processes {
		return nil, &adapter.BuildError{Output: "the sandbox's runner did not report every process once"}
	}
	return ordered, nil
}

// RunMany runs a binary once for each process, all in one sandbox, where the repository is read-only.
func (w *Workshop) RunMany(
	ctx context.Context, b Binary, scratch string, processes []Process, mounts ...sandbox.Mount,
) ([]Exit, error) {
	if len(processes) == 0 {
		return nil, nil
	}
	p := newPlan(b, processes, sandbox.ScratchDir, sandbox.ScratchDir)
	p.Workers = workers()
	spec, err := w.prepare(b, scratch, p)
	if err != nil {
		return nil, err
	}
	spec.Mounts = append(append(spec.Mounts, mounts...), sandbox.Mount{Host: w.workspace.Source, Inside: sourceInside})
	report, err := w.runSpawn(ctx, b, spec)
	if err != nil {
		return nil, err
	}
	return inOrder(report.Exits, len(processes))
}
