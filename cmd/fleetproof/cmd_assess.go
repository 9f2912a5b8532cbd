package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/report"
)

func assessCommand() *cli.Command {
	return &cli.Command{
		Name: "assess", Usage: "judge a run against the thirteen goals, from its records; writes nothing", ArgsUsage: "RUN",
		Flags: gateFlags(trustFlags(namedFleetFlag("the trusted signers"), jsonFlag())...), Before: operands,
		Action: func(c *cli.Context) error {
			run, policy, err := openRun(c)
			if err != nil {
				return err
			}
			if run.Fold != nil {
				return usagef("%s is a fold of quiet nights; its page on the site has their goals", run.Dir)
			}
			gate, err := gateOf(c)
			if err != nil {
				return err
			}
			assessment := report.AssessVerified(run, policy.Verify(run))
			var lines []string
			for _, goal := range assessment.Goals {
				lines = append(lines, fmt.Sprintf("%-4s %-15s %s", goal.ID, goal.Verdict, goal.Goal), fmt.Sprintf("%21s%s", "", goal.Measurement))
			}
			return errors.Join(printResult(c, assessment, lines), gateError(gate.MissesUnder(policy, run.Dir)))
		},
	}
}
