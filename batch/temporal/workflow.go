package temporal

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Names that Temporal's histories hold.
const (
	batchWorkflow   = "fleetproof.Batch"
	partWorkflow    = "fleetproof.Part"
	beginActivity   = "fleetproof.Begin"
	prepareActivity = "fleetproof.Prepare"
	runActivity     = "fleetproof.RunFromStore"
	settleActivity  = "fleetproof.Settle"
	finishActivity  = "fleetproof.Finish"
	// A part's id is that of its batch's workflow, this and a number.
	partMark = "-part-"
	// A part sends each of these once, with the position at which it ends.
	queuedSignal  = "fleetproof.Queued"  // all its runs are in the workers' queue
	reachedSignal = "fleetproof.Reached" // one of them has come back
)

const (
	// How far the queue is filled beyond the part that the workers have reached. Temporal's
	// queues keep their order only roughly, so a short one keeps a batch close to its plan.
	lookAhead = 200
	// Heartbeats and the run's own deadline end an activity long before this.
	longestActivity = 24 * time.Hour
)

type input struct {
	RunQueue  string
	Heartbeat time.Duration
}

// A plan is of one size for any fleet, since the names are in the store.
type plan struct {
	Batch    string
	Roster   string // the note that lists the pending repositories, in order
	Size     int    // how many it lists
	Deadline time.Duration
	Retries  int
}

// withCoordinator sends activities to the workflow's own queue.
func withCoordinator(ctx workflow.Context, in input) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestActivity, HeartbeatTimeout: in.Heartbeat, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 8},
	})
}

func runBatch(ctx workflow.Context, in input) error {
	ctx = withCoordinator(ctx, in)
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
	failure := runParts(limited, in, p)
	stop()
	// Finishing even so frees the folder of runs, and shows the runs that did arrive.
	return cmp.Or(workflow.ExecuteActivity(ctx, finishActivity, p.Batch).Get(ctx, nil), failure)
}

// runParts gives each stretch of the roster a child workflow. Parts overlap, so a slow run holds up no other.
// Continuing as new could not do that: it has to wait for every run that is under way.
func runParts(ctx workflow.Context, in input, p plan) (failure error) {
	// There are as many parts as each has runs, so every history grows only with the square root of the fleet.
	size := int(math.Ceil(math.Sqrt(float64(p.Size))))
	queued, reached := furthest(ctx, queuedSignal), furthest(ctx, reachedSignal)
	running := workflow.NewWaitGroup(ctx)
	for from := 0; from < p.Size; from += size {
		if workflow.Await(ctx, func() bool { return from <= *queued && from < *reached+lookAhead }) != nil || ctx.Err() != nil {
			break
		}
		next := part{Input: in, Plan: p, From: from, To: min(from+size, p.Size)}
		child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID: fmt.Sprint(workflow.GetInfo(ctx).WorkflowExecution.ID, partMark, 1+from/size), WaitForCancellation: true,
		}), partWorkflow, next)
		running.Go(ctx, func(ctx workflow.Context) {
			err := child.Get(ctx, nil)
			failure = firstFailure(failure, err)
			*queued, *reached = max(*queued, next.To), max(*reached, next.To) // it may have ended without a signal
		})
	}
	running.Wait(ctx)
	return failure
}

// furthest follows the highest position that a signal has carried.
func furthest(ctx workflow.Context, signal string) *int {
	highest := new(int)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for position := 0; workflow.GetSignalChannel(ctx, signal).Receive(ctx, &position); {
			*highest = max(*highest, position)
		}
	})
	return highest
}

// firstFailure passes over cancellations: a repository that the deadline cuts just stays pending.
func firstFailure(earlier, err error) error {
	if temporal.IsCanceledError(err) {
		return earlier
	}
	return cmp.Or(earlier, err)
}
