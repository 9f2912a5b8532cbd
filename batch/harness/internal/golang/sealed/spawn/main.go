//go:build go1.21 && linux

// Command spawn runs many short processes inside one sandbox, which costs far
// less than a sandbox for each. It reads a plan, and prints a report as JSON.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"sync"
	"syscall"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
)

// must ends the program for what is not a process's fault, so that it cannot be read as a failed test.
func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	log.SetFlags(0)
	var p plan.Plan
	data, err := os.ReadFile(os.Args[1])
	must(err)
	must(json.Unmarshal(data, &p))
	// Inherited, so that a runaway dies by itself at the same size on every machine.
	must(syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: p.MemoryBytes, Max: p.MemoryBytes}))
	var report plan.Report
	if p.View != nil {
		report = runInView(&p)
	} else {
		report = runAtOnce(&p)
	}
	must(json.NewEncoder(os.Stdout).Encode(report))
}

// claim returns the file for a process's output, or nil if another worker or sandbox has taken the process.
func claim(p *plan.Plan, i int) *os.File {
	output, err := os.OpenFile(fmt.Sprint(p.Work, "/output-", i), os.O_RDWR|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	must(err)
	return output
}

func runAtOnce(p *plan.Plan) plan.Report {
	exits := make([]plan.Exit, len(p.Processes))
	var running sync.WaitGroup
	for worker := 0; worker < p.Workers; worker++ {
		running.Add(1)
		go func() {
			defer running.Done()
			for i := range p.Processes {
				if output := claim(p, i); output != nil {
					exits[i] = run(p, i, output)
				}
			}
		}()
	}
	running.Wait()
	return plan.Report{Exits: exits}
}

func restoreServers(v plan.View) {
	must(os.WriteFile(v.Ask, []byte("restore\n"), 0))
	answer, err := os.Open(v.Answer)
	must(err)
	defer answer.Close()
	_, err = answer.Read(make([]byte, 1))
	must(err)
}

func runInView(p *plan.Plan) (report plan.Report) {
	v := openView(*p.View)
	for i := range p.Processes {
		if output := claim(p, i); output != nil {
			if len(report.Exits) > 0 && v.Ask != "" {
				restoreServers(v.View)
			}
			testLog := fmt.Sprint(p.Work, "/log-", i)
			p.Processes[i].Args = append(p.Processes[i].Args, "-test.testlogfile="+testLog)
			report.Exits = append(report.Exits, run(p, i, output))
			v.reset(loggedPaths(testLog, p.Dir))
		}
	}
	for name := range v.reads {
		report.Reads = append(report.Reads, name)
	}
	return report
}
