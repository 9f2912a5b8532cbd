package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func seedsCommand() *cli.Command {
	flags := func() []cli.Flag { return []cli.Flag{runsFlag(), fleetFlag(), jsonFlag()} }
	return &cli.Command{
		Name: "seeds", Usage: "manage the store of seeds and failing cases", Action: noSuchCommand,
		Subcommands: []*cli.Command{
			{Name: "list", Usage: "list the seeds, with their failing cases", Flags: flags(), Before: operands, Action: listSeeds},
			{Name: "collect", Usage: "merge the seed files found under other folders into the store", ArgsUsage: "DIR...", Flags: flags(), Action: collectSeeds},
		},
	}
}

func listSeeds(c *cli.Context) error {
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	records := []runs.SeedRecord{}
	var lines []string
	var failures []error
	for _, file := range runs.SeedFiles(configOf(c, fleet).Runs) {
		record, err := runs.ReadSeedRecord(file)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		records, lines = append(records, record), append(lines, report.SeedLines(record)...)
	}
	if len(lines) == 0 {
		lines = []string{"No seed is stored under " + configOf(c, fleet).Runs + "."}
	}
	return errors.Join(append(failures, printResult(c, records, lines))...)
}

func collectSeeds(c *cli.Context) error {
	if !c.Args().Present() {
		return usagef("usage: %s [options] DIR...", c.Command.HelpName)
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	files, added, err := batch.CollectSeeds(c.Context, configOf(c, fleet).Runs, c.Args().Slice())
	line := fmt.Sprintf("Read %s, and added %s.", report.Count(files, "seed file"), report.Count(added, "run"))
	return errors.Join(err, printResult(c, map[string]int{"files": files, "added": added}, []string{line}))
}
