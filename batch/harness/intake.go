package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/inventory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/intake"
	"github.com/fleetproof/fleetproof/runs"
)

// CheckSource returns the error that would fail a run at its start, without leaving a run folder.
func (h *Harness) CheckSource(ctx context.Context, request Request) error {
	return (&run{Harness: h, request: request, record: newRecord(request)}).resolve(ctx)
}

// resolve finds the commit, once for a run.
func (r *run) resolve(ctx context.Context) (err error) {
	if r.repository != nil {
		return nil
	}
	if r.repository, err = checkout.Open(ctx, r.request.Location, r.config.Cache); err != nil {
		return err
	}
	r.record.Remote = r.repository.Remote
	r.record.Head, err = r.repository.Resolve(ctx, r.record.Args.Head)
	return err
}

// intake first gets the commit and finds its ecosystem, which the stage itself then works on.
func (r *run) intake(ctx context.Context, env *stage.Env) error {
	workspace := adapter.Workspace{
		Name: r.record.Repository, Source: filepath.Join(r.work, "source"), Dir: cmp.Or(r.record.Args.Dir, "."), Scratch: r.work, Cache: r.config.Cache,
		CacheKey: checkout.Key(r.request.Location), Tags: r.record.Args.Tags, Sandbox: env.Sandbox, Progress: func(detail string) { env.Progress(detail) },
	}
	if env.Replayed != nil {
		workspace.Resolved = env.Replayed.Worklist.Dependencies()
	}
	omitted, err := r.export(ctx, workspace.Source)
	if err != nil {
		return err
	}
	if info, err := os.Stat(filepath.Join(workspace.Source, workspace.Dir)); err != nil || !info.IsDir() {
		return fmt.Errorf("the commit has no folder %s", workspace.Dir)
	}
	if env.Project, err = r.openProject(ctx, workspace); err != nil {
		return err
	}
	env.Source = os.DirFS(workspace.Source)
	maps.Copy(r.record.Tools, env.Project.Tools())
	env.Run.Record = r.record
	return intake.Run(ctx, env, r.lookUp, omitted)
}

func (r *run) export(ctx context.Context, dir string) (_ []runs.Exclusion, err error) {
	if r.record.Tools["git"], err = checkout.GitVersion(ctx); err != nil {
		return nil, err
	}
	if err := r.resolve(ctx); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	return r.repository.Export(ctx, r.record.Head, dir)
}

func (r *run) openProject(ctx context.Context, workspace adapter.Workspace) (adapter.Project, error) {
	var tested []*inventory.Tested
	for _, a := range adapters {
		if project, err := a.Open(ctx, workspace); err != nil {
			return nil, err
		} else if project != nil {
			tested = append(tested, &inventory.Tested{Adapter: a, Project: project})
		}
	}
	project, err := inventory.Around(tested, workspace)
	if err != nil {
		return nil, err
	}
	if project == nil {
		return nil, errors.New("there is no go.mod, no Python project, and no lock file or manifest of another ecosystem")
	}
	r.record.Ecosystem = runs.JoinEcosystems(project.Languages())
	return project, nil
}

func (r *run) lookUp(ctx context.Context, worklist *runs.Worklist) runs.Lookup {
	if replayed := r.env.Replayed; replayed != nil {
		return *replayed.Lookup
	}
	items := worklist.Dependencies()
	if len(items)+len(worklist.Gaps) == 0 {
		return runs.Lookup{Status: runs.Pass, Source: "no database, since there are no dependencies", Advisories: []runs.Advisory{}}
	}
	lookup := r.advisories.Lookup(ctx, items)
	lookup.Error, lookup.Gaps = r.env.Redact(lookup.Error), r.env.RedactGaps(lookup.Gaps)
	return lookup
}
