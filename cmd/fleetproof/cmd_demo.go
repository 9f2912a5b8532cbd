package main

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/demo"
)

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "create a sample estate, run a batch on it, and build its site", Before: operands,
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
			return runBatch(c, fleet)
		},
	}
}
