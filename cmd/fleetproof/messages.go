package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
)

func warn(c *cli.Context, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(c.App.ErrWriter, "warning:", progress.Plain(warning))
	}
}

// tell sends the messages of a batch that has ended. estate is nil if the model could not be computed.
func tell(ctx context.Context, c *cli.Context, b *batch.Batch, estate *report.Estate, failure error) {
	troubles := map[string]string{}
	if id := b.Unfinished(); id != "" {
		troubles[id+" unfinished"] = "The batch " + id + " was stopped before it had finished. The next one has now ended."
	}
	if failure != nil {
		troubles[b.ID()+" failed"] = "The batch " + b.ID() + " failed: " + failure.Error()
	}
	if estate != nil {
		for _, problem := range b.Fleet.TellTeams(ctx, b.Runs, *estate) {
			warn(c, problem)
			troubles[b.ID()+" undelivered"] = "Not every team got its message: " + problem
		}
	}
	warn(c, b.Fleet.TellOperator(ctx, b.Runs, troubles)...)
}

// tellOfEarlyEnd is for a batch that did not get as far as its site. id is empty if it never began.
func tellOfEarlyEnd(c *cli.Context, fleet *batch.Fleet, id string, cause error) {
	if cause == nil || errors.Is(cause, batch.ErrBusy) {
		return
	}
	troubles := map[string]string{id + " unfinished": "The batch " + id + " did not finish: " + cause.Error()}
	if id == "" {
		troubles = map[string]string{time.Now().String(): "A batch could not begin: " + cause.Error()}
	}
	// The process may have been told to stop. What is not sent by then waits for the next batch.
	const grace = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Context), grace)
	defer cancel()
	warn(c, fleet.TellOperator(ctx, configOf(c, fleet).Runs, troubles)...)
}
