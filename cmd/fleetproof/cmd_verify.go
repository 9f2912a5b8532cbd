package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", Usage: "check a run's signatures, subjects and seals; with a key, an identity or a fleet file, also who signed", ArgsUsage: "RUN",
		Flags: trustFlags(namedFleetFlag("the trusted signers"), jsonFlag()), Before: operands, Action: verify,
	}
}

// openRun loads and verifies the run that a command names.
func openRun(c *cli.Context) (*runs.Run, runs.Verification, error) {
	fleet, err := optionalFleet(c)
	if err != nil {
		return nil, runs.Verification{}, err
	}
	policy, err := configOf(c, fleet).Policy()
	if err != nil {
		return nil, runs.Verification{}, usage(err)
	}
	run, err := runs.Load(c.Args().First())
	if err != nil {
		return nil, runs.Verification{}, usage(err)
	}
	return run, policy.Verify(run), nil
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
	case (c.IsSet("identity") || c.IsSet("file")) && verification.Trust != runs.Trusted:
		return errors.New("verification failed: the run is intact, but not signed by a trusted signer")
	}
	return err
}
