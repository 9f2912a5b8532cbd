package selfcheck

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

func TestAnyFailureStopsTheRun(t *testing.T) {
	refused := []sandbox.ProbeResult{{Name: "dial", Refused: true}}
	for _, c := range []struct {
		extra    []adapter.RegisterEntry
		attempts []sandbox.ProbeResult
		err      error
		sandbox  runs.Outcome
		want     string
	}{
		{attempts: refused, sandbox: runs.Pass},
		{attempts: refused, extra: []adapter.RegisterEntry{{ID: "FR-X", Caught: func() bool { return false }}}, sandbox: runs.Pass, want: "FR-X"},
		{attempts: []sandbox.ProbeResult{{Name: "dial"}}, sandbox: runs.Fail, want: "could dial"},
		{err: errors.New("no engine"), sandbox: runs.Fail, want: "no engine"},
	} {
		record, err := Check(t.Context(), c.extra, func(context.Context) ([]sandbox.ProbeResult, error) { return c.attempts, c.err })
		passes := c.want == ""
		if record.Passed != passes || record.Sandbox.Status != c.sandbox || (err == nil) != passes || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v with %+v", c.want, err, record.Sandbox)
		}
	}
}
