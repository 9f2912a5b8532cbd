package main

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/runs"
)

func deskFlags(others ...cli.Flag) []cli.Flag {
	return trustFlags(append(append(others, forgeFlags()...),
		repoFlag(), &cli.StringFlag{Name: "overlay", Usage: "the path or `URL` of the repository for tests of dependencies"},
		fleetFlag(), signingKeyFlag(), cacheFlag(), jsonFlag(),
	)...)
}

func forgeFlags() []cli.Flag {
	return []cli.Flag{
		choice(&cli.StringFlag{Name: "forge", Usage: "what kind of forge hosts the repository"}, "auto", "github", "gitlab"),
		&cli.StringFlag{Name: "api", Usage: "the `URL` of that forge's API", DefaultText: "on the repository's host"},
	}
}

// chooseForge lets --forge and --api stand in for the fleet file's forges.
func chooseForge(c *cli.Context, fleet *batch.Fleet) error {
	if kind := c.String("forge"); kind != "" && kind != "auto" {
		fleet.Forges = []harness.Forge{{Kind: kind, API: c.String("api")}}
	} else if c.IsSet("api") {
		return usagef("--api needs --forge")
	}
	return usage(batch.CheckAPI(c.String("api")))
}

func proposeCommand() *cli.Command {
	return &cli.Command{
		Name: "propose", Usage: "push a run's tests to a branch, and open or update its pull request; never merges", ArgsUsage: "RUN", Before: operands,
		Flags: deskFlags(&cli.BoolFlag{Name: "dry-run", Usage: "only say what would be pushed"}),
		Action: func(c *cli.Context) error {
			return atDesk(c, func(desk *harness.Desk, run *runs.Run, places harness.Places) ([]harness.Outcome, error) {
				return desk.Propose(c.Context, run, places, c.Bool("dry-run"))
			})
		},
	}
}

func feedbackCommand() *cli.Command {
	return &cli.Command{
		Name: "feedback", Usage: "record which of a run's proposed tests were accepted, edited or rejected", ArgsUsage: "RUN", Before: operands, Flags: deskFlags(),
		Action: func(c *cli.Context) error {
			return atDesk(c, func(desk *harness.Desk, run *runs.Run, places harness.Places) ([]harness.Outcome, error) {
				return desk.Feedback(c.Context, run, places)
			})
		},
	}
}

func atDesk(c *cli.Context, do func(*harness.Desk, *runs.Run, harness.Places) ([]harness.Outcome, error)) error {
	dir, err := filepath.Abs(c.Args().First())
	if err != nil {
		return err
	}
	run, err := runs.Load(dir)
	if err != nil {
		return usage(err)
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	location, err := locate(c, fleet, run.Record)
	if err := cmp.Or(err, chooseForge(c, fleet)); err != nil {
		return err
	}
	fleet.Overlay = cmp.Or(c.String("overlay"), fleet.Overlay)
	desk, err := harness.OpenDesk(configOf(c, fleet), fleet.Forges)
	if err != nil {
		return usage(err)
	}
	outcomes, err := do(desk, run, fleet.Places(location))
	var lines []string
	for _, outcome := range outcomes {
		lines = append(lines, outcome.String())
		for _, file := range outcome.Files {
			lines = append(lines, "  "+file)
		}
	}
	if len(lines) == 0 && err == nil {
		lines = []string{"There is nothing to do: the run offers no tests, or the place that they went to is not configured."}
	}
	if err != nil {
		err = errors.New(progress.Plain(err.Error()))
	}
	return errors.Join(err, printResult(c, append([]harness.Outcome{}, outcomes...), lines))
}
