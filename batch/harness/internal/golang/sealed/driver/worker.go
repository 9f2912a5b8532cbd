//go:build go1.21 && linux

package driver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/hooks"
)

// machines have the variables that differ elsewhere.
var machines = map[string][]string{
	"east": {"TZ=Pacific/Chatham", "GOMAXPROCS=3", "LANG=ja_JP.UTF-8", "USER=east", "HOME=" + otherHome, "TMPDIR=" + otherHome},
	"west": {"TZ=Etc/GMT+12", "GOMAXPROCS=1", "LANG=de_DE.UTF-8", "USER=west", "HOME=" + otherHome, "TMPDIR=" + otherHome},
}

const otherHome = scratch + "/elsewhere"

// A worker is the supervisor's side of a process that makes calls.
type worker struct {
	cmd           *exec.Cmd
	jobs, reports *os.File
	lines         *bufio.Reader
	progress      *progress
	said          tail
	used, overran bool
}

func startWorker(elsewhere string) (*worker, error) {
	jobsIn, jobsOut, jobsErr := os.Pipe()
	reportsIn, reportsOut, reportsErr := os.Pipe()
	shared, err := os.CreateTemp(scratch, "progress")
	if err = errors.Join(jobsErr, reportsErr, err, os.MkdirAll(otherHome, 0o755)); err != nil {
		return nil, err
	}
	defer jobsIn.Close()
	defer reportsOut.Close()
	defer shared.Close()
	if err := errors.Join(os.Remove(shared.Name()), shared.Truncate(int64(progressSize))); err != nil {
		return nil, err
	}
	w := &worker{cmd: exec.Command(os.Args[0]), jobs: jobsOut, reports: reportsIn, lines: bufio.NewReader(reportsIn)}
	if w.progress, err = mapProgress(shared); err != nil {
		return nil, err
	}
	// The package's start-up may have changed this process's environment and folder.
	environment, err := os.ReadFile("/proc/self/environ")
	if err != nil {
		return nil, err
	}
	w.cmd.Env, w.cmd.Dir = strings.Split(string(environment)+workerVariable+"=1", "\x00"), os.Getenv(folderVariable)
	w.cmd.Env = append(w.cmd.Env, machines[elsewhere]...)
	w.cmd.Stderr, w.cmd.ExtraFiles = &w.said, []*os.File{jobsIn, reportsOut, shared}
	w.cmd.SysProcAttr, w.cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	return w, w.cmd.Start()
}

// perform fills in a task's outcome, and reports whether the worker can take another.
func (w *worker) perform(t *task) (fit bool, err error) {
	w.progress.calls.Store(0)
	w.progress.unaffordable.Store(0)
	w.said.forget()
	w.used, t.outcome = true, outcome{}
	stopWatching := w.watch(t.Budget)
	_, err = w.jobs.Write(t.line)
	for err == nil {
		var line []byte
		if line, err = w.lines.ReadBytes('\n'); err == nil && len(line) == 1 {
			t.outcome.Unaffordable = w.progress.unaffordable.Load()
			return !stopWatching() && !w.progress.unfit.Load(), nil
		} else if err == nil && json.Valid(line) {
			t.outcome.Reports = append(t.outcome.Reports, line)
		}
	}
	_ = w.cmd.Wait() // the state says how it ended
	ending, message := whyDead(w.cmd.ProcessState.ExitCode(), string(w.said.text))
	if w.overran = stopWatching(); w.overran {
		ending, message = stalled, ""
	}
	if w.progress.calls.Load() == 0 {
		return false, fmt.Errorf("a worker %s before its first call: %s", ending, w.said.text)
	}
	t.outcome.Death = &death{w.progress.at.Load(), w.progress.mutant.Load(), ending, message}
	return false, nil
}

// watch kills the worker if one call or the whole job takes too long. stop reports whether it did.
func (w *worker) watch(b budget) (stop func() (killed bool)) {
	const looksPerLimit = 4
	done, killed := make(chan struct{}), make(chan bool)
	go func() {
		ticker := time.NewTicker(time.Duration(b.CallSeconds) * time.Second / looksPerLimit)
		defer ticker.Stop()
		deadline := time.Now().Add(time.Duration(b.JobSeconds) * time.Second)
		for last, idle := int64(0), 0; idle < looksPerLimit && time.Now().Before(deadline); idle++ {
			select {
			case <-done:
				killed <- false
				return
			case <-ticker.C:
			}
			// Start-up is no call, and has the job's time.
			if now := w.progress.calls.Load(); now != last || now == 0 {
				last, idle = now, -1
			}
		}
		w.kill()
		killed <- true
	}()
	return func() bool {
		close(done)
		return <-killed
	}
}

// kill also ends whatever the worker left running.
func (w *worker) kill() { _ = syscall.Kill(-w.cmd.Process.Pid, syscall.SIGKILL) }

func (w *worker) end() {
	w.kill()
	_ = w.cmd.Wait() // how it ends no longer matters
	w.jobs.Close()
	w.reports.Close()
	w.progress.unmap()
}

func whyDead(exitCode int, said string) (ending, message string) {
	_, barred, isBarred := strings.Cut(said, hooks.BarredMarker)
	_, trace, refused := strings.Cut(said, "SIGSYS")
	switch {
	case isBarred && exitCode == hooks.ExitBarred:
		line, _, _ := strings.Cut(barred, "\n")
		reason, why, _ := strings.Cut(line, " ")
		if reason == needsNetwork {
			return needsNetwork, why
		}
		return hasEffects, why
	case refused:
		for _, frame := range []string{"\nnet.", "\nnet/http.", "\nsyscall.socket(", "\nsyscall.Socket("} {
			if strings.Contains(trace[:min(len(trace), 4096)], frame) {
				return needsNetwork, ""
			}
		}
		return hasEffects, ""
	case strings.Contains(said, "fatal error: stack overflow"):
		return overflowed, "stack overflow"
	case strings.Contains(said, "fatal error: all goroutines are asleep"):
		return stalled, ""
	}
	return died, ""
}

// A tail keeps the end of what a worker has written.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const keep = 128 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, data...); len(t.text) > 2*keep {
		t.text = bytes.Clone(t.text[len(t.text)-keep:])
	}
	return len(data), nil
}

func (t *tail) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
}
