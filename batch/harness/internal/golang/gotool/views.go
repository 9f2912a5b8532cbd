package gotool

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
	"github.com/fleetproof/fleetproof/sandbox"
)

const (
	originalInside  = "/original"
	homeInside      = "/home"
	temporaryInside = "/tmp"
	// Work that takes less than this is not worth another sandbox.
	joinAfter = 150 * time.Millisecond
	// This many processes are worth one, however quick they are.
	worthASandbox = 32
	// A whole suite may need more than any of its tests.
	suiteMemory = 2 * processMemory
)

var viewFolders = []string{sourceInside, homeInside, temporaryInside}

// views are writable copies of the repository, one for each sandbox under way. The spawn program fills them,
// and leaves them as it found them, so a run makes only a few.
type views struct {
	mu    sync.Mutex
	free  []string
	inUse atomic.Int64
}

func (w *Workshop) takeView() (string, error) {
	w.views.mu.Lock()
	defer w.views.mu.Unlock()
	if last := len(w.views.free) - 1; last >= 0 {
		view := w.views.free[last]
		w.views.free = w.views.free[:last]
		return view, nil
	}
	view, err := w.NewScratch()
	if err != nil {
		return "", err
	}
	for _, name := range viewFolders {
		err = errors.Join(err, os.Mkdir(filepath.Join(view, name), 0o755))
	}
	return view, errors.Join(err, os.WriteFile(filepath.Join(view, "hosts"), []byte(hosts), 0o644))
}

const hosts = "127.0.0.1 localhost\n"

// Localhost returns a mount that gives the sandbox's own loopback its usual name.
func (w *Workshop) Localhost() (sandbox.Mount, error) {
	dir, err := w.NewScratch()
	if err != nil {
		return sandbox.Mount{}, err
	}
	file := filepath.Join(dir, "hosts")
	return sandbox.Mount{Host: file, Inside: "/etc/hosts"}, os.WriteFile(file, []byte(hosts), 0o644)
}

func (w *Workshop) runInView(ctx context.Context, b Binary, spec sandbox.Spec) (plan.Report, error) {
	w.views.inUse.Add(1)
	defer w.views.inUse.Add(-1)
	view, err := w.takeView()
	if err != nil {
		return plan.Report{}, err
	}
	spec.Mounts = append(slices.Clone(spec.Mounts), sandbox.Mount{Host: w.workspace.Source, Inside: originalInside},
		sandbox.Mount{Host: filepath.Join(view, "hosts"), Inside: "/etc/hosts"})
	for _, name := range viewFolders {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: filepath.Join(view, name), Inside: name, Writable: true})
	}
	report, err := w.runSpawn(ctx, b, spec)
	if err != nil {
		_ = folder.Remove(view) // what stays goes with the workspace
		return report, err
	}
	w.views.mu.Lock()
	defer w.views.mu.Unlock()
	w.views.free = append(w.views.free, view)
	return report, nil
}

// RunApart runs a test binary once for each process. Each may write in the repository, finds it unchanged, and has
// the sandbox's ports to itself. reads are the paths of the repository that any of them looked at.
func (w *Workshop) RunApart(
	ctx context.Context, b Binary, scratch string, processes []Process,
) (exits []Exit, reads []string, _ error) {
	if len(processes) == 0 {
		return nil, nil, nil
	}
	p := newPlan(b, processes, homeInside, temporaryInside)
	p.View = &plan.View{Original: originalInside, Copy: sourceInside, Temporary: []string{homeInside, temporaryInside}}
	if len(processes) == 1 && processes[0].Idle == 0 {
		p.MemoryBytes = suiteMemory
	}
	p.View.Ask, p.View.Answer = w.environmentOf(b).Pipes()
	if b.Gets == Everything {
		p.Env = w.Environment().Variables()
	}
	spec, err := w.prepare(b, scratch, p)
	if err != nil {
		return nil, nil, err
	}
	reports, err := w.shareOut(ctx, b, spec, len(processes))
	if err != nil {
		return nil, nil, err
	}
	for _, report := range reports {
		exits, reads = append(exits, report.Exits...), append(reads, report.Reads...)
	}
	exits, err = inOrder(exits, len(processes))
	return exits, reads, err
}

// shareOut starts the sandboxes that some processes are sure to need, and more while the work lasts and the machine
// has room.
func (w *Workshop) shareOut(ctx context.Context, b Binary, spec sandbox.Spec, processes int) ([]plan.Report, error) {
	most := min(processes, mostSandboxes())
	reports, failures, ended := make([]plan.Report, most), make([]error, most), make(chan struct{}, most)
	var running sync.WaitGroup
	start := func(i int) {
		running.Go(func() {
			reports[i], failures[i] = w.runInView(ctx, b, spec)
			ended <- struct{}{}
		})
	}
	started := max(1, min(processes/worthASandbox, workers()-int(w.views.inUse.Load())))
	for i := range started {
		start(i)
	}
	for started < most {
		select {
		case <-ended: // so every process has been taken
			started = most
		case <-time.After(joinAfter):
			if w.hasRoom() {
				start(started)
				started++
			}
		}
	}
	running.Wait()
	return reports, cmp.Or(failures...)
}

// Tests that mostly wait can share a core.
func mostSandboxes() int { return 3 * workers() }

// hasRoom reports whether a core has no sandbox, or has nothing to do.
func (w *Workshop) hasRoom() bool {
	inUse := int(w.views.inUse.Load())
	load, _ := os.ReadFile("/proc/loadavg") // without it, no core counts as idle
	before, _, _ := strings.Cut(string(load), "/")
	runnable, err := strconv.Atoi(before[strings.LastIndexByte(before, ' ')+1:]) // this thread is among them
	return inUse < workers() || inUse < mostSandboxes() && err == nil && runnable <= workers()
}
