package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", Usage: "check a run's signatures, subjects and seals; with a key, an identity or a fleet file, also who signed", ArgsUsage: "RUN",
		Flags: trustFlags(namedFleetFlag("the trusted signers"), jsonFlag()), Before: operands, Action: verify,
	}
}

// openRun loads the run that a command names, and the signers whom its flags trust.
func openRun(c *cli.Context) (*runs.Run, evidence.Policy, error) {
	fleet, err := optionalFleet(c)
	if err != nil {
		return nil, evidence.Policy{}, err
	}
	policy, err := configOf(c, fleet).Policy()
	if err != nil {
		return nil, evidence.Policy{}, usage(err)
	}
	run, err := runs.Load(c.Args().First())
	if err != nil {
		if folds := runs.FoldedInto(filepath.Clean(c.Args().First())); len(folds) > 0 {
			err = fmt.Errorf("that quiet night was folded into %s", folds[0])
		}
		return nil, evidence.Policy{}, usage(err)
	}
	return run, policy, nil
}

// verifyNights gives a fold the verification of its worst night, which covers the run that the night carries.
func verifyNights(policy evidence.Policy, fold *runs.Run, own runs.Verification) runs.Verification {
	bestFirst, worst := []runs.Trust{runs.Trusted, runs.Intact, runs.EvidenceMissing, runs.Broken}, own
	for _, night := range policy.Nights(fold, own) {
		if slices.Index(bestFirst, night.Trust) >= slices.Index(bestFirst, worst.Trust) {
			worst = night
		}
	}
	return worst
}

func verify(c *cli.Context) error {
	run, policy, err := openRun(c)
	if err != nil {
		return err
	}
	verification := policy.Verify(run)
	var lines []string
	if run.Fold != nil && len(verification.Problems) == 0 {
		verification, lines = verifyNights(policy, run, verification), []string{"a fold of " + report.Count(len(run.Fold.Nights), "quiet night")}
	}
	err = printResult(c, verification, append(lines, report.VerificationLines(verification)...))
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
