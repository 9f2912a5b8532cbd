package backend_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/backend"
	"github.com/fleetproof/fleetproof/sandbox/internal/bubblewrap"
	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

func TestContract(t *testing.T) {
	programs := t.TempDir()
	// The name is this process's own, so that leftovers can be told from another test run's.
	name := fmt.Sprintf("misbehave-%d", os.Getpid())
	build := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(programs, name), "./testdata/misbehave")
	if built := os.Getenv("FLEETPROOF_TEST_MISBEHAVE"); built != "" { // for a user with no toolchain
		build = exec.CommandContext(t.Context(), "cp", built, filepath.Join(programs, name))
	}
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.Chmod(programs, 0o777); err != nil {
		t.Fatal(err)
	}
	open := func(t *testing.T, kind string) subject {
		box, err := backend.Open(t.Context(), kind, "")
		if err != nil {
			t.Fatal(err)
		}
		return subject{box: box, programs: programs, name: name, containers: func() string { return "" }}
	}

	t.Run("bwrap", func(t *testing.T) { open(t, backend.Bubblewrap).keepsContract(t) })
	t.Run("bwrap after a kill", func(t *testing.T) { open(t, backend.Bubblewrap).isSweptAfterAKill(t, backend.Bubblewrap) })
	t.Run("bwrap without a cgroup", func(t *testing.T) {
		s := open(t, backend.Bubblewrap)
		s.box.(*bubblewrap.Sandbox).WithoutCgroup = true
		s.keepsContract(t)
	})
	t.Run("container", func(t *testing.T) {
		containers := startEngine(t)
		s := open(t, backend.Container)
		s.containers = containers
		s.keepsContract(t)
		t.Run("after a kill", func(t *testing.T) { s.isSweptAfterAKill(t, backend.Container) })
	})
}

// startEngine takes the machine's Docker in place of a new Podman if FLEETPROOF_TEST_DOCKER is set, as `make test-guest` does.
func startEngine(t *testing.T) (containers func() string) {
	if os.Getenv("FLEETPROOF_TEST_DOCKER") == "" {
		return sandboxtest.StartEngine(t)
	}
	return func() string {
		out, err := exec.CommandContext(t.Context(), "docker", "ps", "--all", "--quiet").Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
}

type subject struct {
	box            sandbox.Sandbox
	programs, name string
	containers     func() string
}

func (s subject) spec(t *testing.T, args ...string) sandbox.Spec {
	return s.specIn(t.TempDir(), args...)
}

func (s subject) specIn(scratch string, args ...string) sandbox.Spec {
	return sandbox.Spec{
		Command: append([]string{"/programs/bin/" + s.name}, args...),
		Scratch: scratch,
		Mounts:  []sandbox.Mount{{Host: s.programs, Inside: "/programs/bin"}},
		Limits:  sandbox.Limits{Time: 30 * time.Second, MemoryBytes: 256 << 20, Processes: 64, OutputBytes: 1 << 16, FileBytes: 1 << 20},
	}
}

// run also holds every command to leaving nothing behind.
func (s subject) run(t *testing.T, spec sandbox.Spec) sandbox.Result {
	t.Helper()
	result, err := s.box.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	if !result.Isolation.Disposed {
		t.Error("the result does not report disposal")
	}
	s.wantNothingLeft(t)
	return result
}

func (s subject) wantNothingLeft(t *testing.T) {
	t.Helper()
	if left := s.containers(); left != "" {
		t.Errorf("containers are left: %s", left)
	}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if command, _ := os.ReadFile(file); strings.Contains(string(command), "/programs/bin/"+s.name) {
			t.Errorf("a process is left: %q", command)
		}
	}
}

func (s subject) wantOutput(t *testing.T, want string, args ...string) {
	t.Helper()
	if result := s.run(t, s.spec(t, args...)); string(result.Stdout) != want {
		t.Errorf("%q printed %q (stderr %q), want %q", args, result.Stdout, result.Stderr, want)
	}
}

func (s subject) keepsContract(t *testing.T) {
	t.Run("results", s.returnsResults)
	t.Run("seal", s.isSealed)
	t.Run("limits", s.holdsLimits)
	t.Run("threads of the user", s.leavesCountingThreadsToTheCgroup)
}

// The rlimit on processes counts a user's threads all over the machine, so a low one fails builds on a busy host.
func (s subject) leavesCountingThreadsToTheCgroup(t *testing.T) {
	threadsIn := func(limits []byte) uint64 {
		soft := regexp.MustCompile(`Max processes +(\w+)`).FindSubmatch(limits)
		if soft == nil {
			t.Fatalf("no limit on processes in %q", limits)
		}
		threads, err := strconv.ParseUint(string(soft[1]), 10, 64)
		if err != nil {
			return math.MaxUint64 // unlimited
		}
		return threads
	}
	own, err := os.ReadFile("/proc/self/limits")
	if err != nil {
		t.Fatal(err)
	}
	result := s.run(t, s.spec(t, "limits"))
	const usualProcessIDs = 32768 // Podman lowers its own limit to the number that the kernel has
	inside, host := threadsIn(result.Stdout), min(threadsIn(own), usualProcessIDs)
	if byCgroup := result.Isolation.LimitedBy == "cgroup"; byCgroup && inside < host || !byCgroup && inside > 4096 {
		t.Errorf("limited by %s, the user may have %d threads; outside it is %d", result.Isolation.LimitedBy, inside, host)
	}
}

