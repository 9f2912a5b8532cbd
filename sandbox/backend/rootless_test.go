package backend_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

// Under root, TestContract never meets rootless Podman, where a mounted folder's owner differs inside and out.
func TestOutputArrivesFromRootlessPodman(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("TestContract covers it")
	}
	sandboxtest.RequirePodman(t)
	dir, err := os.MkdirTemp("", "fp") //nolint:usetesting // another user must get in, and Podman limits the length of paths
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// The range of ids that Podman needs is granted only within this command's own mount namespace.
	const script = `set -e
		go build -o "$0/misbehave" ./testdata/misbehave
		cp "$1" "$0/tests" && cd "$0" && mkdir run && chown -R nobody .
		echo nobody:2000000000:65536 >ids && mount --bind ids /etc/subuid && mount --bind ids /etc/subgid
		export HOME=$0 XDG_RUNTIME_DIR=$0/run TMPDIR=$0 FLEETPROOF_TEST_MISBEHAVE=$0/misbehave
		trap 'kill $(cat run/libpod/tmp/pause.pid)' EXIT
		setpriv --reuid nobody --regid nogroup --clear-groups ./tests -test.v -test.run 'TestContract/container/results'`
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, dir, os.Args[0])
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "CGO_ENABLED=0"), &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestContract/container/results") {
		t.Errorf("%v\n%s", err, output)
	}
}
