package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A Recorder is a sandbox that keeps account of what was enforced, so that no
// adapter can run something and leave it out of the records.
type Recorder struct {
	sandbox.Sandbox
	mu    sync.Mutex
	tally Tally
}

// A Tally is some sandboxes that no record has yet.
type Tally struct {
	results []sandbox.Result
	widest  sandbox.Limits
}

func (t *Tally) add(limits sandbox.Limits, results ...sandbox.Result) {
	t.results = append(t.results, results...)
	t.widest.Time = max(t.widest.Time, limits.Time)
	t.widest.MemoryBytes = max(t.widest.MemoryBytes, limits.MemoryBytes)
	t.widest.Processes = max(t.widest.Processes, limits.Processes)
}

// A SandboxError is a failure of the sandbox itself, and not of what ran in it.
type SandboxError struct{ error }

func (e SandboxError) Unwrap() error { return e.error }

// Run implements sandbox.Sandbox.
func (r *Recorder) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	result, err := r.Sandbox.Run(ctx, spec)
	if err := errors.Join(err, checkRoom(spec, result)); err != nil {
		return result, SandboxError{err}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.add(spec.Limits, sandbox.Result{Exceeded: result.Exceeded, Duration: result.Duration, Isolation: result.Isolation})
	return result, nil
}

// MoveTo sets the sandboxes since the last record aside, for a step whose work alternates with another's.
func (r *Recorder) MoveTo(t *Tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.add(r.tally.widest, r.tally.results...)
	r.tally = Tally{}
}

// Take sums up the sandboxes since the last record.
func (r *Recorder) Take() *runs.SandboxRecord {
	var t Tally
	r.MoveTo(&t)
	return r.Record(t)
}

// Record is nil for no sandbox. A property is claimed only if all of them had it.
func (r *Recorder) Record(t Tally) *runs.SandboxRecord {
	results, widest := t.results, t.widest
	if len(results) == 0 {
		return nil
	}
	all := func(held func(sandbox.Isolation) bool) bool {
		return !slices.ContainsFunc(results, func(result sandbox.Result) bool { return !held(result.Isolation) })
	}
	claim := func(words string, held func(sandbox.Isolation) bool) string {
		if all(held) {
			return words
		}
		return "not enforced"
	}
	identity := r.Identity()
	record := &runs.SandboxRecord{
		Backend: identity.Backend, Version: identity.Version, Image: identity.Image, ImageDigest: identity.ImageDigest,
		Starts: len(results), Finished: Now(),
		Isolation: runs.Isolation{
			Network:         claim("none", func(i sandbox.Isolation) bool { return i.NoNetwork }),
			Root:            claim("read-only", func(i sandbox.Isolation) bool { return i.ReadOnlyRoot }),
			Capabilities:    claim("all dropped", func(i sandbox.Isolation) bool { return i.NoCapabilities }),
			User:            claim("unprivileged", func(i sandbox.Isolation) bool { return i.Unprivileged }),
			Secrets:         "none: only the toolchain, source and dependencies are mounted, and no variable is inherited",
			NoNewPrivileges: runs.Flag(all(func(i sandbox.Isolation) bool { return i.NoNewPrivileges })),
			Disposable:      runs.Flag(all(func(i sandbox.Isolation) bool { return i.Disposed })),
			Limits:          runs.Limits{Seconds: widest.Time.Seconds(), Memory: fmt.Sprintf("%dm", widest.MemoryBytes>>20), Processes: widest.Processes},
		},
	}
	var limiters []string
	var total time.Duration
	for _, result := range results {
		total += result.Duration
		record.TimedOut = record.TimedOut || result.Exceeded == sandbox.TimeLimit
		limiters = append(limiters, result.Isolation.LimitedBy)
		if result.Exceeded != "" && !slices.Contains(record.Exceeded, string(result.Exceeded)) {
			record.Exceeded = append(record.Exceeded, string(result.Exceeded))
		}
	}
	record.Seconds = Seconds(total)
	slices.Sort(limiters)
	record.Isolation.Limits.EnforcedBy = strings.Join(slices.Compact(limiters), ", or ")
	return record
}
