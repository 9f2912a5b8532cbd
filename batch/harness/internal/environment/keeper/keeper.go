// Package keeper runs a command inside a sandbox, beside the servers that it may need.
//
// The keeper listens on the servers' ports itself, and starts a server when something first connects. So tests that
// use none wait for none, and the keeper knows whose data to put back. Like the sandbox's launcher, it takes over in
// init when the running binary is started under its name.
package keeper

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"syscall"
)

// Paths inside the sandbox.
const (
	Program = "/keeper/fleetproof-keeper"
	// Prepared has a folder of data for each server, and Work is where the servers run on copies of those.
	Prepared = "/keeper/prepared"
	Work     = "/keeper/work"
	// Ask and Answer are named pipes. The command writes a line to one and waits for a line from the other:
	// "restore" puts back the servers' data, and "save" makes the present data what is put back.
	Ask    = Work + "/ask"
	Answer = Work + "/answer"
)

// Files in Work.
const (
	PlanFile = "plan.json"
	UsedFile = "used-" // with a server's name, it exists once something has connected to that
)

// ExitFailed is for a server that does not work. That ends the sandbox, so that it cannot pass for a failing test.
const ExitFailed = 124

// A Plan is what the keeper reads from PlanFile.
type Plan struct {
	Servers []Server
	// Lasting has the servers run on Prepared itself, which then keeps what the command did.
	Lasting bool
	// Warm names the servers that start before the command, so that its first test does not wait for them.
	Warm []string
}

// Data is the folder in which a server keeps its data.
func (p Plan) Data(server string) string {
	if p.Lasting {
		return path.Join(Prepared, server)
	}
	return path.Join(Work, server)
}

func init() {
	if len(os.Args) > 1 && os.Args[0] == Program {
		os.Exit(keep(os.Args[1:]))
	}
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "the sandbox's servers failed:", err)
		os.Exit(ExitFailed)
	}
}

func keep(command []string) (exitCode int) {
	var plan Plan
	content, err := os.ReadFile(path.Join(Work, PlanFile))
	must(errors.Join(err, json.Unmarshal(content, &plan)))
	var servers []*kept
	for _, server := range plan.Servers {
		if servers = append(servers, listenFor(server, plan)); slices.Contains(plan.Warm, server.Name) {
			servers[len(servers)-1].start()
		}
	}
	go obey(openPipe(Ask), openPipe(Answer), servers)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	must(cmd.Start())
	_ = cmd.Wait() // the status says more
	for _, server := range servers {
		server.end()
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

// openPipe opens both ends, so that it neither waits for the command nor ends with it.
func openPipe(name string) *os.File {
	must(syscall.Mkfifo(name, 0o600))
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	must(err)
	return pipe
}

func obey(ask, answer *os.File, servers []*kept) {
	for lines := bufio.NewScanner(ask); lines.Scan(); {
		for _, server := range servers {
			if lines.Text() == "save" {
				server.save()
			} else {
				server.restore()
			}
		}
		_, err := answer.WriteString("\n")
		must(err)
	}
}
