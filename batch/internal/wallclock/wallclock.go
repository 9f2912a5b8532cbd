// Package wallclock compares stored times with this machine's clock. Either may be wrong.
package wallclock

import "time"

// Skew is how far the clocks of one fleet may differ without harm.
const Skew = time.Hour

// Ahead reports whether a stored time is still to come.
func Ahead(t time.Time) bool { return time.Until(t) > Skew }

// Within reports whether a stored time is less than limit ago. One that is still to come has no known age, so it is not.
func Within(t time.Time, limit time.Duration) bool { return !Ahead(t) && max(time.Since(t), 0) < limit }
