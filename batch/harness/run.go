package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/analyze"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/attest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/execute"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/generate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/measure"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/packet"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/prove"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/triage"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// A Request is one repository to run on. It holds no secret, unless Location does.
type Request struct {
	Location   string // a path or a git URL
	Name, Team string // Name defaults to RepositoryName(Location)
	Seed       seed.Seed
	Args       runs.Args
	Batch      string
	Deadline   time.Duration // none if zero
	// Shortened means that Deadline is the run's share of its batch's time, and not the repository's own.
	Shortened bool
	// ProofBudget is the time for attempts at proofs. With zero all are deferred, and with nil only the deadline limits them.
	ProofBudget *time.Duration
	// UpgradeBudget is the time for rehearsing upgrades. With zero all wait for another run, and with nil none is planned.
	UpgradeBudget *time.Duration
	Starting      []runs.FailingCase
	// Previous names the folder of an earlier run, whose cases generation starts from, and whose commit is the default base.
	Previous string
	// PreviousName is the name under which that run lies, if the repository has been renamed since.
	PreviousName string
	// LastBranch is the branch that the repository's last batch ran on, for a checkout that names no default branch.
	LastBranch string
	// Carry has that run's evidence carried forward, if nothing has changed.
	Carry bool
	// AdvisoriesOnly has that run's packages looked up again, and the repository left alone.
	AdvisoriesOnly bool
	// Latest names the folder of the run, quiet or not, whose attempts at proofs this one goes on from.
	Latest string
	// ReuseFor is how old a stored result may be and still be reused, where nothing that it depends on has changed.
	// It is taken from Previous, or else from the repository's recent runs. With zero, everything is computed.
	ReuseFor time.Duration
	// ReuseFrom, if set, is a second folder of runs in which to look for those recent runs.
	ReuseFrom string `json:"-"`
	// MayRetry makes a passing fault an error, where it would otherwise be part of the run's record.
	MayRetry bool
	// Runs, if set, replaces Config.Runs.
	Runs string `json:"-"`
	// Progress, if set, is told each stage as it starts, and each step within it.
	Progress func(stage, detail string) `json:"-"`
	replayed *runs.Run
	alarm    stage.Alarm // for tests, which must not depend on how long work takes
}

// Run performs a run and returns its records. A run that fails is recorded and signed like any other.
// The error is for one that could not be recorded, or was cancelled; see also ErrPassing and ErrDiskFull.
func (h *Harness) Run(ctx context.Context, request Request) (*runs.Run, error) {
	request.Runs = cmp.Or(request.Runs, h.config.Runs)
	if request.replayed == nil {
		if request.Args.Model = nil; h.model != nil {
			request.Args.Model = &h.model.Settings
		}
	}
	defer h.config.trimIfDue()
	return h.runWithRoom(ctx, request)
}

// Each unit or suite runs its trials on all cores, so a few at once fill the time in which one of them builds.
const mostWorkers = 4

// attempt is Run, once. Only a run that is alone can be blamed for a disk that fills.
func (h *Harness) attempt(ctx context.Context, request Request, alone bool) (*runs.Run, error) {
	r := &run{Harness: h, request: request, record: newRecord(request), alone: alone}
	ctx, r.lease = cache.Hold(ctx)
	defer r.lease.Release()
	r.env = &stage.Env{
		Seed: request.Seed, Starting: request.Starting, Replayed: request.replayed,
		Sandbox: &stage.Recorder{Sandbox: h.sandbox}, Redact: h.redactor(request, ""),
		Proofs: proof.Cache(filepath.Join(h.config.Cache, "proofs")), Fixes: proof.Fixes{Dir: h.config.Fixes},
		ProofBudget: request.ProofBudget, LookUp: h.advisories.Lookup, Alarm: request.alarm, Workers: 1,
	}
	if request.alarm == nil {
		r.env.Alarm, r.env.Workers = context.WithDeadline, min(runtime.GOMAXPROCS(0), mostWorkers)
	}
	// Whoever keeps advisories offline would not expect a forge to be asked.
	if h.config.OSVDatabase == "" {
		r.env.Fixes.Cache = h.config.Cache
	}
	finished, err := r.perform(ctx)
	if err == nil || ctx.Err() != nil {
		return finished, err
	}
	if fault.IsNoRoom(err) && r.env.Writer != nil {
		os.RemoveAll(r.env.Dir()) // another attempt would be its second
	}
	return nil, cmp.Or(r.hostFault(err), errors.New(r.env.Redact(err.Error())))
}

