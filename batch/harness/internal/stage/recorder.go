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
	tally Tally
}

// A Tally is some sandboxes that no record has yet.
type Tally struct {
	mu     sync.Mutex
	record *runs.SandboxRecord
}

type tallyKey struct{}

// Tallied keeps the sandboxes of some work apart from those of the work that runs beside it.
func Tallied(ctx context.Context) (context.Context, *Tally) {
	tally := &Tally{}
	return context.WithValue(ctx, tallyKey{}, tally), tally
}

// Take sums up the sandboxes since the last record. It is nil for none.
func (t *Tally) Take() (record *runs.SandboxRecord) {
	t.mu.Lock()
	defer t.mu.Unlock()
	record, t.record = t.record, nil
	return record
}

// Add takes over sandboxes that were tallied apart.
func (t *Tally) Add(record *runs.SandboxRecord) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record = JoinRecords(t.record, record)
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
	tally, apart := ctx.Value(tallyKey{}).(*Tally)
	if !apart {
		tally = &r.tally
	}
	tally.Add(r.recordOf(spec.Limits, result))
	return result, nil
}

// Take sums up the sandboxes since the last record, but for those that were tallied apart.
func (r *Recorder) Take() *runs.SandboxRecord { return r.tally.Take() }

// Add has the next record include sandboxes whose own was dropped with their work.
func (r *Recorder) Add(record *runs.SandboxRecord) { r.tally.Add(record) }

const notEnforced = "not enforced"

func (r *Recorder) recordOf(limits sandbox.Limits, result sandbox.Result) *runs.SandboxRecord {
	claim := func(held bool, words string) string {
		if held {
			return words
		}
		return notEnforced
	}
	identity, seal := r.Identity(), result.Isolation
	record := &runs.SandboxRecord{
		Backend: identity.Backend, Version: identity.Version, Image: identity.Image, ImageDigest: identity.ImageDigest,
		Starts: 1, Seconds: Seconds(result.Duration), TimedOut: result.Exceeded == sandbox.TimeLimit, Finished: Now(),
		Isolation: runs.Isolation{
			Network: claim(seal.NoNetwork, "none"), Root: claim(seal.ReadOnlyRoot, "read-only"),
			Capabilities: claim(seal.NoCapabilities, "all dropped"), User: claim(seal.Unprivileged, "unprivileged"),
			Secrets:         "none: only the toolchain, source and dependencies are mounted, and no variable is inherited",
			NoNewPrivileges: runs.Flag(seal.NoNewPrivileges), Disposable: runs.Flag(seal.Disposed),
			Limits: runs.Limits{
				Seconds: limits.Time.Seconds(), Memory: fmt.Sprintf("%dm", limits.MemoryBytes>>20),
				Processes: limits.Processes, EnforcedBy: seal.LimitedBy,
			},
		},
	}
	if result.Exceeded != "" {
		record.Exceeded = []string{string(result.Exceeded)}
	}
	return record
}

// JoinRecords is nil for no sandbox. A property is claimed only if all of them had it.
func JoinRecords(records ...*runs.SandboxRecord) (joined *runs.SandboxRecord) {
	for _, record := range records {
		if record == nil {
			continue
		} else if joined == nil {
			joined = new(*record)
			continue
		}
		joined.Starts, joined.TimedOut = joined.Starts+record.Starts, joined.TimedOut || record.TimedOut
		joined.Seconds = Seconds(time.Duration((joined.Seconds + record.Seconds) * float64(time.Second)).Round(time.Millisecond))
		joined.Exceeded = union(joined.Exceeded, record.Exceeded)
		if record.Finished.After(joined.Finished) {
			joined.Finished = record.Finished
		}
		joined.Isolation = weaker(joined.Isolation, record.Isolation)
	}
	return joined
}

func weaker(a, b runs.Isolation) runs.Isolation {
	for claim, other := range map[*string]string{
		&a.Network: b.Network, &a.Root: b.Root, &a.Capabilities: b.Capabilities, &a.User: b.User,
	} {
		if *claim != other {
			*claim = notEnforced
		}
	}
	a.NoNewPrivileges, a.Disposable = a.NoNewPrivileges && b.NoNewPrivileges, a.Disposable && b.Disposable
	x, y := &a.Limits, b.Limits
	x.Seconds, x.Processes = max(x.Seconds, y.Seconds), max(x.Processes, y.Processes)
	if len(y.Memory) > len(x.Memory) || len(y.Memory) == len(x.Memory) && y.Memory > x.Memory { // both are in megabytes
		x.Memory = y.Memory
	}
	const or = ", or "
	x.EnforcedBy = strings.Join(union(strings.Split(x.EnforcedBy, or), strings.Split(y.EnforcedBy, or)), or)
	return a
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
