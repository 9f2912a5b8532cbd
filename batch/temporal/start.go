package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/runs"
)

// Ends a workflow whose coordinator never came back.
const longestBatch = 48 * time.Hour

// Run works a batch off as a workflow, and finishes it. For a resumed batch it joins the workflow that is under way.
func (c *Cluster) Run(ctx context.Context, b *batch.Batch, publish func(runs.Batch) error) error {
	published := make(chan error, 1)
	coordinator := &coordinator{
		Cluster: c, root: b.Runs, open: b,
		begin:   func(context.Context) (*batch.Batch, error) { return nil, errors.New("this process has done its batch") },
		publish: func(_ context.Context, _ *batch.Batch, record runs.Batch) { published <- publish(record) },
	}
	// A queue of its own, since no other process has this batch open.
	// The version keeps it from joining a workflow of an earlier form, which cannot be replayed.
	id := c.queue + "-batch-v2-" + b.ID()
	stop, err := coordinator.start(id)
	if err != nil {
		return err
	}
	defer stop()
	execution, err := c.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: id, WorkflowExecutionTimeout: longestBatch, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, batchWorkflow, input{c.queue, c.heartbeat})
	if err == nil {
		err = execution.Get(ctx, nil)
	}
	select {
	case outcome := <-published:
		return errors.Join(err, outcome)
	default:
		return err
	}
}

// Schedule makes Temporal start batches at the given times, and coordinates them until ctx ends. The schedule stays on
// the server, where a batch that falls due meanwhile waits for the next coordinator, and makes the server skip later ones.
func (c *Cluster) Schedule(ctx context.Context, when batch.Schedule, root string,
	begin func(context.Context) (*batch.Batch, error), publish func(context.Context, *batch.Batch, runs.Batch),
) error {
	id := c.queue + "-schedule"
	coordinator := &coordinator{Cluster: c, root: root, begin: begin, publish: publish}
	defer coordinator.startWatch(ctx)()
	stop, err := coordinator.start(id)
	if err != nil {
		return err
	}
	defer stop()
	// To Temporal a sixth field is the year, and seconds come only with a seventh.
	if len(strings.Fields(when.Cron)) == 6 {
		when.Cron += " *"
	}
	spec := client.ScheduleSpec{CronExpressions: []string{when.Cron}, TimeZoneName: cmp.Or(strings.TrimSpace(when.TimeZone), "UTC")}
	action := &client.ScheduleWorkflowAction{
		ID: id, Workflow: batchWorkflow, Args: []any{input{c.queue, c.heartbeat}}, TaskQueue: id, WorkflowExecutionTimeout: longestBatch,
	}
	_, err = c.client.ScheduleClient().Create(ctx, client.ScheduleOptions{ID: id, Spec: spec, Action: action, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		err = c.client.ScheduleClient().GetHandle(ctx, id).Update(ctx, client.ScheduleUpdateOptions{
			DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
				in.Description.Schedule.Spec, in.Description.Schedule.Action = &spec, action
				return &client.ScheduleUpdate{Schedule: &in.Description.Schedule}, nil
			},
		})
	}
	if err != nil {
		return fmt.Errorf("setting up Temporal's schedule %s: %w", id, err)
	}
	<-ctx.Done()
	return nil
}
