package harness

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	// Work ends a tenth of the deadline early, or this much, to leave time for triage, the packet and signing.
	longestGrace = 2 * time.Minute
	// Should those need longer, a late result is still better than none.
	overtime = 5 * time.Minute
)

// startClock sets when work must end. The context ends when even the last stages must give up.
func (r *run) startClock(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline := r.request.Deadline
	if deadline <= 0 {
		return context.WithCancel(ctx)
	}
	r.env.Clock = stage.Clock{}.AtMost(deadline - min(deadline/10, longestGrace))
	return context.WithTimeout(ctx, deadline+overtime)
}

// A deadlineError fails a run that has nothing to deliver.
type deadlineError struct {
	request Request
	when    string
}

func (e deadlineError) Error() string {
	if e.request.Shortened {
		return fmt.Sprintf("the run was stopped at %s, its share of the batch's deadline, %s", e.request.Deadline, e.when)
	}
	return fmt.Sprintf("the run was stopped at its deadline of %s, %s", e.request.Deadline, e.when)
}

func (r *run) stoppedInStage() error {
	return deadlineError{r.request, "in the stage " + r.stage}
}

// whole is for work of which a part would mislead, as some of the dependencies would. It fails the run if it is late.
func (r *run) whole(work func(context.Context, *stage.Env) error) func(context.Context, *stage.Env) error {
	return func(ctx context.Context, env *stage.Env) error {
		inTime, err := env.Within(ctx, env.Clock, func(ctx context.Context) error { return work(ctx, env) })
		if !inTime {
			return r.stoppedInStage()
		}
		return err
	}
}

// nothingInTime fails a run in which the deadline left all own code untested. Its advisories and drafts are recorded all the same.
func (r *run) nothingInTime() error {
	var cut, tested bool
	for _, p := range r.env.Run.Packages {
		if p.FirstParty() {
			cut = cut || slices.ContainsFunc(r.env.Undone, func(part runs.Undone) bool { return part.Folder == p.Folder })
			tested = tested || p.Results != nil && len(p.Results.Tests)+p.Mutation.Baseline.Tests > 0
		}
	}
	if cut && !tested {
		return deadlineError{r.request, "before any of its own code was tested"}
	}
	return nil
}
