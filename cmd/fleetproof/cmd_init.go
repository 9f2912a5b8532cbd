package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/report"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write a fleet file, for the named repositories or those found here", ArgsUsage: "[REPO...]", Flags: []cli.Flag{fleetFlag()},
		Action: func(c *cli.Context) error {
			count, err := batch.Init(c.Context, c.String("file"), c.Args().Slice())
			if err != nil {
				return usage(err)
			}
			_, err = fmt.Fprintf(c.App.Writer, "Wrote %s with %s. Next: fleetproof batch\n", c.String("file"), report.Count(count, "repository"))
			return err
		},
	}
}
