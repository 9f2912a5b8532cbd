//go:build go1.21 && linux

package main

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"time"
)

// watch runs verbose tests, and kills them when none has begun or ended for a while. It then makes the file stalled.
func watch(patience, stalled string, command []string) int {
	limit, err := time.ParseDuration(patience)
	if err != nil {
		log.Fatal(err)
	}
	timer := time.NewTimer(limit)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = progress{timer, limit}, os.Stderr, time.Second
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	go func() {
		<-timer.C
		if err := os.WriteFile(stalled, nil, 0o644); err != nil {
			log.Print(err)
		}
		_ = cmd.Process.Kill() // it may just have ended
	}()
	_ = cmd.Wait() // the state says how it ended
	return cmd.ProcessState.ExitCode()
}

// progress passes output on. What a test prints itself is no progress, since one that hangs may well keep logging.
type progress struct {
	timer *time.Timer
	limit time.Duration
}

func (p progress) Write(data []byte) (int, error) {
	for _, mark := range []string{"=== RUN ", "=== CONT ", "--- PASS: ", "--- FAIL: ", "--- SKIP: "} {
		if bytes.Contains(data, []byte(mark)) {
			p.timer.Reset(p.limit)
		}
	}
	return os.Stdout.Write(data)
}
