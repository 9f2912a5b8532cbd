// Package selfcheck is stage 0: the harness checks itself before it produces any evidence.
package selfcheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A Prober tries to get out of the sandbox.
type Prober func(context.Context) ([]sandbox.ProbeResult, error)

// Check runs the failure register, with the adapters' entries, and the sandbox probe.
// The error says what failed, and is set whenever the record has not passed.
func Check(ctx context.Context, extra []adapter.RegisterEntry, probe Prober) (runs.Selfcheck, error) {
	record := runs.Selfcheck{Sandbox: runs.Probe{Status: runs.Pass}, Model: runs.Probe{Status: runs.Skipped, Reason: "no model is used"}}
	var failure error
	outcome := func(held bool, format string, args ...any) runs.Outcome {
		if held {
			return runs.Pass
		}
		if failure == nil {
			failure = fmt.Errorf(format, args...)
		}
		return runs.Fail
	}
	for _, entry := range slices.Concat(register, extra) {
		status := outcome(entry.Caught(), "register check %s does not hold: %s", entry.ID, entry.Title)
		record.Checks = append(record.Checks, runs.Check{ID: entry.ID, Title: entry.Title, Status: status})
	}
	attempts, err := probe(ctx)
	record.Sandbox.Status = outcome(err == nil && len(attempts) > 0, "the sandbox probe did not run: %w", err)
	for _, attempt := range attempts {
		status := outcome(attempt.Refused, "code in the sandbox could %s", attempt.Name)
		record.Sandbox.Attempts = append(record.Sandbox.Attempts, runs.Check{Title: "Code in the sandbox cannot " + attempt.Name, Status: status})
		if status == runs.Fail {
			record.Sandbox.Status = runs.Fail
		}
	}
	record.Passed, record.Generated = failure == nil, stage.Now()
	return record, failure
}
