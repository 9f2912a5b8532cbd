//go:build go1.21 && linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
)

// run gives the process a file to write to, since a pipe would wake this program for every line.
func run(p *plan.Plan, i int, output *os.File) plan.Exit {
	defer output.Close()
	process, started := p.Processes[i], time.Now()
	nothing, err := os.Open(os.DevNull)
	must(err)
	defer nothing.Close()
	pid, err := syscall.ForkExec(p.Program, append([]string{p.Program}, process.Args...), &syscall.ProcAttr{
		Dir: p.Dir, Env: append(process.Env, p.Env...), Files: []uintptr{nothing.Fd(), output.Fd(), output.Fd()},
		Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	must(err)
	w := startWatch(pid, process, output)
	var status syscall.WaitStatus
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	must(err)
	exit := plan.Exit{Index: i, ExitCode: status.ExitStatus(), Duration: time.Since(started)}
	if timedOut, stalled := w.stop(); status.Signaled() {
		exit.TimedOut, exit.Stalled = timedOut, stalled
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL) // whatever it left running
	exit.Output = abridge(output, int64(process.Keep))
	return exit
}

// abridge returns keep bytes from each end of the output, and between them only the frames of top-level tests.
func abridge(output *os.File, keep int64) []byte {
	const longestLine, mostKept, largeFile = 4096, 1 << 20, 16 << 10
	size, err := output.Seek(0, io.SeekEnd)
	must(err)
	var kept []byte
	reader := bufio.NewReaderSize(io.NewSectionReader(output, 0, size), longestLine)
	for at := int64(0); at < size; {
		line, err := reader.ReadSlice('\n')
		if len(line) == 0 {
			must(err)
		}
		frame := bytes.LastIndexByte(line, plan.Frame)
		if at < keep || at+int64(len(line)) > size-keep {
			kept = append(kept, line...)
		} else if frame >= 0 && !bytes.ContainsRune(line[frame:], '/') && int64(len(kept)) < keep+mostKept {
			kept = append(kept, line[frame:]...)
		}
		at += int64(len(line))
	}
	if size > largeFile {
		must(output.Truncate(0)) // the file has to stay, as the claim
	}
	return kept
}
