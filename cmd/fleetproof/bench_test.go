//go:build bench

package main

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// given returns a value that `make bench` passes on.
func given(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv("FLEETPROOF_BENCH_" + name)
	if value == "" {
		t.Fatalf("FLEETPROOF_BENCH_%s is not set; use make bench", name)
	}
	return value
}

// A cost is what one command took.
type cost struct {
	wall   time.Duration
	busy   float64       // the percentage of all the machine's cores; a sandbox's time is not counted as its parent's
	peakMB uint64        // of the command's own process
	cpu    time.Duration // of the command and the children that it waited for
}

func measure(t *testing.T, program string, args ...string) cost {
	t.Helper()
	return measureCommand(t, exec.CommandContext(t.Context(), program, args...))
}

func measureCommand(t *testing.T, cmd *exec.Cmd) cost {
	t.Helper()
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	// What earlier steps wrote should not be flushed on this one's time.
	syscall.Sync()
	started, idle := time.Now(), idleSeconds(t)
	must(t, cmd.Start())
	// The kernel's own figure would be that of the largest child, a compiler.
	peak := make(chan uint64)
	go func() {
		var highest uint64
		for process, err := procfs.NewProc(cmd.Process.Pid); err == nil; time.Sleep(50 * time.Millisecond) {
			var status procfs.ProcStatus
			status, err = process.NewStatus()
			highest = max(highest, status.VmHWM)
		}
		peak <- highest
	}()
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, output.Bytes()[max(output.Len()-2000, 0):])
	}
	wall, cpu := time.Since(started), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	return cost{wall.Round(10 * time.Millisecond), 100 - 100*(idleSeconds(t)-idle)/wall.Seconds(), <-peak >> 20, cpu.Round(10 * time.Millisecond)}
}

// idleSeconds is the mean over the cores, since the machine started.
func idleSeconds(t *testing.T) float64 {
	system, err := procfs.NewDefaultFS()
	must(t, err)
	stat, err := system.Stat()
	must(t, err)
	return (stat.CPUTotal.Idle + stat.CPUTotal.Iowait) / float64(len(stat.CPU))
}

func (c cost) over(other cost) float64 { return c.wall.Seconds() / other.wall.Seconds() }
