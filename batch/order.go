package batch

import (
	"cmp"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
)

// A turn is what decides a repository's place in a batch.
type turn struct {
	cuts     int  // how many of its latest attempts the process did not outlive
	troubled bool // in the batch before, it failed or was stopped
	lastRun  time.Time
}

// inOrder puts first the repositories that have waited longest, and last those that may take the others' time.
// One that a deadline left out is not held to what it did before, or it might never get another turn.
func (b *Batch) inOrder(members []Repository) []runs.Entry {
	before, turns := b.batchBefore(), map[string]turn{}
	positions := positionsOf(before.Runs)
	b.suspects = map[string]bool{}
	entries := make([]runs.Entry, 0, len(members))
	for _, member := range members {
		t := turn{cuts: cutsOf(b.Runs, member.Name), lastRun: b.past.Newest(func(runs.Stub) bool { return true }, member.names()...).Started}
		if i, planned := positions[member.Name]; planned {
			entry := before.Runs[i]
			t.troubled = entry.Status == runs.Failed || entry.Stopped
			if entry.Status == runs.NotStarted && before.Status == runs.Finished && len(b.ownRuns(member.Name)) == 0 {
				t.cuts = 0
			}
		}
		turns[member.Name], b.suspects[member.Name] = t, t.cuts > 0
		entries = append(entries, runs.Entry{Repository: member.Name, Status: runs.NotStarted})
	}
	slices.SortStableFunc(entries, func(a, b runs.Entry) int { return turns[a.Repository].compare(turns[b.Repository]) })
	return entries
}

func (t turn) compare(other turn) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(t.cuts-other.cuts, rank[t.troubled]-rank[other.troubled], t.lastRun.Compare(other.lastRun))
}

// batchBefore is empty if this fleet file has had none that can be read.
func (b *Batch) batchBefore() *runs.Batch {
	for _, h := range slices.Backward(headings(b.Runs)) {
		if h.id != b.ID() && (h.fleet == b.Fleet.file || h.fleet == "") {
			record, _ := runs.LoadBatch(b.Runs, h.id) // the order is then that of the runs alone
			return cmp.Or(record, &runs.Batch{})
		}
	}
	return &runs.Batch{}
}

// cutsOf counts the folders that batches left incomplete since a repository's last signed run.
func cutsOf(root, name string) (cuts int) {
	for stub := range runs.History(root, name) {
		switch {
		case stub.Batch == "" || wallclock.Ahead(stub.Started):
		case stub.Signed:
			return cuts
		default:
			cuts++
		}
	}
	return cuts
}

// A run's share is never less than this part of the batch's deadline. Below that, running out of time says nothing about a repository.
const leastShare = 8

// deadlineOf leaves half of the batch's time to the repositories that wait behind a run.
func (b *Batch) deadlineOf(r Repository) (deadline time.Duration, shortened bool) {
	own, whole := time.Duration(*cmp.Or(r.Deadline, new(defaultDeadline))), time.Duration(b.Fleet.Deadline)
	if whole == 0 {
		return own, false
	}
	share := whole - time.Since(b.begun)
	if b.holdsUpOthers(r.Name) {
		share /= 2
	}
	if share = max(share, whole/leastShare); share > time.Minute {
		share = share.Truncate(time.Second)
	}
	if share = max(share.Truncate(time.Millisecond), time.Millisecond); own > 0 && own <= share {
		return own, false
	}
	return share, true
}

// holdsUpOthers is false for the last repositories, which all fit beside each other.
func (b *Batch) holdsUpOthers(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	beside := b.Fleet.Workers() - 1
	for _, entry := range b.record.Runs[min(b.position[name]+1, len(b.record.Runs)):] {
		if entry.Status == runs.NotStarted {
			if beside--; beside < 0 || b.suspects[entry.Repository] {
				return true
			}
		}
	}
	return false
}
