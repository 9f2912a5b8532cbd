package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/site"
)

func pruneCommand() *cli.Command {
	return &cli.Command{
		Name: "prune", Usage: "remove the bulky evidence of old runs, under a signed record; their verdicts stay", Before: operands, Action: prune,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "older-than", Usage: "prune the runs older than `AGE`, such as 90d"},
			&cli.BoolFlag{Name: "dry-run", Usage: "only say what would go"},
			runsFlag(), fleetFlag(), signingKeyFlag(), keyFlag(), jsonFlag(),
		},
	}
}

func prune(c *cli.Context) error {
	age, err := batch.ParseDuration(c.String("older-than"))
	if err != nil {
		return usagef("--older-than: %w", err)
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	config := configOf(c, fleet)
	if _, err := os.Stat(config.Runs); err != nil {
		return fmt.Errorf("%w at %s", site.ErrNoRuns, config.Runs)
	}
	release, err := batch.Lock(config.Runs)
	if err != nil {
		return err
	}
	defer release()
	done, err := harness.Prune(c.Context, config, time.Now().Add(-time.Duration(age)), c.Bool("dry-run"))
	var lines []string
	var pruned, bytes int
	for _, p := range done {
		if p.Spared != "" {
			lines = append(lines, p.Run+": spared, since "+p.Spared)
			continue
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %d KB", p.Run, report.Count(p.Files, "file"), p.Bytes>>10))
		pruned, bytes = pruned+1, bytes+p.Bytes
	}
	verb := map[bool]string{false: "Pruned", true: "Would prune"}[c.Bool("dry-run")]
	return errors.Join(err, printResult(c, append([]harness.Pruning{}, done...), append(lines, fmt.Sprintf("%s %s, %d KB.", verb, report.Count(pruned, "run"), bytes>>10))))
}
