package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/report"
)

func databaseCommand() *cli.Command {
	return &cli.Command{
		Name: "db", Usage: "manage the offline advisory database", Action: noSuchCommand,
		Subcommands: []*cli.Command{{
			Name: "update", Usage: "download the advisory database", Before: operands, Action: updateDatabase,
			Flags: []cli.Flag{
				setting("osv-db", "download into `DIR`", "the fleet file's, or one in the cache"),
				&cli.StringFlag{Name: "from", Usage: "download from the mirror at `URL`", DefaultText: "OSV's own"},
				&cli.StringSliceFlag{Name: "ecosystem", Usage: "download the one for `NAME`, such as npm; can be repeated", DefaultText: "Go, and those already there"},
				fleetFlag(), cacheFlag(),
			},
		}},
	}
}

func updateDatabase(c *cli.Context) error {
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	dir, records, err := harness.UpdateAdvisories(c.Context, configOf(c, fleet), c.String("from"), c.StringSlice("ecosystem"))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.App.Writer, "Downloaded %s. Use them with --osv-db, or osv_db in the fleet file:\n%s\n", report.Count(records, "advisory"), dir)
	return err
}
