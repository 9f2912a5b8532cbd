package temporal

import (
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/fleetproof/fleetproof/batch"
)

const (
	// Attempts that a run gets, beyond its retries, for workers that die.
	lostWorkers = 3
	// Runs that are queued in one step can overtake each other. But each step is a round trip
	// to the server, so queueing a large part one by one would leave workers idle.
	stepsInPart = 10
)

// A part is the positions of a plan's roster from From up to, but not including, To.
type part struct {
	Input    input
	Plan     plan
	From, To int
}

// A job is one run for a worker. Its request, with the failing cases to start from, is in the store.
type job struct {
	Name     string
	Request  string // the note that holds it
	Deadline time.Duration
	Retries  int
}

type result struct {
	Folder   string // in the store; empty if no run was recorded
	Error    string
	Attempts int
}

// runPart queues its runs in order, and has each settled as it comes back.
func runPart(ctx workflow.Context, p part) (failure error) {
	ctx = withCoordinator(ctx, p.Input)
	parent := workflow.GetInfo(ctx).ParentWorkflowExecution
	signal := func(ctx workflow.Context, name string) {
		if ctx.Err() == nil {
			workflow.SignalExternalWorkflow(ctx, parent.ID, parent.RunID, name, p.To)
		}
	}
	var reached sync.Once
	perform := func(ctx workflow.Context, j job) {
		r, err := onWorker(ctx, p.Input, j)
		reached.Do(func() { signal(ctx, reachedSignal) })
		if err == nil {
			ctx, _ = workflow.NewDisconnectedContext(ctx) // a run that is done counts, even past the deadline
			err = workflow.ExecuteActivity(ctx, settleActivity, p.Plan.Batch, j.Name, r).Get(ctx, nil)
		}
		failure = firstFailure(failure, err)
	}
	running, step := workflow.NewWaitGroup(ctx), 1+(p.To-p.From)/stepsInPart
	for from := p.From; from < p.To && ctx.Err() == nil; from += step {
		var jobs []job
		err := workflow.ExecuteActivity(ctx, prepareActivity, p.Plan, from, min(from+step, p.To)).Get(ctx, &jobs)
		failure = firstFailure(failure, err)
		for _, j := range jobs {
			running.Go(ctx, func(ctx workflow.Context) { perform(ctx, j) })
		}
	}
	signal(ctx, queuedSignal)
	running.Wait(ctx)
	return failure
}

// onWorker returns an error only if it is cancelled. Any other failure is the repository's result.
func onWorker(ctx workflow.Context, in input, j job) (r result, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: in.RunQueue, Summary: j.Name, StartToCloseTimeout: j.Deadline + longestActivity, HeartbeatTimeout: in.Heartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: batch.RetryWait, MaximumAttempts: int32(1 + j.Retries + lostWorkers)},
	})
	err = workflow.ExecuteActivity(ctx, runActivity, j).Get(ctx, &r)
	if refused, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		r.Error = refused.Message()
	} else if temporal.IsCanceledError(err) {
		return r, err
	} else if err != nil {
		r.Error = "every worker that took it fell silent"
	}
	return r, nil
}
