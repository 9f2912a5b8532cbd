//go:build cluster

package temporal

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// The workflows are real, and so is the server. The activities only note their calls, so that the fleet can be larger than lookAhead.
func TestClusterQueuesInOrderAndGoesPastASlowPart(t *testing.T) {
	const size, partSize = 256, 16
	program, err := exec.LookPath("temporal")
	must(t, err)
	server, err := testsuite.StartDevServer(t.Context(), testsuite.DevServerOptions{
		ExistingPath: program, Stdout: io.Discard, Stderr: io.Discard, ClientOptions: &client.Options{Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))},
	})
	must(t, err)
	defer func() { _ = server.Stop() }()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	var mu sync.Mutex
	var prepared []int
	settled := map[string]int{}
	othersSettled := make(chan struct{})
	w := worker.New(server.Client(), "test", worker.Options{DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	w.RegisterWorkflowWithOptions(runPart, workflow.RegisterOptions{Name: partWorkflow})
	for name, do := range map[string]any{
		beginActivity: func() (plan, error) { return plan{Size: size}, nil },
		prepareActivity: func(_ plan, from, to int) (jobs []job, _ error) {
			mu.Lock()
			defer mu.Unlock()
			for position := from; position < to; position++ {
				prepared, jobs = append(prepared, position), append(jobs, job{Name: strconv.Itoa(position)})
			}
			return jobs, nil
		},
		// The whole first part, and one run of every other, last until all the rest are done.
		runActivity: func(j job) (result, error) {
			if position, _ := strconv.Atoi(j.Name); position < partSize || position%partSize == 0 {
				select {
				case <-othersSettled:
				case <-ctx.Done():
				}
			}
			return result{}, nil
		},
		settleActivity: func(_, name string, _ result) error {
			mu.Lock()
			defer mu.Unlock()
			if settled[name]++; len(settled) == size-partSize-(size/partSize-1) && settled[name] == 1 {
				close(othersSettled)
			}
			return nil
		},
		finishActivity: func(string) error { return nil },
	} {
		w.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	}
	must(t, w.Start())
	defer w.Stop()
	execution, err := server.Client().ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: "batch", TaskQueue: "test"}, batchWorkflow, input{RunQueue: "test"})
	must(t, err)
	must(t, execution.Get(ctx, nil))

	if !slices.IsSorted(prepared) || len(prepared) != size || len(settled) != size {
		t.Errorf("%d of %d were settled, after being queued in the order %v", len(settled), size, prepared)
	}
	for _, id := range []string{"batch", "batch-part-1", "batch-part-16"} {
		description, err := server.Client().DescribeWorkflow(ctx, id, "")
		must(t, err)
		if events := description.RawResponse.GetWorkflowExecutionInfo().GetHistoryLength(); events > 30*partSize {
			t.Errorf("%s has %d events", id, events)
		}
	}
}
