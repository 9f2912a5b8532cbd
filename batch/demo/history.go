package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
)

// firstNight gives three weeks of history: enough for trends, and for figures that are compared with a week ago.
const firstNight = 20

// A Night is one batch of the demo's history.
type Night struct {
	DaysAgo int
	News    string // what has happened since the night before, if anything
}

// An event is what people do to the estate before a night.
type event struct {
	news   string
	commit string // the archive of a commit; without one, the event is the decision
}

// events are by the days ago of the night that sees them.
var events = map[int]event{
	firstNight: {news: "Five repositories get their first run."},
	16:         {"shipping gains code that no test reaches.", "estate/shipping/customs"},
	decidedOn:  {news: "Security accepts an advisory in accounts, for a time."},
	9:          {"shipping's team writes the missing tests.", "estate/shipping/customs-tests"},
	5:          {"storefront upgrades a dependency.", "estate/storefront/upgrade"},
	0:          {"accounts stops checking who asks for a card.", "estate/accounts/unchecked-card"},
}

const decidedOn = 12

const decision = `- advisory: CVE-2024-3651
  repositories: [accounts]
  status: accepted
  reason: The gateway refuses addresses of over 254 characters, which keeps the encoding quick.
  by: security
  until: %s
`

// Beside the marker, one file says that the history is complete, and another which night an unfinished one has reached.
const (
	completeFile = marker + "-next-day"
	reachedFile  = marker + "-night"
)

// History takes the estate in dir through its weeks, and has run perform each night's batch. For all nights but the last, this
// process dates its records by a simulated calendar. A history that was stopped goes on where it was.
// Once it is complete, only tonight is left.
func History(ctx context.Context, dir string, run func(Night) error) error {
	if isComplete(dir) {
		return run(Night{})
	}
	defer wallclock.Simulate(0)
	return advance(ctx, dir, func(night Night) error {
		wallclock.Simulate(time.Duration(night.DaysAgo) * 24 * time.Hour)
		return run(night)
	})
}

// NextDay makes at once all the changes that History spreads over weeks. It reports false if they have been made.
func NextDay(ctx context.Context, dir string) (bool, error) {
	if isComplete(dir) {
		return false, nil
	}
	return true, advance(ctx, dir, func(Night) error { return nil })
}

func isComplete(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, completeFile))
	return err == nil
}

func advance(ctx context.Context, dir string, run func(Night) error) error {
	reached := firstNight
	if stored, err := os.ReadFile(filepath.Join(dir, reachedFile)); !errors.Is(err, fs.ErrNotExist) {
		if reached, err = strconv.Atoi(string(stored)); err != nil {
			return fmt.Errorf("%s is damaged; remove the folder, and run the demo again", filepath.Join(dir, reachedFile))
		}
	}
	for ago := reached; ago >= 0; ago-- {
		if ago < reached { // the event of the night that was reached has happened
			if err := happen(context.WithoutCancel(ctx), dir, ago); err != nil {
				return err
			}
		}
		if err := errors.Join(write(filepath.Join(dir, reachedFile), []byte(strconv.Itoa(ago))), ctx.Err()); err != nil {
			return err
		}
		if err := run(Night{ago, events[ago].news}); err != nil {
			return err
		}
	}
	return os.Rename(filepath.Join(dir, reachedFile), filepath.Join(dir, completeFile))
}

func happen(ctx context.Context, dir string, ago int) error {
	if file := events[ago].commit; file != "" {
		// Fixed dates give the same commit ids on every machine.
		return commit(ctx, filepath.Join(dir, path.Dir(file)), file, time.Date(2026, time.May, 1-ago, 10, 0, 0, 0, time.UTC))
	}
	if ago != decidedOn {
		return nil
	}
	file := filepath.Join(dir, decisionsFile)
	earlier, _ := os.ReadFile(file) // a missing file has no decision
	return write(file, fmt.Appendf(earlier, decision, time.Now().UTC().AddDate(0, 2, 0).Format(time.DateOnly)))
}
