package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
)

// Places returns where the tests of the repository at a location go.
func (f *Fleet) Places(location string) harness.Places {
	places := harness.Places{Repository: location, Overlay: f.Overlay}
	if f.ReofferAfter > 0 {
		places.RejectedSince = time.Now().Add(-time.Duration(f.ReofferAfter))
	}
	return places
}

// Rejected lists the tests that a repository's next run must not offer.
func (f *Fleet) Rejected(root, name string) []runs.Rejection {
	return runs.Rejections(f.reviews(root, name), f.Places("").RejectedSince)
}

// reviews include those under the repository's former names.
func (f *Fleet) reviews(root, name string) (all []runs.Review) {
	if i := slices.IndexFunc(f.Repositories, func(r Repository) bool { return r.Name == name }); i >= 0 {
		for _, former := range f.Repositories[i].Formerly {
			all = append(all, runs.Reviews(root, former)...)
		}
	}
	return append(all, runs.Reviews(root, name)...)
}

// collectFeedback comes before the runs, so that tonight's leave out what was rejected today.
func (b *Batch) collectFeedback(ctx context.Context) {
	for _, name := range b.Pending() {
		if history := b.Fleet.reviews(b.Runs, name); harness.Waiting(history) {
			b.atDesk(name, "feedback", func(desk *harness.Desk, places harness.Places) ([]harness.Outcome, error) {
				return desk.CollectAll(ctx, history, places)
			})
		}
	}
}

// propose offers the tests of the repositories that ask for it.
func (b *Batch) propose(ctx context.Context) {
	for _, entry := range b.record.Runs {
		if asked := b.members[entry.Repository].Propose; asked != nil && *asked && entry.Status == runs.Finished {
			b.atDesk(entry.Repository, "propose", func(desk *harness.Desk, places harness.Places) ([]harness.Outcome, error) {
				return desk.Propose(ctx, runs.Examine(filepath.Join(b.Runs, entry.Repository, entry.Run)), places, false)
			})
		}
	}
}

// atDesk makes a failure a problem of the batch, which costs no repository its run.
func (b *Batch) atDesk(name, step string, do func(*harness.Desk, harness.Places) ([]harness.Outcome, error)) {
	var outcomes []harness.Outcome
	desk, err := harness.OpenDesk(b.Config, b.Fleet.Forges)
	if err == nil {
		outcomes, err = do(desk, b.Fleet.Places(b.members[name].URL))
	} else {
		err = errors.New("the signing key or a trusted signer cannot be opened; see `fleetproof doctor`")
	}
	for _, outcome := range outcomes {
		b.record.Reviews = append(b.record.Reviews, name+", "+outcome.String())
	}
	if err != nil {
		b.record.Problems = append(b.record.Problems, fmt.Sprintf("%s for %s: %v", step, name, err))
	}
}
