package batch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
)

// RetryWait comes before a second attempt, and doubles for each one after it.
const RetryWait = 5 * time.Second

// RunLocally works the batch off in this process. A repository that fails costs no other its run.
// After an error, which is a cancellation or a full disk, the batch can be resumed.
func (b *Batch) RunLocally(ctx context.Context, h *harness.Harness) error {
	limited := ctx
	if b.Fleet.Deadline > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, time.Duration(b.Fleet.Deadline))
		defer cancel()
	}
	// Retries come after all first attempts, so that no worker sits out an outage.
	for attempt := 1; len(b.Pending()) > 0 && limited.Err() == nil; attempt++ {
		if attempt > 1 {
			select {
			case <-time.After(RetryWait << (attempt - 2)):
			case <-limited.Done():
			}
		}
		group, running := errgroup.WithContext(limited)
		group.SetLimit(b.Fleet.Workers())
		for _, name := range b.Pending() {
			group.Go(func() error { return b.attempt(running, h, name, attempt) })
		}
		if err := group.Wait(); err != nil {
			return fmt.Errorf("%w\nThe finished runs are kept, and the next batch resumes this one", err)
		}
	}
	return ctx.Err()
}

func (b *Batch) attempt(ctx context.Context, h *harness.Harness, name string, attempt int) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the repository stays pending
	}
	request, _ := b.Request(name)
	request.MayRetry = attempt <= b.Fleet.RetriesAllowed()
	request.Progress = func(stage, detail string) { b.Observer.Step(name, stage, detail) }
	switch run, err := h.Run(ctx, request); {
	case err == nil:
		return b.Complete(context.WithoutCancel(ctx), run, attempt)
	case errors.Is(err, harness.ErrDiskFull):
		return err
	case errors.Is(err, harness.ErrPassing):
		b.Observer.Done(runs.Entry{Repository: name, Status: runs.Running, Error: err.Error(), Attempts: attempt})
	case ctx.Err() == nil:
		return b.Fail(name, err.Error(), attempt)
	}
	return nil
}
