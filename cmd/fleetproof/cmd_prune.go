package main

import (
	"context"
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
		Name: "prune", Usage: "remove the bulky evidence of old runs and fold old quiet nights, under signed records; their facts stay", Before: operands, Action: prune,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "older-than", Usage: "prune the runs older than `AGE`, such as 90d"},
			&cli.StringFlag{Name: "fold-after", Usage: "fold the quiet nights older than `AGE`, such as 7d, into one folder for each repository and month"},
			&cli.BoolFlag{Name: "dry-run", Usage: "only say what would go"},
			runsFlag(), fleetFlag(), signingKeyFlag(), keyFlag(), jsonFlag(),
		},
	}
}

// A cleanup is one of the two things that prune does.
type cleanup struct {
	flag, did, would, unit string
	perform                func(ctx context.Context, config harness.Config, before time.Time, dryRun bool) ([]harness.Pruning, error)
	before                 time.Time
}

func cleanupsOf(c *cli.Context) (asked []cleanup, err error) {
	for _, one := range []cleanup{
		{flag: "fold-after", did: "Folded", would: "Would fold", unit: "quiet night", perform: harness.Fold},
		{flag: "older-than", did: "Pruned", would: "Would prune", unit: "run", perform: harness.Prune},
	} {
		if !c.IsSet(one.flag) {
			continue
		}
		age, err := batch.ParseDuration(c.String(one.flag))
		if err != nil {
			return nil, usagef("--%s: %w", one.flag, err)
		}
		one.before = time.Now().Add(-time.Duration(age))
		asked = append(asked, one)
	}
	if len(asked) == 0 {
		return nil, usagef("give --older-than, --fold-after or both a length of time, such as 90d")
	}
	return asked, nil
}

func prune(c *cli.Context) error {
	cleanups, err := cleanupsOf(c)
	if err != nil {
		return err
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
	all, lines := []harness.Pruning{}, []string(nil)
	for _, one := range cleanups {
		done, failure := one.perform(c.Context, config, one.before, c.Bool("dry-run"))
		all, lines, err = append(all, done...), append(lines, one.describe(done, c.Bool("dry-run"))...), errors.Join(err, failure)
	}
	if !c.IsSet("fold-after") && fleet.FoldAfter == nil {
		lines = append(lines, "Quiet nights have nothing to prune. To fold old ones away, add --fold-after.")
	}
	return errors.Join(err, printResult(c, all, lines))
}

func (one cleanup) describe(done []harness.Pruning, dryRun bool) (lines []string) {
	var units, bytes int
	for _, p := range done {
		switch {
		case p.Spared != "":
			lines = append(lines, p.Run+": spared, since "+p.Spared)
		case p.Nights > 0:
			units, lines = units+p.Nights, append(lines, fmt.Sprintf("%s: %s, %d KB", p.Run, report.Count(p.Nights, one.unit), p.Bytes>>10))
		case p.Files > 0:
			units, lines = units+1, append(lines, fmt.Sprintf("%s: %s, %d KB", p.Run, report.Count(p.Files, "file"), p.Bytes>>10))
		}
		bytes += p.Bytes
	}
	verb := map[bool]string{false: one.did, true: one.would}[dryRun]
	return append(lines, fmt.Sprintf("%s %s, %d KB.", verb, report.Count(units, one.unit), bytes>>10))
}
