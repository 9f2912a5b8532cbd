package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", Usage: "check a run's signatures, subjects and seals; with --key, also who signed", ArgsUsage: "RUN",
		Flags: []cli.Flag{keyFlag(), jsonFlag()}, Before: operands, Action: verify,
	}
}

// openRun loads and verifies the run that a command names.
func openRun(c *cli.Context) (*runs.Run, runs.Verification, error) {
	keys, err := evidence.ReadPublicKeys(c.StringSlice("key"))
	if err != nil {
		return nil, runs.Verification{}, usage(err)
	}
	run, err := runs.Load(c.Args().First())
	if err != nil {
		return nil, runs.Verification{}, usage(err)
	}
	return run, evidence.Verify(run, keys), nil
}

func verify(c *cli.Context) error {
	_, verification, err := openRun(c)
	if err != nil {
		return err
	}
	err = printResult(c, verification, report.VerificationLines(verification))
	switch {
	case len(verification.Problems) > 0:
		problem := verification.Problems[0]
		return errors.New("verification failed: " + progress.Plain(problem.File+" "+problem.Detail))
	case c.IsSet("key") && verification.Trust != runs.Trusted:
		return errors.New("verification failed: the run is intact, but not signed by a key given with --key")
	}
	return err
}
