package temporal

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
)

// Names that Temporal's histories hold.
const (
	batchWorkflow   = "fleetproof.Batch"
	beginActivity   = "fleetproof.Begin"
	prepareActivity = "fleetproof.Prepare"
	runActivity     = "fleetproof.Run"
	settleActivity  = "fleetproof.Settle"
	finishActivity  = "fleetproof.Finish"
)

const (
	// Keeps the queue in the batch's order, and far below the server's limit on pending activities.
	runsInFlight = 200
	// Attempts that a run gets, beyond its retries, for workers that die.
	lostWorkers = 3
	// Heartbeats and the run's own deadline end an activity long before this.
	longestActivity = 24 * time.Hour
)

type input struct {
	RunQueue  string
	Heartbeat time.Duration
}

type plan struct {
	Batch    string
	Names    []string
	Deadline time.Duration
	Retries  int
}

type job struct {
	Request harness.Request
	Retries int
}

type result struct {
	Folder   string // in the depot; empty if no run was recorded
	Error    string
	Attempts int
}

func runBatch(ctx workflow.Context, in input) error {
	// The coordinator's activities go to the workflow's own queue.
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestActivity, HeartbeatTimeout: in.Heartbeat, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 8},
	})
	var p plan
	if err := workflow.ExecuteActivity(ctx, beginActivity).Get(ctx, &p); err != nil {
		return err
	}
	limited, stop := workflow.WithCancel(ctx)
	if p.Deadline > 0 {
		workflow.Go(limited, func(ctx workflow.Context) {
			_ = workflow.Sleep(ctx, p.Deadline) // cancelled once all runs are in
			stop()
		})
	}
	var failure error
	slots, running := workflow.NewSemaphore(ctx, runsInFlight), workflow.NewWaitGroup(ctx)
	for _, name := range p.Names {
		if slots.Acquire(limited, 1) != nil {
			break
		}
		running.Add(1)
		workflow.Go(limited, func(ctx workflow.Context) {
			defer running.Done()
			defer slots.Release(1)
			// A repository that the deadline cuts stays pending.
			if err := runRepository(ctx, in, p, name); !temporal.IsCanceledError(err) {
				failure = cmp.Or(failure, err)
			}
		})
	}
	running.Wait(ctx)
	stop()
	// Finishing even so frees the folder of runs, and shows the runs that did arrive.
	return cmp.Or(workflow.ExecuteActivity(ctx, finishActivity, p.Batch).Get(ctx, nil), failure)
}

func runRepository(ctx workflow.Context, in input, p plan, name string) error {
	var request *harness.Request
	if err := workflow.ExecuteActivity(ctx, prepareActivity, p.Batch, name).Get(ctx, &request); err != nil || request == nil {
		return err
	}
	onWorker := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: in.RunQueue, Summary: name, StartToCloseTimeout: request.Deadline + longestActivity, HeartbeatTimeout: in.Heartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: batch.RetryWait, MaximumAttempts: int32(1 + p.Retries + lostWorkers)},
	})
	var r result
	err := workflow.ExecuteActivity(onWorker, runActivity, job{*request, p.Retries}).Get(ctx, &r)
	if refused, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		r.Error = refused.Message()
	} else if temporal.IsCanceledError(err) {
		return err
	} else if err != nil {
		r.Error = "every worker that took it fell silent"
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx) // a run that is done counts, even past the deadline
	return workflow.ExecuteActivity(ctx, settleActivity, p.Batch, name, r).Get(ctx, nil)
}