func (s subject) returnsResults(t *testing.T) {
	result := s.run(t, s.spec(t, "exit3"))
	if result.ExitCode != 3 || string(result.Stdout) != "to stdout" || string(result.Stderr) != "to stderr" || result.Exceeded != "" {
		t.Errorf("got exit %d, stdout %q, stderr %q, limit %q", result.ExitCode, result.Stdout, result.Stderr, result.Exceeded)
	}
	want := sandbox.Isolation{
		NoNetwork: true, ReadOnlyRoot: true, NoCapabilities: true, NoNewPrivileges: true, Unprivileged: true,
		LimitedBy: result.Isolation.LimitedBy, Disposed: true,
	}
	if result.Isolation != want || want.LimitedBy == "" {
		t.Errorf("isolation = %+v", result.Isolation)
	}
	t.Logf("limited by %s", want.LimitedBy)

	spec := s.spec(t, "write", "/scratch/result")
	s.run(t, spec)
	if got, err := os.ReadFile(filepath.Join(spec.Scratch, "result")); string(got) != "written" {
		t.Errorf("the output did not arrive: %q, %v", got, err)
	}

	spec, temporary := s.spec(t, "write", "/tmp/result"), t.TempDir()
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Host: temporary, Inside: "/tmp", Writable: true})
	s.run(t, spec)
	if _, err := os.Stat(filepath.Join(temporary, "result")); err != nil {
		t.Errorf("a folder that was given as /tmp: %v", err)
	}
}

func (s subject) isSealed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s.wantOutput(t, "refused", "dial", listener.Addr().String())

	t.Setenv("HOST_TOKEN", "secret")
	spec := s.spec(t, "env")
	spec.Env = []string{"GIVEN=1"}
	if got := s.run(t, spec).Stdout; string(got) != "[GIVEN=1]" {
		t.Errorf("environment = %s, want only what was given", got)
	}

	key := filepath.Join(t.TempDir(), "signing.key")
	if err := os.WriteFile(key, []byte("key"), 0o644); err != nil {
		t.Fatal(err)
	}
	s.wantOutput(t, "allowed", "read", "/programs/bin/"+s.name)
	s.wantOutput(t, "refused", "read", key)
	s.wantOutput(t, "refused", "read", "/proc/1/root"+key)
	for _, path := range []string{"/file", "/programs/bin/file", "/tmp/file", "/dev/shm/file", "/scratch/../file"} {
		s.wantOutput(t, "refused", "write", path)
	}

	probes, err := sandbox.Probe(t.Context(), s.box, t.TempDir(), key)
	if err != nil || len(probes) != 4 {
		t.Fatalf("probe = %v, %v", probes, err)
	}
	for _, probe := range probes {
		if !probe.Refused {
			t.Errorf("the probe could %s", probe.Name)
		}
	}
}

func (s subject) holdsLimits(t *testing.T) {
	spec := s.spec(t, "spin")
	spec.Limits.Time = 5 * time.Second
	if result := s.run(t, spec); result.Exceeded != sandbox.TimeLimit || len(result.Stdout) > 0 {
		t.Errorf("an endless loop ended with limit %q and output %q", result.Exceeded, result.Stdout)
	}
	for mode, limit := range map[string]sandbox.Limit{"memory": sandbox.MemoryLimit, "flood": sandbox.ProcessLimit} {
		result := s.run(t, s.spec(t, mode))
		if result.ExitCode == 0 || len(result.Stdout) > 0 {
			t.Errorf("%s was not stopped: exit %d, output %q", mode, result.ExitCode, result.Stdout)
		}
		// An engine holds these limits but does not always say when one was reached.
		if result.Exceeded != limit && (result.Exceeded != "" || s.box.Identity().Backend != backend.Container) {
			t.Errorf("%s ended with limit %q, want %q; stderr: %.300s", mode, result.Exceeded, limit, result.Stderr)
		}
	}
	if result := s.run(t, s.spec(t, "shout")); result.Exceeded != sandbox.OutputLimit || len(result.Stdout) > 1<<17 {
		t.Errorf("endless output ended with limit %q after %d bytes", result.Exceeded, len(result.Stdout))
	}
	s.wantOutput(t, "refused", "bigfile")
	s.wantOutput(t, "allowed", "orphan")

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if _, err := s.box.Run(ctx, s.spec(t, "sleep")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled command returned %v", err)
	}
	s.wantNothingLeft(t)
}
