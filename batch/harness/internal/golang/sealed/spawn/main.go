//go:build go1.21 && linux

// Command spawn runs many short processes inside one sandbox, which costs far
// less than a sandbox for each. It reads a plan and prints each result as JSON.
// As `spawn watch` it runs one suite, and stops it if it hangs.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

type plan struct {
	Workers     int
	MemoryBytes uint64 // for each process
	Processes   []process
}

type process struct {
	Command, Env []string
	Dir          string
	Time         time.Duration
}

type result struct {
	ExitCode int
	TimedOut bool
	Duration time.Duration
	Output   []byte
}

func main() {
	if os.Args[1] == "watch" {
		os.Exit(watch(os.Args[2], os.Args[3], os.Args[4:]))
	}
	var p plan
	data, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err == nil {
		// Inherited, so that a runaway dies by itself at the same size on every machine.
		err = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: p.MemoryBytes, Max: p.MemoryBytes})
	}
	if err != nil {
		log.Fatal(err)
	}
	results := make([]result, len(p.Processes))
	slots := make(chan struct{}, p.Workers)
	var running sync.WaitGroup
	for i := range p.Processes {
		slots <- struct{}{}
		running.Add(1)
		go func(i int) {
			defer running.Done()
			results[i] = run(p.Processes[i])
			<-slots
		}(i)
	}
	running.Wait()
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {
		log.Fatal(err)
	}
}

func run(p process) result {
	ctx, cancel := context.WithTimeout(context.Background(), p.Time)
	defer cancel()
	var output ends
	cmd := exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = p.Env, p.Dir, &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second
	started := time.Now()
	if err := cmd.Start(); err != nil {
		// Not the process's fault, so it must not be read as a failed test.
		log.Fatal(err)
	}
	_ = cmd.Wait()                                      // the state says how it ended
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever it left running
	return result{cmd.ProcessState.ExitCode(), ctx.Err() != nil, time.Since(started), append(output.head, output.tail...)}
}

// ends keeps the start and the end of a process's output.
type ends struct{ head, tail []byte }

func (e *ends) Write(data []byte) (int, error) {
	const keep = 4096
	n := min(len(data), keep-len(e.head))
	e.head = append(e.head, data[:n]...)
	e.tail = append(e.tail, data[n:]...)
	e.tail = e.tail[max(0, len(e.tail)-keep):]
	return len(data), nil
}
