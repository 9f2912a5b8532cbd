// Command fleetproof runs a test harness over an estate of repositories, and publishes what it finds.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/site"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := &cli.App{
		Name: "fleetproof", Version: harness.Version(), Writer: stdout, ErrWriter: stderr,
		Usage:    "test every repository of an estate, sign the evidence, and publish it as a static site",
		Commands: commands(),
		Action:   noSuchCommand, OnUsageError: onUsageError, ExitErrHandler: func(*cli.Context, error) {},
		DisableSliceFlagSeparator: true, // a key's path can hold a comma
	}
	eachCommand(app.Commands, func(command *cli.Command) { command.OnUsageError, command.HideHelpCommand = onUsageError, true })
	err := app.RunContext(ctx, append(args[:1:1], flagsFirst(app.Commands, args[1:])...))
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintln(stderr, "fleetproof: interrupted")
		return exitFailure
	}
	fmt.Fprintln(stderr, "fleetproof:", err)
	_, isUsage := errors.AsType[usageError](err)
	_, isUnknownTopic := errors.AsType[cli.ExitCoder](err)
	if isUsage || isUnknownTopic || errors.Is(err, harness.ErrBadSource) || errors.Is(err, site.ErrNoRuns) {
		return exitUsage
	}
	return exitFailure
}

func commands() []*cli.Command {
	return []*cli.Command{
		demoCommand(), initCommand(), batchCommand(), scheduleCommand(), workerCommand(), runCommand(), checkCommand(), siteCommand(), whoCommand(),
		assessCommand(), verifyCommand(), replayCommand(), mutantsCommand(), proposeCommand(), feedbackCommand(),
		seedsCommand(), pruneCommand(), databaseCommand(), doctorCommand(), completionCommand(),
	}
}

// A usageError is a mistake in the command line or the configuration.
type usageError struct{ error }

func usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

func onUsageError(c *cli.Context, err error, _ bool) error {
	return usagef("%w; see `%s --help`", err, c.Command.HelpName)
}

func noSuchCommand(c *cli.Context) error {
	if !c.Args().Present() {
		return errors.Join(cli.ShowSubcommandHelp(c), usagef("name a command"))
	}
	return usagef("there is no command %q; see `%s --help`", c.Args().First(), c.Command.HelpName)
}

func eachCommand(commands []*cli.Command, do func(*cli.Command)) {
	for _, command := range commands {
		do(command)
		eachCommand(command.Subcommands, do)
	}
}

// printResult prints the result with --json, and otherwise the lines.
func printResult(c *cli.Context, result any, lines []string) error {
	if c.Bool("json") {
		return printJSON(c, result)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.App.Writer, progress.Plain(line)); err != nil {
			return err
		}
	}
	return nil
}

func printJSON(c *cli.Context, result any) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
