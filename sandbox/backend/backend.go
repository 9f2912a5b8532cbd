// Package backend opens the sandbox that this machine can provide.
package backend

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/internal/bubblewrap"
	"github.com/fleetproof/fleetproof/sandbox/internal/container"
)

// The kinds that Open accepts.
const (
	Auto       = "auto"
	Container  = "container"
	Bubblewrap = "bwrap"
)

const (
	installHint  = "Install bubblewrap (apt install bubblewrap, or dnf install bubblewrap) and allow it user namespaces"
	appArmorHint = "AppArmor restricts user namespaces on this machine, as on Ubuntu 24.04 and later, and bubblewrap needs them. " +
		"Install and load the profile docs/examples/fleetproof.apparmor, with this program's path in it"
	containerHint = "Start Docker, or Podman's socket (systemctl --user start podman.socket), and set DOCKER_HOST if it listens elsewhere"
)

// Open returns a sandbox that has just been seen to start sealed. Auto prefers
// a container engine. image names the containers' image; empty means none.
func Open(ctx context.Context, kind, image string) (sandbox.Sandbox, error) {
	openContainer := func() (sandbox.Sandbox, error) {
		box, err := container.Open(ctx, image)
		return tried(ctx, box, err)
	}
	openBubblewrap := func() (sandbox.Sandbox, error) {
		box, err := bubblewrap.Open(ctx)
		return tried(ctx, box, err)
	}
	switch kind {
	case Container:
		box, err := openContainer()
		if err != nil {
			return nil, fmt.Errorf("no container sandbox: %w\n%s", err, containerHint)
		}
		return box, nil
	case Bubblewrap:
		box, err := openBubblewrap()
		if err != nil {
			return nil, fmt.Errorf("no bubblewrap sandbox: %w\n%s", err, bubblewrapHint())
		}
		return box, nil
	case Auto:
		box, containerErr := openContainer()
		if containerErr == nil {
			return box, nil
		}
		box, err := openBubblewrap()
		if err != nil {
			return nil, fmt.Errorf("no sandbox, and a repository's code never runs without one. Do one of these:\n  %s (%w)\n  %s (%w)",
				bubblewrapHint(), err, containerHint, containerErr)
		}
		return box, nil
	}
	return nil, fmt.Errorf("unknown sandbox %q: choose %s, %s or %s", kind, Auto, Container, Bubblewrap)
}

// bubblewrapHint names the likeliest reason why bubblewrap did not start. Root needs no user namespace.
func bubblewrapHint() string {
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") // only Ubuntu's kernels have it
	if _, err := exec.LookPath("bwrap"); err == nil && os.Geteuid() != 0 && strings.TrimSpace(string(restricted)) == "1" {
		return appArmorHint
	}
	return installHint
}

// tried starts an opened sandbox once, since a backend can be installed and still not work.
func tried(ctx context.Context, box sandbox.Sandbox, openErr error) (sandbox.Sandbox, error) {
	if openErr != nil {
		return nil, openErr
	}
	scratch, err := os.MkdirTemp("", "fleetproof-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	limits := sandbox.Limits{Time: time.Minute, MemoryBytes: 1 << 30, Processes: 128, OutputBytes: 1 << 16, FileBytes: 1 << 20}
	if _, err := box.Run(ctx, sandbox.Spec{Scratch: scratch, Limits: limits}); err != nil {
		return nil, err
	}
	return box, nil
}
