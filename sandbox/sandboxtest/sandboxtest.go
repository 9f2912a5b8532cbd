// Package sandboxtest gives tests a real container engine.
package sandboxtest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// RequirePodman skips a test on a machine without it, and fails it in CI.
func RequirePodman(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("podman"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("podman is not installed")
		}
		t.Skip("podman is not installed; `make test` installs it")
	}
}

// StartEngine starts a Podman of the test's own, points DOCKER_HOST at it, and
// returns a function that lists its containers.
func StartEngine(t *testing.T) (containers func() string) {
	t.Helper()
	RequirePodman(t)
	dir, err := os.MkdirTemp("", "fp") //nolint:usetesting // Podman limits the length of these paths
	if err != nil {
		t.Fatal(err)
	}
	podman := func(args ...string) *exec.Cmd {
		return exec.CommandContext(context.WithoutCancel(t.Context()), "podman", append([]string{
			"--runtime", "runc", "--storage-driver", "vfs", "--cgroup-manager", "cgroupfs", "--events-backend", "none",
			"--root", dir + "/root", "--runroot", dir + "/run",
		}, args...)...)
	}
	socket := filepath.Join(dir, "api.sock")
	service := podman("system", "service", "--time=0", "unix://"+socket)
	service.Env = append(os.Environ(), "http_proxy=http://127.0.0.1:1") // Podman hands proxy settings to containers
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = service.Process.Signal(syscall.SIGTERM)
		_ = service.Wait()
		_ = podman("rmi", "--all", "--force").Run()
		_ = os.RemoveAll(dir)
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			conn.Close()
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("podman did not start: %v", err)
		}
	}
	t.Setenv("DOCKER_HOST", "unix://"+socket)
	return func() string {
		out, err := podman("ps", "--all", "--quiet").Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
}
