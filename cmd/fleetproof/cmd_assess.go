package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
)

func assessCommand() *cli.Command {
	return &cli.Command{
		Name: "assess", Usage: "judge a run against the thirteen goals, from its records; writes nothing", ArgsUsage: "RUN",
		Flags: []cli.Flag{keyFlag(), jsonFlag()}, Before: operands,
		Action: func(c *cli.Context) error {
			run, verification, err := openRun(c)
			if err != nil {
				return err
			}
			assessment := report.Assess(run, verification)
			if c.Bool("json") {
				return printJSON(c, assessment)
			}
			for _, goal := range assessment.Goals {
				fmt.Fprintf(c.App.Writer, "%-4s %-15s %s\n%21s%s\n", goal.ID, goal.Verdict, goal.Goal, "", progress.Plain(goal.Measurement))
			}
			return nil
		},
	}
}
