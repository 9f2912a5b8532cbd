package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/analyze"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/attest"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/execute"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/generate"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/intake"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/packet"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/selfcheck"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/triage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A Request is one repository to run on.
type Request struct {
	Location   string // a path or a git URL
	Name, Team string // Name defaults to RepositoryName(Location)
	Seed       seed.Seed
	Args       runs.Args
	// Progress, if set, is told each stage as it starts, and each step within it.
	Progress func(stage, detail string)
}

// CheckSource returns the error that would fail a run at its start, without leaving a run folder.
func (h *Harness) CheckSource(ctx context.Context, request Request) error {
	repository, err := checkout.Open(ctx, request.Location, h.config.Cache)
	if err == nil {
		_, err = repository.Resolve(ctx, request.Args.Head)
	}
	return err
}

// Run performs a run and returns its records. A run that fails is recorded and
// signed like any other; the error is for one that could not be recorded, or was cancelled.
func (h *Harness) Run(ctx context.Context, request Request) (*runs.Run, error) {
	r := &run{Harness: h, request: request, record: newRecord(request)}
	var err error
	if r.work, err = os.MkdirTemp(filepath.Join(h.config.Cache, "work"), r.record.RunID+"-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.work)
	r.env = &stage.Env{Seed: request.Seed, Sandbox: &stage.Recorder{Sandbox: h.sandbox}, Redact: h.redactor(request, r.work)}
	if r.env.Writer, err = runs.Create(h.config.Runs, r.record); err != nil {
		return nil, fmt.Errorf("creating the run folder: %w", err)
	}
	failure := r.performStages(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err // the folder stays incomplete
	}
	r.record.Status, r.record.Finished = runs.Finished, stage.Now()
	if failure != nil {
		r.record.Status, r.record.Error = runs.Failed, r.env.Redact(failure.Error())
	}
	return r.conclude()
}

func newRecord(request Request) runs.Record {
	record := runs.Record{
		Format: runs.Format, Repository: cmp.Or(request.Name, RepositoryName(request.Location)), Team: request.Team, Mode: runs.ModeRescan,
		Seed: request.Seed.String(), Args: request.Args, Status: runs.Running, Started: stage.Now(), HarnessVersion: Version(), Tools: map[string]string{},
	}
	record.Args.Target, record.Args.Keep = cmp.Or(record.Args.Target, runs.TargetAll), cmp.Or(record.Args.Keep, runs.KeepGain)
	identity := fmt.Sprint(record.Seed, record.Repository, time.Now().UnixNano())
	record.RunID = strings.TrimPrefix(runs.Digest([]byte(identity)), "sha256:")[:12]
	return record
}

type run struct {
	*Harness
	request Request
	record  runs.Record
	work    string
	env     *stage.Env
}

func (r *run) performStages(ctx context.Context) (failure error) {
	// One repository must not end a batch, even through a fault of ours.
	defer func() {
		if raised := recover(); raised != nil {
			failure = fmt.Errorf("fleetproof has a bug, please report it: %v", raised)
		}
	}()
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
		r.env.Progress = func(detail string) {
			if r.request.Progress != nil {
				r.request.Progress(s.name, detail)
			}
		}
		r.env.Progress("")
		started := stage.Now()
		if err := s.perform(ctx, r.env); err != nil {
			return err
		}
		r.record.Timings = append(r.record.Timings, runs.Timing{Stage: s.name, Started: started, Seconds: stage.Seconds(stage.Now().Sub(started))})
		if err := r.checkpoint(); err != nil {
			return err
		}
	}
	return nothingBuilds(r.env.Run)
}

func (r *run) selfcheck(ctx context.Context, env *stage.Env) error {
	record, failure := r.checkSelf(ctx, r.work)
	return errors.Join(env.JSON(runs.SelfcheckFile, record), failure)
}

func (h *Harness) checkSelf(ctx context.Context, work string) (runs.Selfcheck, error) {
	var entries []adapter.RegisterEntry
	for _, a := range adapters {
		entries = append(entries, a.Register()...)
	}
	return selfcheck.Check(ctx, entries, func(ctx context.Context) ([]sandbox.ProbeResult, error) {
		return sandbox.Probe(ctx, h.sandbox, work, h.config.SigningKey)
	})
}

// intake first gets the commit and finds its ecosystem, which the stage itself then works on.
func (r *run) intake(ctx context.Context, env *stage.Env) error {
	workspace := adapter.Workspace{
		Source: filepath.Join(r.work, "source"), Scratch: r.work, Cache: r.config.Cache, CacheKey: checkout.Key(r.request.Location),
		Tags: r.record.Args.Tags, Sandbox: env.Sandbox, Progress: func(detail string) { env.Progress(detail) },
	}
	omitted, err := r.export(ctx, workspace.Source)
	if err != nil {
		return err
	}
	for _, a := range adapters {
		if env.Project, err = a.Open(ctx, workspace); err != nil {
			return err
		} else if env.Project == nil {
			continue
		}
		r.record.Ecosystem = a.Ecosystem()
		maps.Copy(r.record.Tools, env.Project.Tools())
		env.Run.Record = r.record
		return intake.Run(ctx, env, func(ctx context.Context, items []runs.Item) runs.Lookup {
			return r.advisories.Lookup(ctx, a.Database(), items)
		}, omitted)
	}
	return errors.New("the commit has no go.mod, and Go is the only ecosystem that fleetproof can test")
}

func (r *run) export(ctx context.Context, dir string) ([]runs.Exclusion, error) {
	var err error
	if r.record.Tools["git"], err = checkout.GitVersion(ctx); err != nil {
		return nil, err
	}
	repository, err := checkout.Open(ctx, r.request.Location, r.config.Cache)
	if err != nil {
		return nil, err
	}
	r.record.Remote = repository.Remote
	if r.record.Head, err = repository.Resolve(ctx, r.record.Args.Head); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	return repository.Export(ctx, r.record.Head, dir)
}

// nothingBuilds fails a run that has its advisories but could test nothing. Any one part that builds is enough.
func nothingBuilds(run *runs.Run) error {
	var gaps []runs.Gap
	for _, p := range run.Packages {
		if p.API != nil {
			gaps = append(gaps, p.API.Gaps...)
		}
	}
	if len(gaps) == 0 || slices.ContainsFunc(run.Packages, func(p *runs.Package) bool { return p.API != nil && len(p.API.Built) > 0 }) {
		return nil
	}
	cause, _, _ := strings.Cut(gaps[0].Reason, "\n")
	return fmt.Errorf("the repository does not compile: %s", cause)
}
