package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/temporal"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "say in a few lines what a pull request changes", ArgsUsage: "[REPO]", Before: operands, Action: check,
		Flags: trustFlags(runFlags(append(forgeFlags(),
			&cli.StringFlag{Name: "base", Usage: "compare with the commit where the head left `REF`"},
			&cli.StringSliceFlag{Name: "fail-on", Usage: "exit 1 for a `LIST` of advisory[:SEVERITY], behaviour, access, defect, tests, strength:N and unknown"},
			&cli.BoolFlag{Name: "worktree", Usage: "include uncommitted work"},
			&cli.BoolFlag{Name: "fresh", Usage: "take nothing from an earlier run; --seed implies it"},
			&cli.StringFlag{Name: "name", Usage: "the repository's `NAME` in the fleet", DefaultText: "that of its folder or URL"},
			setting("store", "also look for the night's run in the store at `URL`", "that of the fleet file"),
			&cli.BoolFlag{Name: "comment", Usage: "post the result on the pull request, or update it there"},
			&cli.StringFlag{Name: "from", Usage: "run nothing, and take the result from the check in `RUN`"},
			&cli.StringFlag{Name: "sarif", Usage: "also write the findings to `FILE`, in SARIF"},
			&cli.StringFlag{Name: "code-quality", Usage: "also write them to `FILE`, as GitLab's code quality report"},
			&cli.StringFlag{Name: "proof-budget", Usage: "spend at most `TIME` on proofs of the advisories gained", DefaultText: "0"},
			&cli.StringFlag{Name: "upgrade-budget", Usage: "spend at most `TIME` on rehearsing upgrades for them", DefaultText: "0"},
			namedFleetFlag("the repository's settings, the decisions and the trusted keys"),
		)...)...),
	}
}

func check(c *cli.Context) error {
	gate, err := report.ParseCheckGate(c.StringSlice("fail-on"))
	if err != nil {
		return usagef("--fail-on: %w", err)
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	security, err := fleet.Security()
	if err := cmp.Or(usage(err), chooseForge(c, fleet)); err != nil {
		return err
	}
	location := cmp.Or(c.Args().First(), ".")
	var run *runs.Run
	if c.IsSet("from") {
		run, err = storedCheck(c.String("from"), c.String("head"))
	} else {
		run, err = performCheck(c, fleet, location)
	}
	if err != nil {
		return err
	}
	result := report.CheckOf(run, security.Decisions, gate, time.Now())
	err = publishCheck(c, result, run.Dir)
	if c.Bool("comment") {
		err = errors.Join(err, comment(c, fleet, location, result))
	}
	if result.Failure != "" {
		return errors.Join(err, errors.New("the check did not finish: "+progress.Plain(result.Failure)))
	} else if len(result.Misses) > 0 {
		return errors.Join(err, errors.New("the check fails on "+strings.Join(result.Misses, ", ")))
	}
	return err
}

// storedCheck may be a stranger's work, so head ties it to the commit that the forge says it is about.
func storedCheck(dir, head string) (*runs.Run, error) {
	run, err := runs.Load(dir)
	switch {
	case err != nil:
		return nil, usage(err)
	case !run.Record.Args.Check:
		return nil, usagef("%s is a run, and no check", dir)
	case head != "" && head != run.Record.Head:
		return nil, errors.New("that check is of another commit than --head; give the commit's whole id")
	}
	if problems := evidence.Verify(run, nil).Problems; len(problems) > 0 {
		return nil, fmt.Errorf("the check does not verify: %s", progress.Plain(problems[0].File+" "+problems[0].Detail))
	}
	return run, nil
}

func performCheck(c *cli.Context, fleet *batch.Fleet, location string) (*runs.Run, error) {
	switch {
	case c.String("base") == "":
		return nil, usagef("name the branch that the change is for, as in --base main")
	case c.Bool("worktree") && (c.IsSet("head") || c.Bool("comment")):
		return nil, usagef("--worktree is for work on top of the checkout's HEAD, so it goes with neither --head nor --comment")
	}
	name := cmp.Or(c.String("name"), harness.RepositoryName(location))
	settings := fleet.SettingsOf(name)
	settings.ProofBudget, settings.UpgradeBudget = new(batch.Duration(0)), new(batch.Duration(0))
	request, err := requestOf(c, location, settings)
	if err != nil {
		return nil, err
	}
	request.Name, request.Args.Check, request.Args.Worktree = name, true, c.Bool("worktree")
	settings.Complete(&request.Args)
	config := configOf(c, fleet)
	config.ReadDatabasesLate = true
	if !c.IsSet("model") && !c.IsSet("model-url") { // a night's model takes too long for a check
		config.Model = harness.Model{}
	}
	if store := cmp.Or(c.String("store"), fleet.Temporal.Store); store != "" && request.ReuseFor > 0 {
		if request.ReuseFrom, err = os.MkdirTemp("", "fleetproof-night-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(request.ReuseFrom)
		if err := temporal.FetchNight(c.Context, store, name, request.ReuseFrom); err != nil {
			fmt.Fprintln(c.App.ErrWriter, "warning: the check goes on without the night's run:", progress.Plain(err.Error()))
		}
	}
	view := progress.New(c.App.ErrWriter)
	defer view.Close()
	return perform(c, config, request, view)
}
