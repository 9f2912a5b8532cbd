package stage

import (
	"context"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// A Clock says when some work must end. The zero Clock sets no end.
type Clock struct{ end time.Time }

// Share ends after a fraction of the time that is left.
func (c Clock) Share(fraction float64) Clock {
	if c.end.IsZero() || fraction == 1 {
		return c
	}
	return Clock{time.Now().Add(time.Duration(fraction * float64(time.Until(c.end))))}
}

// AtMost ends after d, unless c ends sooner.
func (c Clock) AtMost(d time.Duration) Clock {
	if end := time.Now().Add(d); c.end.IsZero() || end.Before(c.end) {
		return Clock{end}
	}
	return c
}

// End is zero if there is none.
func (c Clock) End() time.Time { return c.end }

// BeforeOthers leaves some time for the work that waits, so that one part which hangs does not cost all others theirs.
func (c Clock) BeforeOthers() Clock { return c.Share(0.75) }

// An Alarm has the form of context.WithDeadline.
type Alarm func(context.Context, time.Time) (context.Context, context.CancelFunc)

// Within stops work when the clock ends. Whatever late work returns is void, since a killed compiler looks like code that does not compile.
func (e *Env) Within(ctx context.Context, clock Clock, work func(context.Context) error) (inTime bool, err error) {
	limited := ctx
	if !clock.end.IsZero() {
		var cancel func()
		limited, cancel = e.Alarm(ctx, clock.end)
		defer cancel()
	}
	if limited.Err() == nil {
		err = work(limited)
	}
	if limited.Err() != nil {
		return false, ctx.Err()
	}
	return true, err
}

// OutOfTime is the obstacle of a behaviour whose work was left undone.
var OutOfTime = runs.Obstacle{Reason: runs.ReasonOutOfTime, Detail: "The run's deadline left no time to test it."}

var notingUndone sync.Mutex // parts run at once

// InTime is Within for a part of a package's work. One that is late is recorded as undone.
func (e *Env) InTime(
	ctx context.Context, clock Clock, p *runs.Package, subject string, work func(context.Context) error,
) (bool, error) {
	inTime, err := e.Within(ctx, clock, work)
	if !inTime {
		notingUndone.Lock()
		defer notingUndone.Unlock()
		gap := runs.Gap{Subject: subject, Reason: "it did not finish in its share of the run's deadline"}
		e.Undone = append(e.Undone, runs.Undone{Folder: p.Folder, Gap: gap})
	}
	return inTime, err
}

// Turns divides the time of one step among its parts, which may run at once.
type Turns struct {
	Env     *Env
	Clock   Clock
	Waiting int // how many parts have yet to take their turn
	// Share is what the step may take of the clock, so that later steps have time. It counts from the
	// first part that is done, because until then they would have nothing to work on.
	Share float64
	mu    sync.Mutex
}

// Take is InTime for the next part.
func (t *Turns) Take(
	ctx context.Context, p *runs.Package, subject string, work func(context.Context) error,
) (bool, error) {
	t.mu.Lock()
	clock := t.Clock
	if t.Waiting--; t.Waiting > 0 {
		clock = clock.BeforeOthers()
	}
	t.mu.Unlock()
	inTime, err := t.Env.InTime(ctx, clock, p, subject, work)
	t.mu.Lock()
	defer t.mu.Unlock()
	if inTime {
		t.Clock, t.Share = t.Clock.Share(t.Share), 1
	}
	return inTime, err
}
