package batch

import (
	"context"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
)

// foldOldNights comes before the runs, so that the night which a gate compares tonight's with is still the latest, and is spared.
func (b *Batch) foldOldNights(ctx context.Context) {
	if b.Fleet.FoldAfter == nil || b.record.Resumed > 0 {
		return
	}
	config := b.Config
	config.Runs = b.Runs
	// The error could name a path of this machine, and the record is published.
	if _, err := harness.Fold(ctx, config, time.Now().Add(-time.Duration(*b.Fleet.FoldAfter)), false); err != nil {
		b.record.Warnings = append(b.record.Warnings, "some old quiet nights could not be folded, and were left as they are; `fleetproof prune --fold-after` says why")
	}
}
