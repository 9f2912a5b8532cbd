// Package batch reads the fleet file, and runs the harness over its repositories.
package batch

import (
	"context"
	"errors"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// An Outcome is how one repository's run ended.
type Outcome struct {
	Repository string      `json:"repository"`
	Status     runs.Status `json:"status"`
	Folder     string      `json:"folder,omitempty"` // empty if not even a record could be written
	Summary    string      `json:"summary,omitempty"`
	Error      string      `json:"error,omitempty"`
	// Warnings are what a finished run could not do.
	Warnings []string `json:"warnings,omitempty"`
}

// An Observer follows a batch as it goes.
type Observer interface {
	Step(repository, stage, detail string)
	Done(Outcome)
}

// Run runs every repository once, with one seed. A repository that fails costs
// no other its run. The error is only that of a cancelled context.
func Run(ctx context.Context, h *harness.Harness, fleet *Fleet, s seed.Seed, observer Observer) ([]Outcome, error) {
	var outcomes []Outcome
	for _, r := range fleet.Repositories {
		outcome := RunOne(ctx, h, harness.Request{
			Location: r.URL, Name: r.Name, Team: r.Team, Seed: s, Args: runs.Args{Head: r.Ref, Keep: fleet.Keep, Tags: r.Tags},
		}, observer)
		if err := ctx.Err(); err != nil {
			return outcomes, err
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, nil
}

// RunOne performs one run and tells the observer of it.
func RunOne(ctx context.Context, h *harness.Harness, request harness.Request, observer Observer) Outcome {
	outcome := Outcome{Repository: request.Name, Status: runs.Failed}
	request.Progress = func(stage, detail string) { observer.Step(request.Name, stage, detail) }
	if run, err := h.Run(ctx, request); errors.Is(err, context.Canceled) {
		outcome.Status, outcome.Error = runs.Incomplete, "interrupted"
	} else if err != nil {
		outcome.Error = err.Error()
	} else {
		outcome.Status, outcome.Folder, outcome.Error = run.Status(), run.Dir, run.Record.Error
		outcome.Summary, outcome.Warnings = report.Summarize(run).String(), report.Warnings(run)
	}
	observer.Done(outcome)
	return outcome
}
