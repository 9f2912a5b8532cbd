package temporal

import (
	"context"
	"errors"
	"regexp"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"
)

// A watch follows the workflows that a schedule starts. No caller waits for those, so nothing else would see one
// fail, time out or be terminated.
type watch struct {
	ctx       context.Context
	followers sync.WaitGroup
	followed  map[string]bool // by workflow
}

// startWatch returns what ends the watch. A batch that is under way then has ended early.
func (c *coordinator) startWatch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	c.watch = &watch{ctx: ctx, followed: map[string]bool{}}
	return func() {
		cancel(errors.New("the process that keeps the schedule was stopped"))
		c.watch.followers.Wait()
	}
}

var partSuffix = regexp.MustCompile(partMark + `\d+$`)

// follow takes the id of a batch's workflow, or of one of its parts. The caller holds the lock.
func (c *coordinator) follow(workflow, batch string) {
	if workflow = partSuffix.ReplaceAllString(workflow, ""); c.watch.followed[workflow] {
		return
	}
	c.watch.followed[workflow] = true
	c.watch.followers.Go(func() {
		cause := c.await(c.watch.ctx, workflow)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watch.followed, workflow)
		if cause == nil || c.published == batch {
			return
		}
		if c.open != nil && c.open.ID() == batch { // the next workflow resumes it
			c.closeBatch()
		}
		c.endedEarly(batch, cause)
	})
}

// await returns how a workflow ended. It outlasts a server that does not answer, as the workflow does.
func (c *coordinator) await(ctx context.Context, workflow string) error {
	const pause = 5 * time.Second
	for {
		err := c.client.GetWorkflow(ctx, workflow, "").Get(ctx, nil)
		if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended || err == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (c *coordinator) endedEarly(batch string, cause error) {
	if c.watch != nil && c.earlyEnd != nil {
		(*c.earlyEnd)(batch, cause)
	}
}
