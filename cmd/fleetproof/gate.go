package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
)

func gateFlags(others ...cli.Flag) []cli.Flag {
	return append(others,
		&cli.StringSliceFlag{Name: "require", Usage: "exit 1 unless `GOALS`, such as G5,G11 or all, are met or not applicable"},
		&cli.StringSliceFlag{Name: "no-regression", Usage: "exit 1 if one of `GOALS` was met in the previous run and is no longer"},
	)
}

func gateOf(c *cli.Context) (batch.Gate, error) {
	gate := batch.Gate{Require: c.StringSlice("require"), NoRegression: c.StringSlice("no-regression")}
	return gate, usage(gate.Check())
}

func gateError(misses []string) error {
	if len(misses) == 0 {
		return nil
	}
	lines := []string{"the gate was missed:"}
	for _, miss := range misses {
		lines = append(lines, progress.Plain(miss))
	}
	return errors.New(strings.Join(lines, "\n  "))
}
