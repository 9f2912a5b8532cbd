// Package session holds what every backend does around one command: checking
// the spec, keeping time, bounding output and reading the launcher's report.
package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/internal/inside"
	"github.com/fleetproof/fleetproof/sandbox/internal/launcher"
)

// The launcher's report shares stdout with the command but not its allowance.
const reportBytes = 512

// A Session is one command on its way through a backend.
type Session struct {
	// Context ends when the command must stop: by Stop, a limit or the caller.
	Context context.Context
	Mounts  []sandbox.Mount // the spec's, the scratch folder and the launcher
	Config  inside.Config

	caller  context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	started time.Time

	mu             sync.Mutex
	stdout, stderr bytes.Buffer
	room           int
}

type limitError struct{ limit sandbox.Limit }

func (e limitError) Error() string { return "reached the limit on " + string(e.limit) }

// Begin prepares spec and starts its clock. The caller must Close the session.
func Begin(ctx context.Context, spec sandbox.Spec) (*Session, error) {
	limits := spec.Limits
	if min(int64(limits.Time), limits.MemoryBytes, int64(limits.Processes), int64(limits.OutputBytes), limits.FileBytes) <= 0 {
		return nil, fmt.Errorf("every sandbox limit must be positive: %+v", limits)
	}
	mounts, err := prepareMounts(spec)
	if err != nil {
		return nil, err
	}
	s := &Session{
		Mounts: mounts,
		Config: inside.Config{
			Command: spec.Command, Env: spec.Env, Dir: cmp.Or(spec.Dir, sandbox.ScratchDir),
			FileBytes: uint64(limits.FileBytes), MemoryBytes: uint64(limits.MemoryBytes), Processes: uint64(limits.Processes),
		},
		caller: ctx, started: time.Now(), room: limits.OutputBytes + reportBytes,
	}
	s.Context, s.cancel = context.WithCancelCause(ctx)
	s.timer = time.AfterFunc(limits.Time, func() { s.Stop(sandbox.TimeLimit) })
	return s, nil
}

func prepareMounts(spec sandbox.Spec) ([]sandbox.Mount, error) {
	files, err := launcher.Files()
	if err != nil {
		return nil, err
	}
	mounts := append([]sandbox.Mount{{Host: spec.Scratch, Inside: sandbox.ScratchDir, Writable: true}}, spec.Mounts...)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		mounts = append(mounts, sandbox.Mount{Host: files[path], Inside: path})
	}
	for _, mount := range mounts {
		// An engine would create a missing folder, and hide the mistake.
		if _, err := os.Stat(mount.Host); err != nil {
			return nil, fmt.Errorf("mounting %s: %w", mount.Inside, err)
		}
		if mount.Writable {
			if err := sandbox.Grant(mount.Host); err != nil {
				return nil, err
			}
		}
	}
	return mounts, nil
}

// Stop ends the command because it reached limit. The first cause stands.
func (s *Session) Stop(limit sandbox.Limit) { s.cancel(limitError{limit}) }

// Close releases the session's clock.
func (s *Session) Close() {
	s.timer.Stop()
	s.cancel(nil)
}

// Output returns the writers for the command's stdout and stderr.
func (s *Session) Output() (stdout, stderr io.Writer) {
	return boundedWriter{s, &s.stdout}, boundedWriter{s, &s.stderr}
}

type boundedWriter struct {
	session *Session
	buffer  *bytes.Buffer
}

func (w boundedWriter) Write(data []byte) (int, error) {
	w.session.mu.Lock()
	defer w.session.mu.Unlock()
	kept := data[:min(len(data), w.session.room)]
	w.buffer.Write(kept)
	w.session.room -= len(kept)
	if len(kept) < len(data) {
		w.session.Stop(sandbox.OutputLimit)
	}
	return len(data), nil
}

// An Ending is what a backend knows once the command is gone.
type Ending struct {
	ExitCode  int
	Exceeded  sandbox.Limit // a limit that the kernel held without stopping the session
	LimitedBy string        // what holds the limits, unless the launcher saw a cgroup
	Disposed  bool
}

// Result combines the backend's ending with the launcher's report.
func (s *Session) Result(ending Ending) (sandbox.Result, error) {
	if err := s.caller.Err(); err != nil {
		return sandbox.Result{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var stopped limitError
	errors.As(context.Cause(s.Context), &stopped)

	line, stdout, _ := bytes.Cut(s.stdout.Bytes(), []byte("\n"))
	var report inside.Report
	if json.Unmarshal(line, &report) != nil {
		cause := cmp.Or(string(bytes.TrimSpace(s.stderr.Bytes())), string(cmp.Or(stopped.limit, ending.Exceeded)))
		return sandbox.Result{}, fmt.Errorf("the sandbox did not start (exit %d): %s", ending.ExitCode, cause)
	}
	if report.Error != "" {
		return sandbox.Result{}, errors.New(report.Error)
	}
	if report.Cgroup {
		ending.LimitedBy = "cgroup"
	}
	return sandbox.Result{
		ExitCode: ending.ExitCode, Stdout: stdout, Stderr: s.stderr.Bytes(),
		Exceeded: cmp.Or(stopped.limit, ending.Exceeded), Duration: time.Since(s.started),
		Isolation: sandbox.Isolation{
			NoNetwork: report.NoNetwork, ReadOnlyRoot: report.ReadOnlyRoot, NoCapabilities: report.NoCapabilities,
			NoNewPrivileges: report.NoNewPrivileges, Unprivileged: report.Unprivileged,
			LimitedBy: ending.LimitedBy, Disposed: ending.Disposed,
		},
	}, nil
}
