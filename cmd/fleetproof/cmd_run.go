package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/runs"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run on one repository, and print the run folder's path", ArgsUsage: "REPO", Before: operands, Action: runOne,
		Flags: machineFlags(
			&cli.StringFlag{Name: "head", Usage: "the `REF` to run on", DefaultText: "HEAD"},
			choice(&cli.StringFlag{Name: "target", Usage: "what is in scope"}, runs.TargetAll, runs.TargetCode, runs.TargetDependencies),
			&cli.StringSliceFlag{Name: "tag", Usage: "build with `TAG`; can be repeated"},
			keepFlag(), seedFlag(), runsFlag(), databaseFlag(), jsonFlag(),
		),
	}
}

func runOne(c *cli.Context) error {
	s, err := seedOf(c)
	if err != nil {
		return err
	}
	h, err := harness.Open(c.Context, configOf(c, &batch.Fleet{}))
	if err != nil {
		return usage(err)
	}
	request := harness.Request{
		Location: c.Args().First(), Name: harness.RepositoryName(c.Args().First()), Seed: s,
		Args: runs.Args{Head: c.String("head"), Target: c.String("target"), Keep: c.String("keep"), Tags: c.StringSlice("tag")},
	}
	// A typing mistake should not leave a failed run on the fleet page.
	if err := h.CheckSource(c.Context, request); err != nil {
		return err
	}
	outcome := batch.RunOne(c.Context, h, request, progress.New(c.App.ErrWriter, 1))
	if c.Bool("json") {
		err = printJSON(c, outcome)
	} else if outcome.Folder != "" {
		_, err = fmt.Fprintln(c.App.Writer, outcome.Folder)
	}
	if outcome.Status != runs.Finished {
		return errors.New("the run failed: " + progress.Plain(cmp.Or(outcome.Error, string(outcome.Status))))
	}
	return err
}
