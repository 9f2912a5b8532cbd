package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/schedule"
	"github.com/fleetproof/fleetproof/batch/temporal"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/lock"
)

func scheduleCommand() *cli.Command {
	return &cli.Command{Name: "schedule", Usage: "run batches on the fleet file's schedule, until stopped", Before: operands, Flags: batchFlags(), Action: keepSchedule}
}

func keepSchedule(c *cli.Context) error {
	fleet, err := loadFleet(c)
	if err != nil {
		return err
	}
	times, err := schedule.Parse(fleet.Schedule.Cron, fleet.Schedule.TimeZone)
	if err != nil {
		return usagef("%s has no schedule; add one such as\n  schedule:\n    cron: \"30 2 * * *\"\n    time_zone: Europe/Berlin", c.String("file"))
	}
	root := configOf(c, fleet).Runs
	release, err := lock.Try(filepath.Join(root, runs.BatchesFolder, ".schedule.lock"))
	if errors.Is(err, lock.ErrHeld) {
		return errors.New("another process keeps the schedule for " + root)
	} else if err != nil {
		return err
	}
	defer release()
	log := progress.New(c.App.ErrWriter)
	defer log.Say("stopped")
	// One bad night must not end the schedule.
	note := func(err error) {
		if err != nil && c.Err() == nil {
			log.Say("the batch failed: " + err.Error())
		}
	}
	if fleet.Temporal.Address != "" {
		return scheduleOnTemporal(c, fleet, log, note)
	}
	fire := func() {
		fleet, err := loadFleet(c) // edits count from the next batch on
		if err == nil {
			err = runBatch(c, fleet, "")
		}
		note(err)
	}
	if batch.Interrupted(root) != nil {
		fire()
	}
	announce := func(due time.Time) { log.Say("the next batch is due at " + due.Format(time.RFC3339)) }
	times.Run(c.Context, schedule.SystemClock{}, batch.LastActive(root), announce, fire)
	return nil
}

func scheduleOnTemporal(c *cli.Context, fleet *batch.Fleet, log *progress.View, note func(error)) error {
	cluster, err := temporal.Connect(c.Context, fleet.Temporal, c.App.ErrWriter)
	if err != nil {
		return usage(err)
	}
	defer cluster.Close()
	log.Say("Temporal starts the batches, at " + fleet.Schedule.Cron)
	lastRead := fleet // its operator is told even if an edit has spoiled the file
	begin := func(ctx context.Context) (*batch.Batch, error) {
		fleet, err := loadFleet(c)
		if err != nil {
			return nil, err
		}
		lastRead = fleet
		return beginBatch(ctx, c, fleet, "", log)
	}
	cluster.OnEarlyEnd(func(id string, cause error) {
		tellOfEarlyEnd(c, lastRead, id, cause)
		note(cause)
	})
	return cluster.Schedule(c.Context, fleet.Schedule, configOf(c, fleet).Runs, begin, func(ctx context.Context, b *batch.Batch, record runs.Batch) {
		note(publish(ctx, c, b, record))
	})
}
