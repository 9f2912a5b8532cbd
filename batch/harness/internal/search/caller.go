package search

import (
	"context"

	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A Caller calls functions in the sandbox. It is all that the search knows of a language.
// One that keeps a sandbox between calls has the method Release, which this package calls when it is done.
type Caller interface {
	// Call returns an Outcome for each job.
	Call(ctx context.Context, jobs []driver.Job) ([]driver.Outcome, error)
}

func release(caller Caller) {
	if keeper, keeps := caller.(interface{ Release() }); keeps {
		keeper.Release()
	}
}

// CallOnce makes one call, in a process of its own.
func CallOnce(
	ctx context.Context, caller Caller, symbol string, mode driver.Mode, args []value.Value,
) (driver.Ending, error) {
	defer release(caller)
	job := driver.Job{Symbol: symbol, Mode: mode, Cases: [][]value.Value{args}, Fresh: true}
	outcomes, err := caller.Call(ctx, []driver.Job{job.Budgeted()})
	switch {
	case err != nil:
		return "", err
	case outcomes[0].Death != nil:
		return outcomes[0].Death.Ending, nil
	case len(outcomes[0].Reports) == 0:
		return "", nil
	}
	return outcomes[0].Reports[0].Ending, nil
}
