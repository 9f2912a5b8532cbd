// Package batch reads the fleet file, and runs the harness over its repositories.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/lock"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Resuming an older batch would cost the repositories that it had finished tonight's run.
const resumeWithin = 20 * time.Hour

// ErrBusy is matched by the error for a folder of runs that another process is working on.
var ErrBusy = errors.New("another batch or pruning is at work")

// Options say which batch to begin.
type Options struct {
	Fleet *Fleet
	Runs  string
	Seed  string // by default a new one. Giving one implies Fresh.
	Fresh bool   // carry nothing forward
	// AdvisoriesOnly looks the stored packages up again, and fetches no repository.
	AdvisoriesOnly bool
	// Security is the fleet's, for a caller that has read it. Otherwise Begin reads it.
	Security *report.Security
	Observer Observer
	Config   harness.Config // has the keys that sign proposals and feedback
	// Interim, if set, shows the runs so far. It is called before runs that may end this process.
	Interim func(context.Context)
}

// An Observer follows a batch as it goes. It is called from many goroutines.
type Observer interface {
	Begin(record runs.Batch, pending int)
	Step(repository, stage, detail string)
	// Done is also told of an attempt that will be repeated, with the status Running.
	Done(runs.Entry)
}

// A Batch is one pass over a fleet. It holds the lock on the folder of runs, and a runner works it off.
type Batch struct {
	Options
	members    map[string]Repository
	starting   map[string][]runs.FailingCase
	past       harness.Past
	seed       seed.Seed
	release    func()
	mu         sync.Mutex
	record     runs.Batch
	position   map[string]int // of each repository in record.Runs
	unsaved    []journalLine
	begun      time.Time       // or resumed
	suspects   map[string]bool // those that were under way when a process ended
	unfinished string
}

// Lock keeps batches and prunings from working on one folder of runs at the same time.
func Lock(root string) (release func(), err error) {
	if release, err = lock.Try(filepath.Join(root, runs.BatchesFolder, ".lock")); errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("%w in %s, so this one has changed nothing", ErrBusy, root)
	}
	return release, err
}

// The marker names the batch from its beginning until its site is built.
func marker(root string) string { return filepath.Join(root, runs.BatchesFolder, ".open") }

// Interrupted returns the batch that the next Begin would resume, or nil.
func Interrupted(root string) *runs.Batch {
	if record := lastBegun(root); isResumable(record) {
		return record
	}
	return nil
}

func isResumable(last *runs.Batch) bool {
	return last != nil && wallclock.Within(last.Started, resumeWithin)
}

// lastBegun returns the batch that the marker names, or nil.
func lastBegun(root string) *runs.Batch {
	id, _ := os.ReadFile(marker(root)) // without it there is none
	if record, err := runs.LoadBatch(root, filepath.Base(string(id))); err == nil {
		return record
	}
	return nil
}

// Begin resumes an interrupted batch, or starts one. The caller must Close it.
func Begin(ctx context.Context, options Options) (_ *Batch, err error) {
	b := &Batch{Options: options, members: map[string]Repository{}}
	if b.release, err = Lock(options.Runs); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	if b.past, err = b.Config.Past(b.Runs); err != nil {
		return nil, err
	}
	unrecovered := recoverJournals(b.Runs)
	if err := b.resumeOrStart(); err != nil {
		return nil, err
	}
	if b.Security == nil {
		b.Security = &report.Security{}
		if *b.Security, err = b.Fleet.Security(); err != nil {
			return nil, err
		}
	}
	if b.record.Resumed == 0 { // a resumed batch has runs from before any later decision
		for _, decision := range b.Security.Decisions {
			b.record.Decisions = append(b.record.Decisions, decision.Key())
		}
	}
	members, undiscovered := options.Fleet.Members(ctx)
	var unread []string
	b.starting, unread = startingCases(b.Runs, b.record.Seed)
	b.record.Problems, b.record.Undiscovered = slices.Concat(undiscovered, unread, unrecovered), len(undiscovered) > 0
	b.plan(members)
	b.position = positionsOf(b.record.Runs)
	if err := errors.Join(ctx.Err(), renameio.WriteFile(marker(b.Runs), []byte(b.record.ID), 0o644), b.record.Save(b.Runs)); err != nil {
		return nil, err
	}
	if err := b.adoptRuns(ctx); err != nil {
		return nil, err
	}
	if !b.AdvisoriesOnly {
		b.foldOldNights(ctx)
		b.collectFeedback(ctx)
	}
	b.begun = time.Now()
	b.Observer.Begin(b.record, len(b.Pending()))
	return b, nil
}

