package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
)

// RetryWait comes before a second attempt, and doubles for each one after it.
const RetryWait = 5 * time.Second

// A repository is failed once this many of its attempts in one batch have ended with the process.
const mostCuts = 3

// RunLocally works the batch off in this process. A repository that fails costs no other its run.
// After an error, which is a cancellation or a full disk, the batch can be resumed.
func (b *Batch) RunLocally(ctx context.Context, h *harness.Harness) error {
	limited := ctx
	if b.Fleet.Deadline > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, time.Duration(b.Fleet.Deadline))
		defer cancel()
	}
	// Any run that was under way when a process ended may have ended it, as by taking all memory. Those go last and alone.
	err := b.workOff(limited, h, false, b.Fleet.Workers())
	if pending := len(b.Pending()); err == nil && limited.Err() == nil && pending > 0 {
		if b.Interim != nil && pending < len(b.record.Runs) {
			b.Interim(ctx)
		}
		err = b.workOff(limited, h, true, 1)
	}
	if err != nil {
		return fmt.Errorf("%w\nThe finished runs are kept, and the next batch resumes this one", err)
	}
	return ctx.Err()
}

// workOff makes retries after all first attempts, so that no worker sits out an outage.
func (b *Batch) workOff(ctx context.Context, h *harness.Harness, suspects bool, workers int) error {
	pending := func() []string {
		return slices.DeleteFunc(b.Pending(), func(name string) bool { return b.suspects[name] != suspects || ctx.Err() != nil })
	}
	for attempt := 1; len(pending()) > 0; attempt++ {
		if attempt > 1 {
			wait(ctx, RetryWait<<(attempt-2))
		}
		group, running := errgroup.WithContext(ctx)
		group.SetLimit(workers)
		for _, name := range pending() {
			group.Go(func() error { return b.attempt(running, h, name, attempt) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func wait(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (b *Batch) attempt(ctx context.Context, h *harness.Harness, name string, attempt int) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the repository stays pending
	}
	if cuts := len(b.ownRuns(name)); cuts >= mostCuts {
		return b.Fail(name, fmt.Sprintf("the batch was killed or stopped %d times while this run was under way, so the run may be the cause", cuts), cuts)
	}
	request, _ := b.Request(name)
	request.MayRetry = attempt <= b.Fleet.RetriesAllowed()
	request.Progress = func(stage, detail string) { b.Observer.Step(name, stage, detail) }
	switch run, err := h.Run(ctx, request); {
	case err == nil:
		return unlessFull(b.Complete(context.WithoutCancel(ctx), run, attempt))
	case errors.Is(err, harness.ErrDiskFull):
		return err
	case errors.Is(err, harness.ErrPassing):
		b.Observer.Done(runs.Entry{Repository: name, Status: runs.Running, Error: err.Error(), Attempts: attempt})
	case ctx.Err() == nil:
		return unlessFull(b.Fail(name, err.Error(), attempt))
	}
	return nil
}

// unlessFull lets a result be saved with a later one, since the run that has filled the disk may be about to free it.
// If the disk stays full, the next run or Finish says so.
func unlessFull(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return nil
	}
	return err
}
