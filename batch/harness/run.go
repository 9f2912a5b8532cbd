package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/analyze"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/attest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/execute"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/generate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/packet"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/triage"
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
	Starting   []runs.FailingCase
	// Previous names the folder of an earlier run, whose cases generation starts from, and whose commit is the default base.
	Previous string
	// Carry has that run's evidence carried forward, if nothing has changed.
	Carry bool
	// MayRetry makes a passing fault an error, where it would otherwise be part of the run's record.
	MayRetry bool
	// Runs, if set, replaces Config.Runs.
	Runs string `json:"-"`
	// Progress, if set, is told each stage as it starts, and each step within it.
	Progress func(stage, detail string) `json:"-"`
	replayed *runs.Run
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
	r := &run{Harness: h, request: request, record: newRecord(request)}
	r.env = &stage.Env{
		Seed: request.Seed, Starting: request.Starting, Replayed: request.replayed,
		Sandbox: &stage.Recorder{Sandbox: h.sandbox}, Redact: h.redactor(request, ""),
		Proofs: proof.Cache(filepath.Join(h.config.Cache, "proofs")), Fixes: proof.Fixes{Dir: h.config.Fixes},
	}
	// Whoever keeps advisories offline would not expect a forge to be asked.
	if h.config.OSVDatabase == "" {
		r.env.Fixes.Cache = h.config.Cache
	}
	finished, err := r.perform(ctx)
	if err == nil || ctx.Err() != nil {
		return finished, err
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
	if r.env.Writer, err = runs.Create(r.request.Runs, r.record); err != nil {
		return nil, fmt.Errorf("creating the run folder: %w", err)
	}
	r.env.Model = r.modelSession()
	limited := ctx
	if r.request.Deadline > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, r.request.Deadline)
		defer cancel()
	}
	failure := r.performStages(limited)
	if err := ctx.Err(); err != nil {
		return nil, err // the folder stays incomplete
	}
	if limited.Err() != nil && failure != nil {
		failure = fmt.Errorf("the run was stopped at its deadline of %s, in the stage %s, so it cannot be replayed exactly", r.request.Deadline, r.stage)
	} else if fault := r.hostFault(failure); fault != nil {
		os.RemoveAll(r.env.Dir()) // it says nothing about the repository
		return nil, fault
	}
	r.record.Status, r.record.Finished = runs.Finished, stage.Now()
	if failure != nil {
		r.record.Status, r.record.Error = runs.Failed, r.env.Redact(failure.Error())
	}
	return r.conclude()
}

func newRecord(request Request) runs.Record {
	record := runs.Record{
		Format: runs.Format, Repository: cmp.Or(request.Name, RepositoryName(request.Location)), Team: request.Team, Mode: runs.ModeRescan, Batch: request.Batch,
		Seed: request.Seed.String(), Args: request.Args, Status: runs.Running, Started: stage.Now(), HarnessVersion: Version(), Tools: map[string]string{},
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
}

func (r *run) step(stage, detail string) {
	if r.request.Progress != nil {
		r.request.Progress(stage, detail)
	}
}

func (r *run) performStages(ctx context.Context) (failure error) {
	// One repository must not end a batch, even through a fault of ours.
	defer func() {
		if raised := recover(); raised != nil {
			failure = fmt.Errorf("fleetproof has a bug, please report it: %v", raised)
		}
	}()
	if r.request.Previous != "" {
		r.env.Previous = filepath.Join(filepath.Dir(r.env.Dir()), r.request.Previous)
	}
	if r.request.Carry && r.env.Previous != "" {
		r.stage = "carry"
		if carried, err := r.carry(ctx); carried || err != nil {
			return err
		}
	}
	stages := []struct {
		name    string
		perform func(context.Context, *stage.Env) error
	}{
		{"selfcheck", r.selfcheck},
		{"intake", r.intake},
		{"analyze", analyze.Run},
		{"generate", generate.Run},
		{"execute", execute.Run},
		{"triage", func(_ context.Context, env *stage.Env) error { return triage.Run(env) }},
		{"packet", packet.Run},
		{"attest", func(_ context.Context, env *stage.Env) error { return attest.Run(env, r.signer) }},
	}
	for _, s := range stages {
		r.stage, r.env.Progress = s.name, func(detail string) { r.step(s.name, detail) }
		r.env.Progress("")
		started := stage.Now()
		if err := s.perform(ctx, r.env); err != nil {
			return err
		}
		r.record.Timings = append(r.record.Timings, runs.Timing{Stage: s.name, Started: started, Seconds: stage.Seconds(stage.Now().Sub(started))})
		if err := errors.Join(r.checkpoint(), ctx.Err(), r.hostFault(nil)); err != nil {
			return err
		}
	}
	return nothingBuilds(r.env.Run)
}

// nothingBuilds fails a run that has its advisories but could test nothing. Any one part that builds is enough.
func nothingBuilds(run *runs.Run) error {
	if slices.ContainsFunc(run.Lookup.Advisories, func(a runs.Advisory) bool { return a.Malicious }) {
		return nil // nothing was tried
	}
	var gaps []runs.Gap
	for _, p := range run.Packages {
		if p.API != nil {
			gaps = append(gaps, p.API.Gaps...)
		}
	}
	if len(gaps) == 0 || slices.ContainsFunc(run.Packages, func(p *runs.Package) bool { return p.FirstParty() && len(p.API.Built) > 0 }) {
		return nil
	}
	cause, _, _ := strings.Cut(gaps[0].Reason, "\n")
	return fmt.Errorf("the repository does not build: %s", cause)
}
