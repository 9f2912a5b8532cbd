package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site"
)

func batchCommand() *cli.Command {
	return &cli.Command{
		Name: "batch", Usage: "run on every repository of the fleet file, then build the site", Before: operands,
		Flags: machineFlags(fleetFlag(), outFlag(), keepFlag(), seedFlag(), runsFlag(), databaseFlag(), jsonFlag()),
		Action: func(c *cli.Context) error {
			fleet, err := batch.Load(c.String("file"))
			if err != nil {
				return usage(err)
			}
			fleet.Keep = cmp.Or(c.String("keep"), fleet.Keep)
			options, err := siteOptions(c, fleet)
			if err != nil {
				return err
			}
			return runBatch(c, fleet, configOf(c, fleet), options)
		},
	}
}

func runBatch(c *cli.Context, fleet *batch.Fleet, config harness.Config, options site.Options) error {
	s, err := seedOf(c)
	if err != nil {
		return err
	}
	h, err := harness.Open(c.Context, config)
	if err != nil {
		return usage(err)
	}
	fmt.Fprintln(c.App.ErrWriter, "seed", s)
	outcomes, err := batch.Run(c.Context, h, fleet, s, progress.New(c.App.ErrWriter, len(fleet.Repositories)))
	if err != nil {
		return err
	}
	index, err := site.Build(c.Context, options)
	if err != nil {
		return fmt.Errorf("building the site: %w", err)
	}
	if c.Bool("json") {
		err = printJSON(c, struct {
			Seed string          `json:"seed"`
			Runs []batch.Outcome `json:"runs"`
			Site string          `json:"site"`
		}{s.String(), outcomes, index})
	} else {
		_, err = fmt.Fprintln(c.App.Writer, "The site is at", index)
	}
	var failed []string
	for _, outcome := range outcomes {
		if outcome.Status != runs.Finished {
			failed = append(failed, outcome.Repository)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d runs failed: %s", len(failed), len(outcomes), strings.Join(failed, ", "))
	}
	return err
}
