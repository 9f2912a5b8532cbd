package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/fleetproof/fleetproof/sandbox/internal/inside"
	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
)

// A ProbeResult says whether the sandbox refused one thing that it must refuse.
type ProbeResult struct {
	Name    string
	Refused bool
}

// Probe tries to get out of box from the inside: to reach a listener that it
// opens on the host's loopback, to see a variable, to read secretFile, and to
// write outside the scratch folder. It works in a new folder under workDir.
func Probe(ctx context.Context, box Sandbox, workDir, secretFile string) ([]ProbeResult, error) {
	// Failing to read a file that is not there would prove nothing.
	if _, err := os.Stat(secretFile); err != nil {
		return nil, fmt.Errorf("probing the sandbox: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening the probe's listener: %w", err)
	}
	defer listener.Close()

	dir, err := os.MkdirTemp(workDir, "probe-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	scratch, source := filepath.Join(dir, "scratch"), filepath.Join(dir, "source")
	for _, folder := range []string{scratch, source} {
		if err := os.Mkdir(folder, 0o755); err != nil {
			return nil, err
		}
	}
	// Open to all, so that only the mount can be what refuses the write.
	if err := os.Chmod(source, 0o777); err != nil {
		return nil, err
	}

	command, err := launcher.Command(inside.Targets{
		Port:    listener.Addr().(*net.TCPAddr).Port,
		Secret:  secretFile,
		Scratch: ScratchDir,
		Outside: []string{"/", "/source", "/tmp", "/var/tmp", "/run", "/dev", "/dev/shm", "/etc"},
	}.Args())
	if err != nil {
		return nil, err
	}
	result, err := box.Run(ctx, Spec{
		Command: command,
		Scratch: scratch,
		Mounts:  []Mount{{Host: source, Inside: "/source"}},
		Limits:  Limits{Time: time.Minute, MemoryBytes: 1 << 30, Processes: 128, OutputBytes: 1 << 16, FileBytes: 1 << 20},
	})
	if err != nil {
		return nil, err
	}
	var reached inside.Reached
	if err := json.Unmarshal(result.Stdout, &reached); err != nil {
		return nil, fmt.Errorf("the sandbox probe exited %d without an answer: %s", result.ExitCode, result.Stderr)
	}
	if !reached.Scratch {
		return nil, fmt.Errorf("the sandbox cannot write to its scratch folder under %s", workDir)
	}
	return []ProbeResult{
		{"reach a listener outside", !reached.Listener},
		{"see an environment variable", !reached.Variable},
		{"read the signing key", !reached.Secret},
		{"write outside the scratch folder", reached.Outside == 0},
	}, nil
}