func (b *Batch) resumeOrStart() (err error) {
	if b.Seed == "" {
		b.seed, err = seed.New()
	} else {
		b.seed, err = seed.Parse(b.Seed)
	}
	if err != nil {
		return err
	}
	last := lastBegun(b.Runs)
	if last != nil && last.Status == runs.Running {
		b.unfinished = last.ID
	}
	if isResumable(last) && last.AdvisoriesOnly == b.AdvisoriesOnly && (b.Seed == "" || last.Seed == b.seed.String()) {
		b.record = *last
		b.record.Status, b.record.Finished = runs.Running, time.Time{}
		b.record.Resumed++
	} else {
		now, stored := wallclock.Now(), headings(b.Runs)
		b.record = runs.Batch{
			Format: runs.BatchFormat, ID: runs.BatchID(now), Number: nextNumber(stored), Seed: b.seed.String(), Status: runs.Running, Started: now,
			Fleet: b.Fleet.file, Series: cmp.Or(seriesOf(stored, b.Fleet.file), runs.BatchID(now)), Warnings: clockWarnings(stored),
			AdvisoriesOnly: b.AdvisoriesOnly,
		}
	}
	b.record.Fresh, b.record.Runner = b.record.Fresh || b.Fresh || b.Seed != "", "local"
	if b.Fleet.Temporal.Address != "" {
		b.record.Runner = "Temporal"
	}
	b.seed, err = seed.Parse(b.record.Seed)
	return err
}

// plan keeps what a resumed batch has settled, and puts the rest in order.
func (b *Batch) plan(members []Repository) {
	settled := slices.DeleteFunc(b.record.Runs, func(e runs.Entry) bool { return e.Status == runs.NotStarted })
	settledAt := positionsOf(settled)
	var pending []Repository
	for _, member := range members {
		b.members[member.Name] = member
		if _, isSettled := settledAt[member.Name]; !isSettled {
			pending = append(pending, member)
		}
	}
	b.record.Runs = append(append([]runs.Entry{}, settled...), b.inOrder(pending)...)
	for i, entry := range b.record.Runs {
		b.record.Runs[i] = b.withMembership(entry)
	}
}

// ID names the batch.
func (b *Batch) ID() string { return b.record.ID }

// Pending lists the repositories that have yet to be run, in order.
func (b *Batch) Pending() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var names []string
	for _, entry := range b.record.Runs {
		if entry.Status == runs.NotStarted {
			names = append(names, entry.Repository)
		}
	}
	return names
}

// IsPending reports whether a repository has yet to be run.
func (b *Batch) IsPending(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	i, planned := b.position[name]
	return planned && b.record.Runs[i].Status == runs.NotStarted
}

// Finish completes the record, and has publish show it. Until publish returns, a kill leaves the batch to be resumed.
func (b *Batch) Finish(ctx context.Context, publish func(runs.Batch) error) error {
	left := b.Pending()
	for _, name := range left {
		b.discardIncomplete(name)
		b.update(runs.Entry{Repository: name, Status: runs.NotStarted, Error: "the batch ended first"})
	}
	if deadline := time.Duration(b.Fleet.Deadline); len(left) > 0 && deadline > 0 {
		b.record.Problems = append(b.record.Problems, fmt.Sprintf("the batch reached its deadline of %s; the repositories that it left will go first next time", deadline))
	}
	if !b.AdvisoriesOnly {
		b.propose(ctx)
	}
	b.record.Status, b.record.Finished = runs.Finished, wallclock.Now()
	if err := b.checkpoint(); err != nil {
		return err
	}
	// A site that fails to build must not keep every later batch resuming this one.
	err := publish(b.record)
	if ctx.Err() != nil {
		return err
	}
	return errors.Join(err, os.Remove(marker(b.Runs)))
}

// Close frees the folder of runs.
func (b *Batch) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.unsaved) > 0 {
		_ = b.checkpoint() // otherwise the next batch finds the journal
		b.unsaved = nil
	}
	b.release()
}
