package schedule_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/schedule"
)

type clock struct {
	now, end time.Time
	stop     func()
}

func (c *clock) Now() time.Time { return c.now }

func (c *clock) Sleep(_ context.Context, d time.Duration) {
	if c.now = c.now.Add(d); c.now.After(c.end) {
		c.stop()
	}
}

func TestWhenBatchesStart(t *testing.T) {
	const layout = "2006-01-02 15:04"
	at := func(text string) time.Time {
		parsed, _ := time.Parse(layout, text) // empty gives the zero time
		return parsed
	}
	// All times are in UTC, and each case covers three days.
	for _, c := range []struct {
		name, cron, zone, last, from string
		takes                        time.Duration
		want                         []string
	}{
		{"a skipped hour, east", "30 2 * * *", "Europe/Berlin", "", "2026-03-28 00:00", time.Minute, []string{"2026-03-28 01:30", "2026-03-29 01:30", "2026-03-30 00:30"}},
		{"a skipped hour, west", "30 2 * * *", "America/New_York", "", "2026-03-07 00:00", time.Minute, []string{"2026-03-07 07:30", "2026-03-08 07:30", "2026-03-09 06:30"}},
		{"a repeated hour, east", "30 2 * * *", "Europe/Berlin", "", "2026-10-24 00:00", time.Minute, []string{"2026-10-24 00:30", "2026-10-25 01:30", "2026-10-26 01:30"}},
		{"a repeated hour, west", "30 1 * * *", "America/New_York", "", "2026-10-31 00:00", 40 * time.Minute, []string{"2026-10-31 05:30", "2026-11-01 05:30", "2026-11-02 06:30"}},
		{"a skipped midnight", "@daily", "America/Santiago", "", "2026-09-05 00:00", 0, []string{"2026-09-05 04:00", "2026-09-06 04:00", "2026-09-07 03:00"}},
		{"a batch that outlasts its day", "0 2 * * *", "", "", "2026-06-01 00:00", 30 * time.Hour, []string{"2026-06-01 02:00", "2026-06-03 02:00"}},
		{"a week of downtime", "0 2 * * *", "", "2026-05-25 03:00", "2026-06-01 12:00", time.Hour, []string{"2026-06-01 12:00", "2026-06-02 02:00", "2026-06-03 02:00", "2026-06-04 02:00"}},
		{"a restart that missed nothing", "0 2 * * 3", "", "2026-05-27 03:00", "2026-06-01 12:00", time.Hour, []string{"2026-06-03 02:00"}},
	} {
		times, err := schedule.Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		fake := &clock{at(c.from), at(c.from).Add(72 * time.Hour), stop}
		var got []string
		times.Run(ctx, fake, at(c.last), func(time.Time) {}, func() {
			got = append(got, fake.now.Format(layout))
			fake.Sleep(ctx, c.takes)
		})
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", c.name, got, c.want)
		}
	}
}

func TestAClockThatWasWrongForOneBatchDelaysNoOther(t *testing.T) {
	times, err := schedule.Parse("0 2 * * *", "")
	if err != nil {
		t.Fatal(err)
	}
	start, year := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC), 365*24*time.Hour
	for name, c := range map[string]struct {
		last  time.Time
		wrong time.Duration // until the first batch has ended
		want  []string
	}{
		"a stored time a year ahead": {start.Add(year), 0, []string{"2026-06-02 02", "2026-06-03 02"}},
		"a clock a year ahead":       {start, year, []string{"2027-06-01 12", "2026-06-02 02", "2026-06-03 02"}},
		"a clock a year behind":      {start, -year, []string{"2025-06-02 02", "2026-06-02 02", "2026-06-03 02"}},
	} {
		ctx, stop := context.WithCancel(t.Context())
		fake := &wrongClock{clock{start, start.Add(48 * time.Hour), stop}, c.wrong}
		var got []string
		times.Run(ctx, fake, c.last, func(time.Time) {
			if len(got) > 0 {
				fake.wrong = 0
			}
		}, func() { got = append(got, fake.Now().Format("2006-01-02 15")) })
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

type wrongClock struct {
	clock
	wrong time.Duration
}

func (c *wrongClock) Now() time.Time { return c.now.Add(c.wrong) }
