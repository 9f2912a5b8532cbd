package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/temporal"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func workerCommand() *cli.Command {
	return &cli.Command{
		Name: "worker", Usage: "take runs from the fleet file's Temporal server, until stopped", Before: operands, Action: work,
		Flags: machineFlags(fleetFlag(), parallelFlag(), databaseFlag()),
	}
}

func work(c *cli.Context) error {
	fleet, err := loadFleet(c)
	if err != nil {
		return err
	}
	if fleet.Temporal.Address == "" {
		return usagef("%s names no Temporal server; without one, `fleetproof batch` needs no worker", c.String("file"))
	}
	config := configOf(c, fleet)
	// A key of its own making would be one that no reader knows.
	if _, err := os.Stat(config.SigningKey); err != nil && config.Keyless == (evidence.Keyless{}) {
		return usagef("a worker signs with the fleet's key: name an existing one with signing_key or --signing-key. `fleetproof doctor --signing-key FILE` makes one")
	}
	h, err := harness.Open(c.Context, config)
	if err != nil {
		return usage(err)
	}
	cluster, err := temporal.Connect(c.Context, fleet.Temporal, c.App.ErrWriter)
	if err != nil {
		return usage(err)
	}
	defer cluster.Close()
	view := progress.New(c.App.ErrWriter)
	defer view.Close()
	view.Say("waiting for runs")
	return cluster.Work(c.Context, h, fleet.Workers(), view)
}
