package main

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/demo"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "create a sample estate, run a batch before and after an upgrade, and build its site", Before: operands,
		Flags: machineFlags(&cli.StringFlag{Name: "dir", Usage: "put it all in `DIR`", Value: filepath.Join("out", "demo")}, seedFlag(), jsonFlag()),
		Action: func(c *cli.Context) error {
			file, err := demo.Create(c.Context, c.String("dir"))
			if err != nil {
				return usage(err)
			}
			fleet, err := batch.Load(file)
			if err != nil {
				return err
			}
			// Only the last batch's summary is the command's result.
			stdout := c.App.Writer
			var first bytes.Buffer
			c.App.Writer = &first
			err = runBatch(c, fleet, c.String("seed"))
			c.App.Writer = stdout
			again := false
			if err == nil {
				again, err = demo.NextDay(c.Context, c.String("dir"))
			}
			if !again || err != nil {
				_, writeErr := first.WriteTo(stdout)
				return errors.Join(err, writeErr)
			}
			fmt.Fprintln(c.App.ErrWriter, "The storefront's team upgrades a dependency, and the next batch runs.")
			return runBatch(c, fleet, "")
		},
	}
}
