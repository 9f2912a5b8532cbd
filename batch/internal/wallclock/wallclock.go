// Package wallclock gives the time that records hold, and compares stored times with it. Either may be wrong.
package wallclock

import (
	"sync/atomic"
	"time"
)

// Skew is how far the clocks of one fleet may differ without harm.
const Skew = time.Hour

var setBack atomic.Int64 // a time.Duration

// Simulate has this process date its records as if it ran so long ago. Zero ends that. Only the demo may call it.
func Simulate(ago time.Duration) { setBack.Store(int64(ago)) }

// Simulated reports whether Now differs from this machine's clock.
func Simulated() bool { return setBack.Load() != 0 }

// Now returns the time as records hold it. Deadlines and caches go by the machine's clock instead.
func Now() time.Time {
	return time.Now().Add(-time.Duration(setBack.Load())).UTC().Truncate(time.Millisecond)
}

// Ahead reports whether a stored time is still to come.
func Ahead(t time.Time) bool { return t.Sub(Now()) > Skew }

// Within reports whether a stored time is less than limit ago. One that is still to come has no known age, so it is not.
func Within(t time.Time, limit time.Duration) bool { return !Ahead(t) && max(Now().Sub(t), 0) < limit }