func (r *run) perform(ctx context.Context) (*runs.Run, error) {
	work, remove, err := r.Scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	r.work, r.env.Redact = work, r.redactor(r.request, work)
	root := r.request.Runs
	if r.record.Args.Check {
		root = filepath.Join(root, runs.ChecksFolder)
	}
	if r.env.Writer, err = runs.Create(root, r.record); err != nil {
		return nil, fmt.Errorf("creating the run folder: %w", err)
	}
	r.env.Model = r.modelSession()
	limited, cancel := r.startClock(ctx)
	defer cancel()
	failure := r.performStages(limited)
	// A damaged cache can fail a stage in any words.
	if failure != nil && !fault.IsNoRoom(failure) {
		failure = cmp.Or(cache.Check(ctx), failure)
	}
	if err := ctx.Err(); err != nil {
		return nil, err // the folder stays incomplete
	}
	if limited.Err() != nil && failure != nil {
		failure = r.stoppedInStage()
	}
	tooLarge := fault.IsNoRoom(failure) && r.freeRoom(failure)
	if tooLarge {
		failure = r.tooLarge(failure)
	}
	// Another attempt would meet the same deadline, or the same disk.
	if blamed := r.hostFault(failure); blamed != nil && !tooLarge && !errors.As(failure, new(deadlineError)) {
		os.RemoveAll(r.env.Dir()) // it says nothing about the repository
		return nil, blamed
	}
	r.record.Status, r.record.Finished = runs.Finished, stage.Now()
	if failure != nil {
		r.record.Status, r.record.Error = runs.Failed, r.env.Redact(failure.Error())
	}
	r.config.noteThatKeySigned()
	return r.conclude()
}

func newRecord(request Request) runs.Record {
	record := runs.Record{
		Format: runs.Format, Repository: cmp.Or(request.Name, RepositoryName(request.Location)), Team: request.Team, Mode: runs.ModeRescan, Batch: request.Batch,
		Seed: request.Seed.String(), Args: request.Args, Status: runs.Running, Started: stage.Now(), HarnessVersion: Version(), Tools: map[string]string{},
		Local: !IsURL(request.Location),
	}
	if wallclock.Simulated() {
		record.ReallyStarted = time.Now().UTC().Truncate(time.Millisecond)
	}
	record.Args.Target, record.Args.Keep = cmp.Or(record.Args.Target, runs.TargetAll), cmp.Or(record.Args.Keep, runs.KeepGain)
	identity := fmt.Sprint(record.Seed, record.Repository, time.Now().UnixNano())
	record.RunID = strings.TrimPrefix(runs.Digest([]byte(identity)), "sha256:")[:12]
	return record
}

type run struct {
	*Harness
	request    Request
	record     runs.Record
	work       string
	env        *stage.Env
	stage      string
	repository *checkout.Repository
	lease      *cache.Lease
	alone      bool
	telling    sync.Mutex // for Request.Progress
}

func (r *run) enter(stage string) {
	r.stage, r.env.Progress = stage, func(detail string) {
		r.telling.Lock()
		defer r.telling.Unlock()
		if r.request.Progress != nil {
			r.request.Progress(stage, detail)
		}
	}
	r.env.Progress("")
}

type step struct {
	name    string
	perform func(context.Context, *stage.Env) error
}

func (r *run) performStages(ctx context.Context) (failure error) {
	defer func() {
		if raised := recover(); raised != nil {
			failure = stage.Bug(raised)
		}
	}()
	r.env.Previous, r.env.Earlier = r.previous(), r.earlier()
	if r.request.AdvisoriesOnly {
		r.enter("carry")
		return r.recheck(ctx)
	}
	if r.request.Carry && r.env.Previous != "" {
		r.enter("carry")
		if carried, err := r.carry(ctx); carried || err != nil {
			return err
		}
	}
	if r.record.Args.Check {
		if done, err := r.checkDocuments(ctx); done || err != nil {
			return err
		}
	}
	stages := []step{
		{"selfcheck", r.whole(r.selfcheck)},
		{"intake", r.whole(r.intake)},
		{"analyze", analyze.Run},
		{"measure", measure.Run},
		{"generate", generate.Run},
		{"execute", r.execute},
		{"triage", func(_ context.Context, env *stage.Env) error { return triage.Run(env) }},
		{"packet", packet.Run},
		{"attest", func(_ context.Context, env *stage.Env) error { return attest.Run(env, r.signer) }},
	}
	if r.record.Args.Check {
		stages = r.forCheck(stages)
	}
	for _, s := range stages {
		r.enter(s.name)
		started := stage.Now()
		err := s.perform(ctx, r.env)
		if r.record.Stopped = r.env.Undone; err != nil {
			return err
		}
		r.record.Timings = append(r.record.Timings, runs.Timing{Stage: s.name, Started: started, Seconds: stage.Seconds(stage.Now().Sub(started))})
		if err := errors.Join(r.checkpoint(), ctx.Err(), r.hostFault(nil)); err != nil {
			return err
		}
	}
	if r.record.Args.Check { // it says what was left undone
		return nil
	}
	return r.nothingInTime()
}

// execute leaves proofs and upgrades to the last, since one that waits a night loses nothing.
func (r *run) execute(ctx context.Context, env *stage.Env) error {
	if err := execute.Run(ctx, env); err != nil {
		return err
	}
	if err := prove.Run(ctx, env); err != nil {
		return err
	}
	if err := r.rehearse(ctx, env); err != nil {
		return err
	}
	return cache.Check(ctx) // this is the last stage that uses a cache
}
