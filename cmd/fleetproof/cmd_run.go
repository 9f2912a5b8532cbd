package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/runs"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "run on one repository, and print the run folder's path", ArgsUsage: "REPO", Before: operands, Action: runOne,
		Flags: runFlags(gateFlags(
			&cli.StringFlag{Name: "base", Usage: "also say what has changed since `REF`"},
			&cli.BoolFlag{Name: "fresh", Usage: "with --base, reuse no result of an earlier run; --seed implies it"},
			&cli.StringFlag{Name: "proof-budget", Usage: "spend at most `TIME` on proofs of advisories, and defer the rest; 0 defers all", DefaultText: "5m"},
			&cli.StringFlag{Name: "upgrade-budget", Usage: "spend at most `TIME` on rehearsing upgrades; 0 tries none", DefaultText: "10m"},
			namedFleetFlag("the model, the signer and the other settings of the whole fleet"),
		)...),
	}
}

// runFlags are those that a run and a check have in common.
func runFlags(others ...cli.Flag) []cli.Flag {
	return machineFlags(append(others,
		&cli.StringFlag{Name: "head", Usage: "the `REF` to run on", DefaultText: "HEAD"},
		choice(&cli.StringFlag{Name: "target", Usage: "what is in scope"}, runs.TargetAll, runs.TargetCode, runs.TargetDependencies),
		&cli.StringSliceFlag{Name: "tag", Usage: "build with `TAG`; can be repeated"},
		&cli.StringSliceFlag{Name: "env", Usage: "give the repository's tests `NAME=VALUE`, which is published; can be repeated", DefaultText: "inferred", KeepSpace: true},
		&cli.StringSliceFlag{Name: "setup", Usage: "first run `COMMAND`, sealed; can be repeated", DefaultText: "inferred"},
		&cli.StringSliceFlag{Name: "services", Aliases: []string{"service"}, Usage: "start `SERVER` for the tests: postgres, redis, or a URL of one; can be repeated", DefaultText: "inferred"},
		&cli.StringFlag{Name: "dir", Usage: "run only on the repository's `FOLDER`"},
		choice(&cli.StringFlag{Name: "budget", Usage: "how much work a package gets at most"}, runs.BudgetFull, runs.BudgetReduced),
		&cli.StringFlag{Name: "deadline", Usage: "stop after `TIME`, and sign what is finished", DefaultText: "none"},
		&cli.UintFlag{Name: "max-request-lines", Usage: "put at most `N` lines of tests into one pull request", DefaultText: "400"},
		keepFlag(), seedFlag(), runsFlag(), databaseFlag(), jsonFlag(),
	)...)
}

// reuseFor is a batch's default for rerun_after.
const reuseFor = 7 * 24 * time.Hour

func requestOf(c *cli.Context, location string, settings batch.Settings) (harness.Request, error) {
	s, err := seedOf(c)
	if err != nil {
		return harness.Request{}, err
	}
	dir := path.Clean(c.String("dir"))
	if !filepath.IsLocal(dir) {
		return harness.Request{}, usagef("--dir must be a folder within the repository")
	} else if dir == "." {
		dir = ""
	}
	proofBudget, proofErr := durationOf(c, "proof-budget", *settings.ProofTime())
	upgradeBudget, upgradeErr := durationOf(c, "upgrade-budget", *settings.UpgradeTime())
	deadline, deadlineErr := durationOf(c, "deadline", 0)
	request := harness.Request{
		Location: location, Name: harness.RepositoryName(location), Seed: s, Deadline: deadline, ProofBudget: &proofBudget, UpgradeBudget: &upgradeBudget,
		Args: runs.Args{
			Head: c.String("head"), Base: c.String("base"), Target: c.String("target"), Keep: c.String("keep"),
			Tags: c.StringSlice("tag"), Dir: dir, Budget: c.String("budget"),
			MaxRequestLines: cmp.Or(int(c.Uint("max-request-lines")), settings.MaxRequestLines),
		},
	}
	// A given seed must decide the tests alone.
	if c.String("base") != "" && !c.Bool("fresh") && !c.IsSet("seed") {
		request.ReuseFor = reuseFor
	}
	environmentErr := usage(addEnvironment(c, &request.Args))
	return request, cmp.Or(proofErr, upgradeErr, deadlineErr, environmentErr)
}

func perform(c *cli.Context, config harness.Config, request harness.Request, view *progress.View) (*runs.Run, error) {
	h, err := harness.Open(c.Context, config)
	if err != nil {
		return nil, usage(err)
	}
	// A typing mistake should not leave a failed run on the fleet page.
	if err := h.CheckSource(c.Context, request); err != nil {
		return nil, err
	}
	request.Progress = func(stage, detail string) { view.Step(request.Name, stage, detail) }
	return h.Run(c.Context, request)
}

func runOne(c *cli.Context) error {
	gate, err := gateOf(c)
	if err != nil {
		return err
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	request, err := requestOf(c, c.Args().First(), fleet.Defaults)
	if err != nil {
		return err
	}
	config := configOf(c, fleet)
	request.Args.Rejected, request.Latest = fleet.Rejected(config.Runs, request.Name), harness.Latest(config.Runs, request.Name)
	view := progress.New(c.App.ErrWriter)
	defer view.Close()
	run, err := perform(c, config, request, view)
	if err != nil {
		return err
	}
	entry := batch.EntryOf(run)
	view.Done(entry)
	_, err = runs.AddSeedRecord(c.Context, config.Runs, runs.SeedRecordOf(run))
	err = errors.Join(err, printResult(c, struct {
		runs.Entry
		Folder string `json:"folder"`
	}{entry, run.Dir}, []string{run.Dir}))
	if entry.Status != runs.Finished {
		return errors.Join(err, errors.New("the run failed: "+progress.Plain(entry.Error)))
	}
	return errors.Join(err, gateError(gate.Misses(run.Dir)))
}

// addEnvironment takes an empty value for none, which keeps that part from being inferred.
func addEnvironment(c *cli.Context, args *runs.Args) error {
	given := func(flag string) []string {
		if !c.IsSet(flag) {
			return nil
		}
		return slices.DeleteFunc(append([]string{}, c.StringSlice(flag)...), func(value string) bool { return value == "" })
	}
	if args.Setup, args.Services = given("setup"), given("services"); c.IsSet("env") {
		args.Env = map[string]string{}
	}
	for _, setting := range given("env") {
		name, value, has := strings.Cut(setting, "=")
		if !has {
			return fmt.Errorf("--env needs NAME=VALUE, since %s is not taken from this machine", name)
		}
		args.Env[name] = value
	}
	return harness.CheckEnvironment(*args)
}

func durationOf(c *cli.Context, flag string, byDefault time.Duration) (time.Duration, error) {
	if !c.IsSet(flag) {
		return byDefault, nil
	}
	d, err := batch.ParseDuration(c.String(flag))
	if err != nil {
		return 0, usagef("--%s: %w", flag, err)
	}
	return time.Duration(d), nil
}
