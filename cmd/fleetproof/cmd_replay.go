package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func replayCommand() *cli.Command {
	return &cli.Command{
		Name: "replay", Usage: "repeat a run with its commit and seed, and say what differs", ArgsUsage: "RUN", Before: operands, Action: replay,
		Flags: machineFlags(
			repoFlag(),
			&cli.StringFlag{Name: "out", Usage: "keep the replay's run folder under `DIR`"},
			runsFlag(), fleetFlag(), jsonFlag(),
		),
	}
}

// runFolder also takes a run as its page names it, by its place in the folder of runs.
func runFolder(named, runsFolder string) string {
	for _, dir := range []string{named, filepath.Join(runsFolder, named)} {
		if _, err := os.Stat(dir); err == nil {
			return dir
		}
	}
	return named
}

func replay(c *cli.Context) error {
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	run, err := runs.Load(runFolder(c.Args().First(), configOf(c, fleet).Runs))
	if err != nil {
		return usage(err)
	}
	original, err := harness.Replayable(run)
	if err != nil {
		return errors.New(progress.Plain(err.Error()))
	}
	location, err := locate(c, fleet, original.Record)
	if err != nil {
		return err
	}
	config := configOf(c, fleet)
	// A replay takes the advisories and the model's answers that the run recorded, and is no evidence for Sigstore to log.
	config.OSVDatabase, config.Model, config.Keyless = "", harness.Model{}, evidence.Keyless{}
	h, err := harness.Open(c.Context, config)
	if err != nil {
		return usage(err)
	}
	scratch, remove, err := h.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	view := progress.New(c.App.ErrWriter)
	again, err := h.Replay(c.Context, original, location, cmp.Or(c.String("out"), scratch), func(stage, detail string) { view.Step(original.Record.Repository, stage, detail) })
	view.Close()
	if err != nil {
		return err
	}
	comparison := report.Compare(original, again)
	lines := slices.Concat(comparison.Notes, comparison.Differences)
	if len(comparison.Differences) > 0 {
		return errors.Join(printResult(c, comparison, lines), fmt.Errorf("the replay has %s", report.Count(len(comparison.Differences), "difference")))
	}
	return printResult(c, comparison, append(lines, fmt.Sprintf("The replay gives the same %s with the same verdicts, and the same outcome for %s.",
		report.Count(comparison.Tests, "test"), report.Count(comparison.Mutants, "mutant"))))
}

func repoFlag() cli.Flag {
	return &cli.StringFlag{Name: "repo", Usage: "the repository's path or `URL`", DefaultText: "the fleet file's, or the recorded remote"}
}

// locate finds the repository of a run.
func locate(c *cli.Context, fleet *batch.Fleet, record runs.Record) (string, error) {
	if location := cmp.Or(c.String("repo"), locationOf(c, fleet, record)); location != "" {
		return location, nil
	}
	return "", usagef("the run records no remote, and no fleet file has its repository; name it with --repo")
}

// locationOf turns to discovery last, since that can take a network.
func locationOf(c *cli.Context, fleet *batch.Fleet, record runs.Record) string {
	members := fleet.Repositories
	named := func(r batch.Repository) bool { return r.Name == record.Repository }
	if !slices.ContainsFunc(members, named) && record.Remote == "" && !c.IsSet("repo") {
		members, _ = fleet.Members(c.Context) // if it is not among them, the user is asked for it
	}
	if i := slices.IndexFunc(members, named); i >= 0 {
		return members[i].URL
	}
	// A run folder can come from anyone, and must not point at this machine's files.
	return harness.Publishable(record.Remote)
}
