// Package schedule starts batches at the times of a cron expression.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/robfig/cron/v3"

	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
)

// Times are a cron expression on the clocks of one zone.
type Times struct {
	cron cron.Schedule
	zone *time.Location
}

var parser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// Parse reads five fields, or six with the second first. An empty zone is UTC.
func Parse(expression, zone string) (Times, error) {
	location, err := time.LoadLocation(cmp.Or(strings.TrimSpace(zone), "UTC"))
	if err != nil {
		return Times{}, fmt.Errorf("%q is not a time zone; write one such as Europe/Berlin", zone)
	}
	if strings.Contains(expression, "TZ=") {
		return Times{}, errors.New("give the zone as time_zone, and not within cron")
	}
	parsed, err := parser.Parse(strings.TrimSpace(expression))
	if err != nil {
		return Times{}, fmt.Errorf("%q is not a cron expression, such as \"30 2 * * *\": %w", expression, err)
	}
	times := Times{parsed, location}
	if times.Next(time.Now()).IsZero() {
		return Times{}, fmt.Errorf("the day of %q never comes", expression)
	}
	return times, nil
}

// Next returns the first time after the given one. Each reading of the clock counts once: one that
// daylight saving skips comes when the clock would have shown it, and one that it repeats is not due twice.
func (t Times) Next(after time.Time) time.Time {
	for reading := t.cron.Next(t.reading(after)); !reading.IsZero(); reading = t.cron.Next(reading) {
		due := time.Date(reading.Year(), reading.Month(), reading.Day(), reading.Hour(), reading.Minute(), reading.Second(), 0, t.zone)
		// For a skipped reading, Date may give a time on either side of the gap.
		if due = due.Add(max(reading.Sub(t.reading(due)), 0)); due.After(after) {
			return due
		}
	}
	return time.Time{}
}

// reading is what the zone's clocks show, as a time in UTC, where no hour is skipped or repeated.
func (t Times) reading(instant time.Time) time.Time {
	_, offset := instant.In(t.zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// A Clock tells the time, and waits.
type Clock interface {
	Now() time.Time
	Sleep(context.Context, time.Duration)
}

// SystemClock is the real one.
type SystemClock struct{}

// Now implements Clock. It drops the monotonic reading, which stands still while a machine is suspended.
func (SystemClock) Now() time.Time { return time.Now().Round(0) }

// Sleep implements Clock.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Run calls fire at each of the times until ctx ends, and tells announce of each before waiting for it.
// If any fell between last and now, it fires once at once. Those that pass while fire is at work are dropped.
func (t Times) Run(ctx context.Context, clock Clock, last time.Time, announce func(time.Time), fire func()) {
	last = cmp.Or(last, clock.Now())
	for ctx.Err() == nil {
		if wasSetBack(clock, last) {
			last = clock.Now()
		}
		due := t.Next(last)
		announce(due)
		// In short steps, so that a suspend or a clock that is set is noticed.
		for ctx.Err() == nil && clock.Now().Before(due) && !wasSetBack(clock, last) {
			clock.Sleep(ctx, min(due.Sub(clock.Now()), time.Minute))
		}
		if ctx.Err() != nil || wasSetBack(clock, last) {
			continue
		}
		fire()
		if last = clock.Now(); last.Before(due) {
			last = due
		}
	}
}

// wasSetBack lets a small correction pass, which must not make one time due twice.
func wasSetBack(clock Clock, last time.Time) bool { return last.Sub(clock.Now()) > wallclock.Skew }
