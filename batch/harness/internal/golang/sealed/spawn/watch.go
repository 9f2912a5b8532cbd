//go:build go1.21 && linux

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
)

const watchInterval = 40 * time.Millisecond

// A watch holds a process to its limits. Most processes end before its first look.
type watch struct {
	pid    int
	limits plan.Process
	output *os.File

	mu                       sync.Mutex
	timer                    *time.Timer
	started, active, framed  time.Time
	read, ticks              int64
	ended, timedOut, stalled bool
}

func startWatch(pid int, limits plan.Process, output *os.File) *watch {
	now := time.Now()
	w := &watch{pid: pid, limits: limits, output: output, started: now, active: now, framed: now}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(watchInterval, w.look)
	return w
}

func (w *watch) stop() (timedOut, stalled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.ended = true
	return w.timedOut, w.stalled
}

func (w *watch) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return
	}
	now := time.Now()
	if w.hasNewFrame() {
		w.framed, w.active = now, now
	} else if w.limits.Idle > 0 && w.works() {
		w.active = now
	}
	w.timedOut = now.Sub(w.started) > w.limits.Time || w.limits.Idle > 0 && now.Sub(w.active) > w.limits.Idle
	w.stalled = !w.timedOut && w.limits.Patience > 0 && now.Sub(w.framed) > w.limits.Patience
	if w.timedOut || w.stalled {
		_ = syscall.Kill(w.pid, syscall.SIGKILL) // it may just have ended
		return
	}
	w.timer.Reset(watchInterval)
}

// hasNewFrame passes over what a test prints itself, since one that hangs may well keep logging.
func (w *watch) hasNewFrame() (found bool) {
	chunk := make([]byte, 32<<10)
	for n := len(chunk); n == len(chunk); w.read += int64(n) {
		n, _ = w.output.ReadAt(chunk, w.read) // it ends where the process has got to
		for _, mark := range []string{"=== RUN ", "=== CONT ", "--- "} {
			found = found || bytes.Contains(chunk[:n], []byte(string(plan.Frame)+mark))
		}
	}
	return found
}

// works reports whether the process or one that it started has used the processor since the last look, or waits for it.
func (w *watch) works() bool {
	const state, userTicks, systemTicks = 0, 11, 12
	var ticks int64
	runnable := false
	threads, _ := filepath.Glob("/proc/[0-9]*/task/*/stat") // the pattern is valid
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread) // it may just have ended
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= systemTicks || isOwn(thread) {
			continue
		}
		user, _ := strconv.ParseInt(string(fields[userTicks]), 10, 64)
		system, _ := strconv.ParseInt(string(fields[systemTicks]), 10, 64)
		ticks += user + system
		runnable = runnable || fields[state][0] == 'R' || fields[state][0] == 'D'
	}
	before := w.ticks
	w.ticks = ticks
	return runnable || ticks != before
}

func isOwn(thread string) bool {
	own, _ := filepath.Match("/proc/"+strconv.Itoa(os.Getpid())+"/task/*/stat", thread) // the pattern is valid
	return own
}
