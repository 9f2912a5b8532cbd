//go:build bench

package main

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// given returns a value that `make bench` passes on.
func given(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv("FLEETPROOF_BENCH_" + name)
	if value == "" {
		t.Fatalf("FLEETPROOF_BENCH_%s is not set; use make bench", name)
	}
	return value
}

// A cost is what one command took, with its children.
type cost struct {
	wall, cpu time.Duration
	peakMB    int64 // of the largest process
}

func measure(t *testing.T, program string, args ...string) cost {
	t.Helper()
	// What earlier steps wrote should not be flushed on this one's time.
	syscall.Sync()
	cmd := exec.CommandContext(t.Context(), program, args...)
	started := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output[max(len(output)-2000, 0):])
	}
	state := cmd.ProcessState
	return cost{time.Since(started).Round(10 * time.Millisecond), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10}
}

func (c cost) over(other cost) float64 { return c.wall.Seconds() / other.wall.Seconds() }
