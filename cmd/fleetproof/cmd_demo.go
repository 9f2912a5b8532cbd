package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/demo"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "create a sample estate, run three weeks of its batches under a simulated calendar, and build its site", Before: operands,
		Flags:  machineFlags(&cli.StringFlag{Name: "dir", Usage: "put it all in `DIR`", Value: filepath.Join("out", "demo")}, seedFlag(), jsonFlag()),
		Action: runDemo,
	}
}

func runDemo(c *cli.Context) error {
	file, err := demo.Create(c.Context, c.String("dir"))
	if err != nil {
		return usage(err)
	}
	fleet, err := batch.Load(file)
	if err != nil {
		return err
	}
	nextSeed := c.String("seed") // a batch with a given seed carries nothing forward, so only the first gets it
	return demo.History(c.Context, c.String("dir"), func(night demo.Night) error {
		seed := nextSeed
		nextSeed = ""
		if night.DaysAgo == 0 {
			if night.News != "" {
				fmt.Fprintln(c.App.ErrWriter, "Tonight:", night.News)
			}
			return runBatch(c, fleet, seed)
		}
		progress := io.Discard
		if night.News != "" {
			fmt.Fprintf(c.App.ErrWriter, "%s ago, by a simulated calendar: %s\n", report.Count(night.DaysAgo, "day"), night.News)
			progress = c.App.ErrWriter
		}
		return runBatchWith(c, fleet, seed, progress, func(b *batch.Batch, record runs.Batch) error {
			// Only tonight needs a site, unless a night goes wrong and so ends the demo.
			if slices.ContainsFunc(record.Runs, func(e runs.Entry) bool { return e.Status != runs.Finished }) {
				return publish(c.Context, c, b, record)
			}
			return nil
		})
	})
}
