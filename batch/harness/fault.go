package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// Errors of Run for faults that are not the repository's. Neither leaves a signed run.
var (
	// ErrPassing is for a request with MayRetry, when another attempt could go better.
	ErrPassing = errors.New("a passing fault")
	// ErrDiskFull means that no other run would fare better. A repository that is too large for the disk gets a failed run.
	ErrDiskFull = errors.New("the disk is full")
)

// passingGap returns something that a run lacks because a download failed, and might have by the next attempt.
func passingGap(run *runs.Run) (runs.Gap, bool) {
	var gaps []runs.Gap
	if run != nil && run.Worklist != nil {
		gaps = slices.Concat(run.Worklist.Gaps, run.Worklist.Untested)
		for _, p := range run.Packages {
			gaps = slices.Concat(gaps, cmp.Or(p.Usage, &runs.Usage{}).Gaps, cmp.Or(p.API, &runs.API{}).Gaps)
		}
	}
	return firstPassing(gaps)
}

func firstPassing(gaps []runs.Gap) (runs.Gap, bool) {
	if i := slices.IndexFunc(gaps, func(gap runs.Gap) bool { return gap.Passing }); i >= 0 {
		return gaps[i], true
	}
	return runs.Gap{}, false
}

// hostFault returns an error that matches ErrDiskFull or ErrPassing if the machine or its network is to blame, and otherwise nil.
func (r *run) hostFault(failure error) error {
	_, sandboxFailed := errors.AsType[stage.SandboxError](failure)
	gap, found := passingGap(r.env.Run)
	if lookup := cmp.Or(r.env.Run, &runs.Run{}).Lookup; !found && lookup != nil {
		gap, found = firstPassing(append(slices.Clip(lookup.Gaps), runs.Gap{Reason: lookup.Error, Passing: lookup.Passing}))
	}
	switch {
	case errors.Is(failure, ErrDiskFull) || errors.Is(failure, ErrPassing):
		return failure
	case fault.IsNoRoom(failure):
		return fmt.Errorf("%w: %s", ErrDiskFull, r.env.Redact(failure.Error()))
	case !r.request.MayRetry:
	case sandboxFailed || fault.IsPassing(failure):
		return fmt.Errorf("%w: %s", ErrPassing, r.env.Redact(failure.Error()))
	case found:
		return fmt.Errorf("%w: %s", ErrPassing, r.env.Redact(gap.Reason))
	}
	return nil
}
