package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch/harness"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "try everything that a run needs on this machine", Before: operands, Action: doctor,
		Flags: machineFlags(fleetFlag(), databaseFlag(), jsonFlag()),
	}
}

func doctor(c *cli.Context) error {
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	diagnoses := harness.Diagnose(c.Context, configOf(c, fleet))
	if c.Bool("json") {
		err = printJSON(c, diagnoses)
	} else {
		for _, d := range diagnoses {
			fmt.Fprintf(c.App.Writer, "%-8s %-12s %s\n", map[bool]string{true: "ok", false: "PROBLEM"}[d.OK], d.Name, d.Detail)
			if d.Warning != "" {
				fmt.Fprintf(c.App.Writer, "%-8s %-12s %s\n", "WARNING", d.Name, d.Warning)
			}
		}
	}
	if slices.ContainsFunc(diagnoses, func(d harness.Diagnosis) bool { return !d.OK }) {
		return errors.New("this machine is not ready for a complete run")
	}
	return err
}
