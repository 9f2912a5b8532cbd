package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func databaseCommand() *cli.Command {
	return &cli.Command{
		Name: "db", Usage: "manage the offline advisory database", Action: noSuchCommand,
		Subcommands: []*cli.Command{{
			Name: "update", Usage: "download the advisory database, and the lists of exploited flaws", Before: operands, Action: updateDatabase,
			Flags: []cli.Flag{
				setting("osv-db", "download into `DIR`", "the fleet file's, or one in the cache"),
				&cli.StringFlag{Name: "from", Usage: "download from the mirror at `URL`", DefaultText: "OSV's own", EnvVars: variable("osv-mirror")},
				&cli.StringSliceFlag{Name: "ecosystem", Usage: "download the one for `NAME`, such as npm; can be repeated", DefaultText: "those that the fleet has"},
				fleetFlag(), runsFlag(), cacheFlag(),
			},
		}},
	}
}

func updateDatabase(c *cli.Context) error {
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	config, ecosystems := configOf(c, fleet), c.StringSlice("ecosystem")
	if len(ecosystems) == 0 && len(fleet.Repositories)+len(fleet.Discover) > 0 {
		ecosystems = fleetEcosystems(c, config, fleet)
	}
	dir, records, err := harness.UpdateAdvisories(c.Context, config, c.String("from"), ecosystems)
	if dir != "" {
		warn(c, harness.UpdateExploits(c.Context, c.String("from"), dir)...)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.App.Writer, "Downloaded %s. Use them with --osv-db, or osv_db in the fleet file:\n%s\n", report.Count(records, "advisory"), dir)
	return err
}

// fleetEcosystems only warns of a repository that cannot be read, since the others still need their data.
func fleetEcosystems(c *cli.Context, config harness.Config, fleet *batch.Fleet) []string {
	members, problems := fleet.Members(c.Context)
	var requests []harness.Request
	for _, member := range members {
		requests = append(requests, harness.Request{Location: member.URL, Name: member.Name, Args: runs.Args{Head: member.Ref}})
	}
	ecosystems, unread := harness.Ecosystems(c.Context, config, requests)
	warn(c, append(problems, unread...)...)
	return ecosystems
}
