package temporal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A coordinator's activities keep the batch on disk, so that one which is started again can go on.
type coordinator struct {
	*Cluster
	root      string
	begin     func(context.Context) (*batch.Batch, error)
	publish   func(context.Context, *batch.Batch, runs.Batch)
	mu        sync.Mutex
	open      *batch.Batch
	rosters   map[string][]string // of the open batch, by their notes
	published string              // the id of the last batch that was
	watch     *watch              // nil unless it keeps a schedule
}

func (c *coordinator) start(queue string) (stop func(), err error) {
	c.rosters = map[string][]string{}
	w := worker.New(c.client, queue, worker.Options{
		// One activity at a time, which is as much as a disk gains from.
		MaxConcurrentActivityExecutionSize: 1,
		// A workflow that another release began cannot be replayed. It must end, so that the next one can resume the batch.
		// The SDK takes one second's stall for a panic too, which a busy machine would cause.
		WorkflowPanicPolicy: worker.FailWorkflow, DeadlockDetectionTimeout: longestBatch,
	})
	w.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	w.RegisterWorkflowWithOptions(runPart, workflow.RegisterOptions{Name: partWorkflow})
	for name, do := range map[string]any{beginActivity: c.plan, prepareActivity: c.prepare, settleActivity: c.settle, finishActivity: c.finish} {
		w.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	}
	return w.Stop, w.Start()
}

// with calls do on the batch of that id. An empty id begins one.
func (c *coordinator) with(ctx context.Context, id string, do func(*batch.Batch) error) (err error) {
	defer beat(ctx)()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil && (id == "" || c.wouldResume(id)) {
		if c.open, err = c.begin(ctx); err != nil {
			c.endedEarly(id, err)
			return temporal.NewApplicationErrorWithOptions(err.Error(), "begin", temporal.ApplicationErrorOptions{NonRetryable: id == ""})
		}
	}
	if c.open == nil || id != "" && c.open.ID() != id {
		return temporal.NewNonRetryableApplicationError("the batch "+id+" is over", "over", nil)
	}
	if c.watch != nil {
		c.follow(activity.GetInfo(ctx).WorkflowExecution.ID, c.open.ID())
	}
	return do(c.open)
}

func (c *coordinator) wouldResume(id string) bool {
	interrupted := batch.Interrupted(c.root)
	return interrupted != nil && interrupted.ID == id
}

func (c *coordinator) plan(ctx context.Context) (p plan, err error) {
	err = c.with(ctx, "", func(b *batch.Batch) (err error) {
		names := b.Pending()
		p = plan{Batch: b.ID(), Size: len(names), Deadline: time.Duration(b.Fleet.Deadline), Retries: b.Fleet.RetriesAllowed()}
		p.Roster, err = c.depot.PutNote(ctx, b.ID(), names)
		return err
	})
	return p, err
}

// prepare stores the requests for a stretch of the roster. A repository that needs no run gets no job.
func (c *coordinator) prepare(ctx context.Context, p plan, from, to int) (jobs []job, err error) {
	err = c.with(ctx, p.Batch, func(b *batch.Batch) error {
		names, known := c.rosters[p.Roster]
		if !known {
			if err := c.depot.GetNote(ctx, p.Roster, &names); err != nil {
				return err
			}
			c.rosters[p.Roster] = names
		}
		for _, name := range names[from:to] {
			if request, needed := b.Request(name); needed {
				note, err := c.putRequest(ctx, request)
				if err != nil {
					return err
				}
				jobs = append(jobs, job{Name: name, Request: note, Deadline: request.Deadline, Retries: p.Retries})
			}
		}
		return nil
	})
	return jobs, err
}

func (c *coordinator) putRequest(ctx context.Context, request harness.Request) (note string, err error) {
	if !harness.IsURL(request.Location) {
		// Workers have other working folders.
		if request.Location, err = filepath.Abs(request.Location); err != nil {
			return "", err
		}
	}
	return c.depot.PutNote(ctx, request.Batch, request)
}

var errRefused = errors.New("the run that a worker sent is refused")

func (c *coordinator) settle(ctx context.Context, id, name string, r result) error {
	return c.with(ctx, id, func(b *batch.Batch) error {
		switch {
		case !b.IsPending(name): // an activity can be delivered twice
			return nil
		case r.Folder == "":
			return b.Fail(name, r.Error, r.Attempts)
		case r.Folder != filepath.Base(r.Folder) || strings.HasPrefix(r.Folder, "."):
			return b.Fail(name, fmt.Sprintf("%v: %q is not a folder's name", errRefused, r.Folder), r.Attempts)
		}
		dir := filepath.Join(c.root, name, r.Folder)
		_, err := os.Stat(dir)
		if err != nil {
			err = c.depot.Get(ctx, dir, func(staged string) error { return accept(b, name, staged) })
		}
		if errors.Is(err, errRefused) {
			return b.Fail(name, err.Error(), r.Attempts)
		} else if err != nil {
			return err
		}
		return b.Complete(ctx, runs.Examine(dir), r.Attempts)
	})
}

func accept(b *batch.Batch, name, dir string) error {
	policy, err := evidence.ReadPolicy(b.Fleet.TrustedKeys, b.Fleet.Signers)
	if err != nil {
		return err
	}
	run := runs.Examine(dir)
	switch verification := policy.Verify(run); {
	case len(verification.Problems) > 0:
		return fmt.Errorf("%w: %s %s", errRefused, verification.Problems[0].File, verification.Problems[0].Detail)
	case !policy.Empty() && verification.Trust != runs.Trusted:
		return fmt.Errorf("%w: its key is not among trusted_keys or signers", errRefused)
	case run.Record.Repository != name || run.Record.Batch != b.ID():
		return fmt.Errorf("%w: it is of another repository or batch", errRefused)
	}
	return nil
}

func (c *coordinator) finish(ctx context.Context, id string) error {
	return c.with(ctx, id, func(b *batch.Batch) error {
		defer c.closeBatch()
		return b.Finish(ctx, func(record runs.Batch) error {
			if c.publish(ctx, b, record); ctx.Err() == nil {
				c.published = id
			}
			return ctx.Err()
		})
	})
}

func (c *coordinator) closeBatch() {
	c.open.Close()
	c.open = nil
	clear(c.rosters)
}
