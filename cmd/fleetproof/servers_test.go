//go:build cluster || bench

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func freePorts(t *testing.T, n int) (ports []any) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// serve starts a server for the length of the test, and waits until ready succeeds.
func serve(t *testing.T, script string, ready func() error) *os.Process {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec "+script+" >log 2>&1")
	cmd.Dir = t.TempDir()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); ready() != nil; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(cmd.Dir + "/log")
			t.Fatalf("%s: %v\n%s", script, ready(), log)
		}
	}
	return cmd.Process
}

type temporalServer struct {
	*os.Process
	t       *testing.T
	address string
}

func startTemporal(t *testing.T) temporalServer {
	port := freePorts(t, 1)[0]
	address := fmt.Sprint("127.0.0.1:", port)
	process := serve(t, fmt.Sprint("temporal server start-dev --headless --db-filename temporal.db --ip 127.0.0.1 --port ", port), func() error {
		return exec.CommandContext(t.Context(), "temporal", "workflow", "count", "--address", address).Run()
	})
	return temporalServer{process, t, address}
}

// ask runs a command of Temporal's own client, and decodes its answer.
func (s temporalServer) ask(answer any, args ...string) {
	s.t.Helper()
	output, err := exec.CommandContext(s.t.Context(), "temporal", append(args, "--address", s.address, "--output", "json")...).Output()
	must(s.t, err, json.Unmarshal(output, answer))
}

// do repeats a command of Temporal's own client until the server takes it.
func (s temporalServer) do(args ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		output, err := exec.CommandContext(s.t.Context(), "temporal", append(args, "--address", s.address)...).CombinedOutput()
		if err == nil {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
}

// awaitBatch returns the workflow of a batch, other than the given one, once that has started its first part.
func (s temporalServer) awaitBatch(earlier string) string {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		var all []history
		s.ask(&all, "workflow", "list")
		for _, h := range all {
			if batch, isPart := strings.CutSuffix(h.Execution.WorkflowID, "-part-1"); isPart && batch != earlier {
				return batch
			}
		}
	}
	s.t.Fatal("no batch started a part")
	return ""
}

// A history is one workflow's, as the server counts it.
type history struct {
	Execution struct{ WorkflowID string }
	Status    string
	Events    int `json:"historyLength,string"`
	Bytes     int `json:"historySizeBytes,string"`
}

// histories is for when all workflows have ended. The server's list takes a moment to show that.
func (s temporalServer) histories() []history {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		var all []history
		s.ask(&all, "workflow", "list")
		if !slices.ContainsFunc(all, func(h history) bool { return h.Status != "WORKFLOW_EXECUTION_STATUS_COMPLETED" }) {
			return all
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("not all workflows completed: %v", all)
		}
	}
}
