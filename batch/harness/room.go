package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs"
)

const allTurns = 1 << 20

// runWithRoom tries a run that met a full disk again with no other beside it, since any of them may have filled it.
func (h *Harness) runWithRoom(ctx context.Context, request Request) (*runs.Run, error) {
	if _, cramped := h.cramped.LoadAndDelete(request.Location); !cramped {
		run, err := h.inTurn(ctx, request, 1)
		if !errors.Is(err, ErrDiskFull) {
			return run, err
		}
		// Waiting to be alone holds up the runs behind this one, so those go first if they can.
		if request.MayRetry && !h.config.diskIsFull(request.Runs) {
			h.cramped.Store(request.Location, true)
			return nil, fmt.Errorf("%w: %v", ErrPassing, err) //nolint:errorlint // it is no reason to stop a batch
		}
	}
	return h.inTurn(ctx, request, allTurns)
}

func (h *Harness) inTurn(ctx context.Context, request Request, turns int64) (*runs.Run, error) {
	if err := h.turns.Acquire(ctx, turns); err != nil {
		return nil, err
	}
	defer h.turns.Release(turns)
	if turns == allTurns {
		h.config.makeRoom()
	}
	return h.attempt(ctx, request, turns == allTurns)
}

func (c Config) diskIsFull(runsFolder string) bool {
	return slices.ContainsFunc([]string{c.Cache, c.workFolder(), runsFolder}, func(dir string) bool { return fault.DiskOf(dir).Full() })
}

// makeRoom gives up the oldest of the cache if its disk is too full for any run. No one repository can make it do so.
func (c Config) makeRoom() {
	c.sweepScratch()
	if disk := fault.DiskOf(c.Cache); disk.Full() {
		entries := c.cacheEntries()
		cache.Trim(entries, cache.Size(entries)+disk.Free-4*disk.Least())
	}
}

// freeRoom removes what a run that ran out of room has put on disk, and reports whether its repository is to blame.
func (r *run) freeRoom(failure error) (toBlame bool) {
	_ = folder.Remove(r.work) // it is tried again when the run ends
	own := r.lease.Release()
	if r.alone && IsURL(r.request.Location) {
		own = append(own, checkout.Mirror(r.config.Cache, r.request.Location))
	}
	for _, entry := range r.config.cacheEntries() {
		if slices.Contains(own, entry.Path) {
			entry.Remove()
		}
	}
	commit, measured := errors.AsType[fault.TooLargeError](failure)
	return r.alone && (measured && commit.Needed > commit.Least() || !r.config.diskIsFull(r.request.Runs))
}

func (r *run) tooLarge(failure error) error {
	if commit, measured := errors.AsType[fault.TooLargeError](failure); measured {
		return fmt.Errorf("the repository is too large for the disk: %w", commit)
	}
	free := min(fault.DiskOf(r.config.Cache).Free, fault.DiskOf(r.config.workFolder()).Free, fault.DiskOf(r.request.Runs).Free)
	return fmt.Errorf("the repository is too large for the disk, which has %s free without it: %w", humanize.Bytes(uint64(free)), failure)
}
