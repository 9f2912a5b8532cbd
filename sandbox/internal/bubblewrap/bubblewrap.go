// Package bubblewrap is the sandbox backend that needs no engine.
package bubblewrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
	"github.com/fleetproof/fleetproof/sandbox/internal/session"
)

// Sandbox runs each command in new namespaces, on an empty root.
type Sandbox struct {
	program, version string
	// WithoutCgroup makes it behave as on a machine where no cgroup is writable.
	WithoutCgroup bool
}

// Open finds bwrap on the PATH.
func Open(ctx context.Context) (*Sandbox, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on the PATH")
	}
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("running bwrap: %w", err)
	}
	useDelegation()
	sweepCgroups()
	return &Sandbox{program: program, version: strings.TrimSpace(string(version))}, nil
}

// Identity implements sandbox.Sandbox.
func (b *Sandbox) Identity() sandbox.Identity {
	return sandbox.Identity{Backend: "bwrap", Version: b.version}
}

// Run implements sandbox.Sandbox.
func (b *Sandbox) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	s, err := session.Begin(ctx, spec)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer s.Close()
	if os.Geteuid() == 0 {
		s.Config.DropTo = launcher.Nobody
	}
	limits := b.limiter(s, spec.Limits)
	ending, err := b.execute(s, limits)
	ending.LimitedBy = limits.name()
	ending.Exceeded = limits.release()
	if err != nil {
		return sandbox.Result{}, err
	}
	return s.Result(ending)
}

// A limiter holds a tree of processes to the memory and process limits.
type limiter interface {
	name() string
	hold(pid int) error
	release() sandbox.Limit // returns the limit that was reached, if any
}

func (b *Sandbox) limiter(s *session.Session, limits sandbox.Limits) limiter {
	if !b.WithoutCgroup {
		if group, err := newCgroup(limits); err == nil {
			s.Config.MemoryBytes, s.Config.Processes = 0, 0
			return group
		}
	}
	// The rlimits only catch what outruns the watchdog. They are looser because
	// they count reserved memory, and the user's processes in other sandboxes.
	s.Config.MemoryBytes *= 4
	s.Config.Processes = max(4096, 4*s.Config.Processes)
	return newWatchdog(limits, s.Stop)
}

func (b *Sandbox) execute(s *session.Session, limits limiter) (session.Ending, error) {
	command, err := launcher.Command(s.Config.Args())
	if err != nil {
		return session.Ending{}, err
	}
	// bwrap waits for its options on this pipe, which gives the limiter time to
	// take hold, and keeps host paths out of the sandbox's process list.
	optionsIn, optionsOut, err := os.Pipe()
	if err != nil {
		return session.Ending{}, err
	}
	defer optionsIn.Close()
	defer optionsOut.Close()
	// Only the sandbox's first process holds this pipe, so its end of file means
	// that the kernel is taking down the whole process namespace.
	aliveIn, aliveOut, err := os.Pipe()
	if err != nil {
		return session.Ending{}, err
	}
	defer aliveIn.Close()

	cmd := exec.CommandContext(s.Context, b.program, append([]string{"--args", "3", "--sync-fd", "4"}, command...)...)
	cmd.Env = []string{}
	cmd.ExtraFiles = []*os.File{optionsIn, aliveOut}
	cmd.Stdout, cmd.Stderr = s.Output()
	cmd.WaitDelay = disposalTime
	err = cmd.Start()
	aliveOut.Close()
	if err != nil {
		return session.Ending{}, fmt.Errorf("starting bwrap: %w", err)
	}
	optionsIn.Close()
	if err = limits.hold(cmd.Process.Pid); err == nil {
		_, err = optionsOut.WriteString(strings.Join(options(s.Mounts), "\x00") + "\x00")
	}
	if err != nil {
		return session.Ending{}, errors.Join(fmt.Errorf("setting up bwrap: %w", err), cmd.Process.Kill(), cmd.Wait())
	}
	optionsOut.Close()

	outputClosed := !errors.Is(cmd.Wait(), exec.ErrWaitDelay)
	return session.Ending{ExitCode: cmd.ProcessState.ExitCode(), Disposed: outputClosed && closes(aliveIn)}, nil
}

const disposalTime = 10 * time.Second

func closes(pipe *os.File) bool {
	if pipe.SetReadDeadline(time.Now().Add(disposalTime)) != nil {
		return false
	}
	_, err := io.Copy(io.Discard, pipe)
	return err == nil
}

func options(mounts []sandbox.Mount) []string {
	args := strings.Fields(`--unshare-net --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try
		--hostname sandbox --die-with-parent --new-session --cap-drop ALL --proc /proc --dev /dev`)
	if os.Geteuid() == 0 {
		// A user namespace would only rename root. The launcher really changes
		// user, and gives these up as it does so.
		args = append(args, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP")
	} else {
		args = append(args, "--unshare-user")
	}
	for _, mount := range mounts {
		option := "--ro-bind"
		if mount.Writable {
			option = "--bind"
		}
		// Folders that bwrap makes on the way to a mount would be private to root.
		args = append(args, "--dir", path.Dir(mount.Inside), option, mount.Host, mount.Inside)
	}
	return append(args, "--remount-ro", "/dev", "--remount-ro", "/")
}
