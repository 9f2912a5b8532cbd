//go:build go1.21 && linux

// Package driver calls a package's functions with the search's inputs, with
// and without mutants, and reports what each call did.
//
// The first process is a supervisor, which calls nothing. It hands each job to a
// worker, another start of the same binary, and tells why if that worker dies.
package driver

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const workerVariable = "FLEETPROOF_WORKER"

// The files that a worker inherits.
const (
	jobsFile = 3 + iota
	reportsFile
	progressFile
)

// Functions has, by symbol, a function that makes the call from a row of plain values, and returns plain values.
var Functions = map[string]any{}

// Main runs jobs until there are no more, and exits.
func Main() {
	run := supervise
	if os.Getenv(workerVariable) != "" {
		run = work
	}
	if err := run(); err != nil && !errors.Is(err, io.EOF) {
		log.Fatal("fleetproof driver: ", err)
	}
	os.Exit(0)
}

// work answers each job with a line for each report, and then an empty line.
func work() error {
	shared, err := mapProgress(os.NewFile(progressFile, "progress"))
	if err != nil {
		return err
	}
	jobs, reports := bufio.NewReader(os.NewFile(jobsFile, "jobs")), os.NewFile(reportsFile, "reports")
	debug.SetMaxStack(128 << 20)
	// Most heaps here are tiny, and would be collected hundreds of times a second.
	ballast := make([]byte, 16<<20)
	defer runtime.KeepAlive(ballast)
	// These load the zone and set timers up, while files and pipes can still be opened.
	_ = time.Local.String()
	time.Sleep(time.Nanosecond)
	if err := forbidEffects(); err != nil {
		return err
	}
	for {
		line, err := jobs.ReadBytes('\n')
		if err != nil {
			return err
		}
		var j job
		if err := json.Unmarshal(line, &j); err != nil {
			return err
		}
		goroutines := runtime.NumGoroutine()
		if err := newRunner(j, shared).run(json.NewEncoder(reports)); err != nil {
			return err
		}
		// What a call left running would disturb the next function's calls, and its memory would crowd other workers.
		var memory runtime.MemStats
		if runtime.ReadMemStats(&memory); runtime.NumGoroutine() > goroutines || memory.Sys > 192<<20 {
			shared.unfit.Store(true)
		}
		if _, err := reports.WriteString("\n"); err != nil {
			return err
		}
	}
}
