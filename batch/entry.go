package batch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// Request returns what to run for a repository. It is false for one that has left the fleet, or needs no run any more.
func (b *Batch) Request(name string) (harness.Request, bool) {
	r, isMember := b.members[name]
	request := harness.Request{
		Location: r.URL, Name: name, Team: r.Team, Seed: b.seed, Batch: b.ID(), Starting: b.startingFor(r),
		Args: runs.Args{
			Head: r.Ref, Target: r.Target, Keep: b.Fleet.Keep, Tags: r.Tags, Dir: r.Dir, Budget: r.Budget,
			MaxRequestLines: r.MaxRequestLines, OwnDecisions: *cmp.Or(r.OwnDecisions, new(false)),
			Rejected: b.Fleet.Rejected(b.Runs, name), Env: r.Env, Setup: r.Setup, Services: r.Services,
		},
		ProofBudget: r.ProofTime(), UpgradeBudget: r.UpgradeTime(), AdvisoriesOnly: b.record.AdvisoriesOnly,
	}
	request.Deadline, request.Shortened = b.deadlineOf(r)
	if r.Ref == "" && !harness.IsURL(r.URL) {
		request.LastBranch = b.past.Newest(func(stub runs.Stub) bool { return stub.Args.Head == "" && stub.Head != "" }, r.names()...).Branch
	}
	// A given seed must decide the tests alone.
	if !b.record.Fresh || b.record.AdvisoriesOnly {
		b.past.Continue(&request, r.Formerly, time.Duration(*cmp.Or(r.RerunAfter, new(defaultRerunAfter))))
	}
	return request, isMember && b.IsPending(name)
}

// EntryOf sums up a signed run.
func EntryOf(run *runs.Run) runs.Entry {
	r := run.Record
	return runs.Entry{
		Repository: r.Repository, Status: run.Status(), Run: filepath.Base(run.Dir), Carried: run.Carried != nil, Stopped: len(r.Stopped) > 0, Error: r.Error,
		Seconds: r.Finished.Sub(r.Started).Seconds(), Summary: report.Summarize(run).String(), Warnings: report.Warnings(run),
	}
}

// Complete notes a signed run, which lies in the folder of runs.
func (b *Batch) Complete(_ context.Context, run *runs.Run, attempts int) error {
	var uses []runs.SeedUse
	if run.Carried == nil { // a quiet night draws nothing from its seed
		uses = runs.SeedRecordOf(run).Uses
	}
	entry := EntryOf(run)
	entry.Attempts = attempts
	return b.settle(entry, uses...)
}

// Fail notes a repository for which not even a failed run could be recorded.
func (b *Batch) Fail(name, cause string, attempts int) error {
	return b.settle(runs.Entry{Repository: name, Status: runs.Failed, Error: cause, Attempts: attempts})
}

func (b *Batch) settle(entry runs.Entry, uses ...runs.SeedUse) error {
	b.discardIncomplete(entry.Repository)
	b.update(entry)
	defer b.Observer.Done(entry)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.keep(journalLine{b.withMembership(entry), uses})
}

func (b *Batch) update(entry runs.Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i, planned := b.position[entry.Repository]; planned {
		b.record.Runs[i] = b.withMembership(entry)
	}
}

// withMembership adds what the fleet file says, so that a repository with no run still has its team and its history.
func (b *Batch) withMembership(entry runs.Entry) runs.Entry {
	if member, isMember := b.members[entry.Repository]; isMember {
		entry.Team, entry.Formerly = member.Team, member.Formerly
	}
	return entry
}

// ownRuns returns the folders that this batch has made for a repository.
func (b *Batch) ownRuns(name string) []runs.Stub {
	var own []runs.Stub
	for stub := range runs.History(b.Runs, name) {
		if stub.Batch == b.ID() {
			own = append(own, stub)
		} else if stub.Started.Before(b.record.Started) {
			break
		}
	}
	return own
}

// adoptRuns finds the runs that were signed just before a kill, and so are not yet in the record.
func (b *Batch) adoptRuns(ctx context.Context) error {
	for _, name := range b.Pending() {
		for _, stub := range b.ownRuns(name) {
			if !stub.Signed {
				continue
			}
			if err := harness.Rederive(stub.Dir); err != nil {
				return err
			}
			if err := b.Complete(ctx, runs.Examine(stub.Dir), 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// discardIncomplete removes what killed attempts left. They are started over and not continued,
// because a signature should vouch only for what the signing process saw.
func (b *Batch) discardIncomplete(name string) {
	for _, stub := range b.ownRuns(name) {
		// Hidden first, so that a kill cannot leave half a folder to be taken for a run.
		if hidden := filepath.Join(filepath.Dir(stub.Dir), ".discarded"); !stub.Signed {
			os.RemoveAll(hidden)
			if os.Rename(stub.Dir, hidden) == nil {
				os.RemoveAll(hidden)
			}
		}
	}
}
