package temporal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	root    string
	begin   func(context.Context) (*batch.Batch, error)
	publish func(context.Context, *batch.Batch, runs.Batch)
	mu      sync.Mutex
	open    *batch.Batch
}

func (c *coordinator) start(queue string) (stop func(), err error) {
	// One activity at a time, which is as much as a disk gains from.
	w := worker.New(c.client, queue, worker.Options{MaxConcurrentActivityExecutionSize: 1})
	w.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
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
			return temporal.NewApplicationErrorWithOptions(err.Error(), "begin", temporal.ApplicationErrorOptions{NonRetryable: id == ""})
		}
	}
	if c.open == nil || id != "" && c.open.ID() != id {
		return temporal.NewNonRetryableApplicationError("the batch "+id+" is over", "over", nil)
	}
	return do(c.open)
}

func (c *coordinator) wouldResume(id string) bool {
	interrupted := batch.Interrupted(c.root)
	return interrupted != nil && interrupted.ID == id
}

func (c *coordinator) plan(ctx context.Context) (p plan, err error) {
	err = c.with(ctx, "", func(b *batch.Batch) error {
		p = plan{Batch: b.ID(), Names: b.Pending(), Deadline: time.Duration(b.Fleet.Deadline), Retries: b.Fleet.RetriesAllowed()}
		return nil
	})
	return p, err
}

// prepare returns nil for a repository that needs no run.
func (c *coordinator) prepare(ctx context.Context, id, name string) (request *harness.Request, err error) {
	err = c.with(ctx, id, func(b *batch.Batch) (err error) {
		if r, needed := b.Request(name); needed {
			if request = &r; !harness.IsURL(r.Location) {
				r.Location, err = filepath.Abs(r.Location) // workers have other working folders
			}
		}
		return err
	})
	return request, err
}

var errRefused = errors.New("the run that a worker sent is refused")

func (c *coordinator) settle(ctx context.Context, id, name string, r result) error {
	return c.with(ctx, id, func(b *batch.Batch) error {
		switch {
		case !slices.Contains(b.Pending(), name): // an activity can be delivered twice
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
		defer b.Close()
		c.open = nil
		return b.Finish(ctx, func(record runs.Batch) error {
			c.publish(ctx, b, record)
			return ctx.Err()
		})
	})
}
