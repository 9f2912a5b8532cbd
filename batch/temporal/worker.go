package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
)

// In characters. An error can quote a tool's output, and Temporal keeps it in the history.
const longestError = 2000

// Work performs runs, some at a time, until ctx ends. A run that is under way then goes to another worker.
func (c *Cluster) Work(ctx context.Context, h *harness.Harness, parallel int, observer batch.Observer) error {
	fatal := make(chan error, 1)
	w := worker.New(c.client, c.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: parallel, DisableWorkflowWorker: true, OnFatalError: func(err error) { fatal <- err },
	})
	w.RegisterActivityWithOptions(func(ctx context.Context, j job) (result, error) {
		defer beat(ctx)()
		r := result{Attempts: int(activity.GetInfo(ctx).Attempt)}
		var request harness.Request
		var entry runs.Entry
		err := c.depot.GetNote(ctx, j.Request, &request)
		if err == nil {
			request.MayRetry = r.Attempts <= j.Retries
			request.Progress = func(stage, detail string) { observer.Step(j.Name, stage, detail) }
			entry, err = c.perform(ctx, h, request)
		}
		if err != nil {
			observer.Done(runs.Entry{Repository: j.Name, Status: runs.Running, Error: err.Error()})
			return r, fmt.Errorf("%.*s", longestError, err)
		}
		observer.Done(entry)
		r.Folder = entry.Run
		return r, nil
	}, activity.RegisterOptions{Name: runActivity})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// perform works in a folder of its own, so a worker keeps nothing but its caches.
func (c *Cluster) perform(ctx context.Context, h *harness.Harness, request harness.Request) (runs.Entry, error) {
	root, remove, err := h.Scratch()
	if err != nil {
		return runs.Entry{}, err
	}
	defer remove()
	previous := filepath.Join(cmp.Or(request.PreviousName, request.Name), request.Previous)
	if !filepath.IsLocal(previous) || !filepath.IsLocal(filepath.Join(request.Name, request.Latest)) {
		return runs.Entry{}, errors.New("the request names a folder outside the store")
	}
	// If the earlier run cannot be had, the night is one of real work.
	if request.Runs = root; request.Previous != "" && c.depot.Get(ctx, filepath.Join(root, previous), func(string) error { return nil }) != nil {
		request.Previous = ""
	}
	// Without the latest night's attempts at proofs, they are made again.
	if latest := request.Latest; latest != "" && latest != request.Previous && c.depot.Get(ctx, filepath.Join(root, request.Name, latest), func(string) error { return nil }) != nil {
		request.Latest = ""
	}
	run, err := h.Run(ctx, request)
	if err != nil {
		return runs.Entry{}, err
	}
	return batch.EntryOf(run), c.depot.Put(ctx, run.Dir)
}
