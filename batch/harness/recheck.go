package harness

import (
	"context"
	"errors"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// recheck looks up the packages of the previous run again, and carries all else. It does not go near the repository.
func (r *run) recheck(ctx context.Context) error {
	if r.env.Previous == "" || r.request.PreviousName != "" {
		return errors.New("no finished run has listed its packages under this name; a batch without --advisories-only makes one")
	}
	source := runs.Examine(r.env.Previous)
	// Our signature must not come to vouch for a folder that anyone could have put there.
	if source.Worklist == nil || source.Lookup == nil || len(source.Damage) > 0 || r.trusted.Verify(source).Trust != runs.Trusted {
		return errors.New("its last run is damaged, or no trusted key signed it; a batch without --advisories-only makes a new one")
	}
	was := source.Record
	r.record.Head, r.record.Branch, r.record.Remote, r.record.Local, r.record.Args = was.Head, was.Branch, was.Remote, was.Local, was.Args
	r.env.ProofBudget = new(time.Duration(0)) // an attempt would need the code
	var lookup runs.Lookup
	if err := r.whole(func(ctx context.Context, _ *stage.Env) error {
		lookup = r.lookUp(ctx, source.Worklist)
		return nil
	})(ctx, r.env); err != nil {
		return err
	}
	return r.carryFrom(ctx, source, lookup)
}
