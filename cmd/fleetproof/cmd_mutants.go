package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/stryker"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func mutantsCommand() *cli.Command {
	return &cli.Command{
		Name: "mutants", Usage: "print a run's mutants as JSON that Stryker's viewers read", ArgsUsage: "RUN",
		Before: operands, Action: mutants,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "with-patch", Usage: "also count what the offered tests kill"},
			repoFlag(), fleetFlag(), cacheFlag(),
		},
	}
}

func mutants(c *cli.Context) error {
	run, policy, err := openRun(c)
	if err != nil {
		return err
	}
	digest, tested := report.DigestOf(run, policy.Verify(run)), run.Tested()
	if err := whyNoMutants(tested, digest); err != nil {
		return err
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	location, err := locate(c, fleet, tested.Record)
	if err != nil {
		return err
	}
	return harness.WithSource(c.Context, configOf(c, fleet), location, tested.Record, func(source fs.FS) error {
		read := func(name string) ([]byte, error) { return fs.ReadFile(source, name) }
		exported, err := stryker.Of(tested, c.Bool("with-patch"), read)
		if err != nil {
			return errors.New(progress.Plain(err.Error()))
		}
		// A viewer has no place for what the figures leave open.
		fmt.Fprintln(c.App.ErrWriter, progress.Plain(digest.Repository+": "+digest.Summary.String()))
		if catch := digest.Summary.Catch; catch.Judged < catch.Mutants && catch.Unknown > 0 {
			fmt.Fprintln(c.App.ErrWriter,
				"warning: a viewer leaves out the sample's unknown mutants, so its score is too high")
		}
		return printJSON(c, exported)
	})
}

func whyNoMutants(tested *runs.Run, digest report.Digest) error {
	switch {
	case digest.Doubt != "":
		return errors.New("the run does not verify: " + progress.Plain(digest.Doubt))
	case tested.Fold != nil:
		return usagef("%s is a fold of quiet nights; name the run that they carry", tested.Dir)
	case tested.Pruned != nil:
		return errors.New("the run was pruned, so its mutants are gone")
	case len(stryker.Measured(tested)) == 0:
		return errors.New("the run did not measure the repository's own tests; if an earlier version made it, run again")
	}
	return nil
}
