package environment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/keeper"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/sandbox"
)

// What the servers and their keeper may take, beside a command's own limits.
const (
	serverMemory    = 512 << 20
	serverProcesses = 256
)

// Pipes are where a command asks for the servers' data to be saved or put back. They are empty without a server.
func (e *Environment) Pipes() (ask, answer string) {
	if e == nil || len(e.services) == 0 {
		return "", ""
	}
	return keeper.Ask, keeper.Answer
}

// Run runs a suite's command beside servers of its own, which start with the prepared data and end with it.
// If it used one, reads are the paths of the repository that their data came from.
func (e *Environment) Run(
	ctx context.Context, in sandbox.Sandbox, suite string, spec sandbox.Spec,
) (_ sandbox.Result, reads []string, _ error) {
	if e == nil || len(e.services) == 0 {
		result, err := in.Run(ctx, spec)
		return result, nil, err
	}
	var plan keeper.Plan
	for _, s := range e.services {
		if _, uses := e.users.Load([2]string{suite, s.kind.Name}); uses {
			plan.Warm = append(plan.Warm, s.kind.Name)
		}
	}
	result, used, err := e.keep(ctx, in, spec, e.services, plan)
	for _, name := range used {
		e.users.Store([2]string{suite, name}, true)
		reads = e.filledBy
	}
	return result, reads, err
}

// keep runs a command under the keeper, and names the servers that it connected to.
func (e *Environment) keep(
	ctx context.Context, in sandbox.Sandbox, spec sandbox.Spec, services []*service, plan keeper.Plan,
) (_ sandbox.Result, used []string, _ error) {
	work, err := folder.New(e.Scratch)
	if err != nil {
		return sandbox.Result{}, nil, err
	}
	e.spares.moveInto(work, services)
	defer e.spares.add(work)
	self, err := os.Executable()
	mounts := append(server.Libraries(),
		sandbox.Mount{Host: self, Inside: keeper.Program}, sandbox.Mount{Host: work, Inside: keeper.Work, Writable: true},
		sandbox.Mount{Host: e.prepared, Inside: keeper.Prepared, Writable: plan.Lasting})
	for _, name := range etcFiles {
		mounts = append(mounts, sandbox.Mount{Host: filepath.Join(e.etc, name), Inside: "/etc/" + name})
	}
	for _, s := range services {
		started := s.kind.Start(s.Installed, s.clients, plan.Data(s.kind.Name))
		started.Name, started.Ports = s.kind.Name, server.Ports(s.clients)
		plan.Servers, mounts = append(plan.Servers, started), append(mounts, s.Mounts...)
	}
	content, planErr := json.Marshal(plan)
	if err := errors.Join(err, planErr, os.WriteFile(filepath.Join(work, keeper.PlanFile), content, 0o644)); err != nil {
		return sandbox.Result{}, nil, err
	}
	spec.Command, spec.Mounts = append([]string{keeper.Program}, spec.Command...), merge(mounts, spec.Mounts)
	spec.Limits.MemoryBytes += serverMemory
	spec.Limits.Processes += serverProcesses
	result, err := in.Run(ctx, spec)
	for _, s := range plan.Servers {
		if _, unused := os.Lstat(filepath.Join(work, keeper.UsedFile+s.Name)); unused == nil {
			used = append(used, s.Name)
		}
	}
	return result, used, err
}

// merge keeps the first mount at each place, and none that a folder of the system already shows.
func merge(ours, theirs []sandbox.Mount) (merged []sandbox.Mount) {
	all, system := slices.Concat(ours, theirs), slices.Concat(server.Libraries(), server.Programs())
	for _, mount := range all {
		shown := slices.ContainsFunc(system, func(outer sandbox.Mount) bool {
			return strings.HasPrefix(mount.Inside, outer.Inside+"/") && slices.Contains(all, outer)
		})
		if !shown && !slices.ContainsFunc(merged, func(m sandbox.Mount) bool { return m.Inside == mount.Inside }) {
			merged = append(merged, mount)
		}
	}
	return merged
}

var etcFiles = []string{"hosts", "passwd", "nsswitch.conf"}

// writeEtc leads every server's name to the sandbox itself, and names its user, without which PostgreSQL refuses.
func (e *Environment) writeEtc(services []*service) (err error) {
	if e.etc, err = folder.New(e.Scratch); err != nil {
		return err
	}
	hosts, user := "127.0.0.1 localhost\n", os.Geteuid()
	for _, s := range services {
		hosts += "127.0.0.1 " + strings.Join(s.hosts(), " ") + "\n"
	}
	if user == 0 {
		const nobody = 65534
		user = nobody
	}
	return folder.Edit(e.etc, map[string][]byte{
		"hosts": []byte(hosts), "passwd": fmt.Appendf(nil, "nobody:x:%d:%[1]d::/nonexistent:/bin/sh\n", user),
		"nsswitch.conf": []byte("hosts: files\npasswd: files\n"),
	})
}
