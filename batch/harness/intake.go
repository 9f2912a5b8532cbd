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

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang"
	"github.com/fleetproof/fleetproof/batch/harness/internal/inventory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/lockfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/maven"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/intake"
	"github.com/fleetproof/fleetproof/runs"
)

// A dependency file that no adapter accounts for goes to the first of these that knows its name.
var listers = []adapter.Lister{python.Lister{}, golang.Lister{}, maven.Lister{}, lockfile.Lister{}}

// CheckSource returns the error that would fail a run at its start, without leaving a run folder.
func (h *Harness) CheckSource(ctx context.Context, request Request) error {
	return (&run{Harness: h, request: request, record: newRecord(request)}).resolve(ctx)
}

// resolve finds the commit, once for a run.
func (r *run) resolve(ctx context.Context) (err error) {
	if r.repository != nil {
		return nil
	}
	if r.repository, err = checkout.Open(ctx, r.request.Location, r.config.Cache, r.record.Args.Head, r.record.Args.Base); err != nil {
		return err
	}
	r.record.Remote = r.repository.Remote
	if err := r.resolveHead(ctx); err != nil {
		return err
	}
	if r.record.Args.Check {
		return r.resolveCheck(ctx)
	} else if r.record.Args.Base != "" {
		r.record.Base, err = r.repository.Resolve(ctx, r.record.Args.Base)
	} else if r.env != nil && r.env.Previous != "" {
		r.record.Base = r.previousCommit(ctx)
	}
	if r.record.Base != "" {
		r.record.Mode = runs.ModeDiff
	}
	return err
}

// resolveHead keeps a batch on the default branch, whatever someone has left checked out.
func (r *run) resolveHead(ctx context.Context) (err error) {
	ref, byDefault := r.record.Args.Head, ""
	if ref == "" && r.record.Batch != "" {
		byDefault = r.repository.DefaultRef(ctx, r.request.LastBranch)
		ref = byDefault
	}
	if r.record.Head, err = r.repository.Resolve(ctx, ref); err != nil {
		return err
	}
	r.record.Branch = r.repository.Branch(ctx, ref)
	if byDefault != "" && r.repository.Branch(ctx, "HEAD") != r.record.Branch {
		checkedOut, _ := r.repository.Resolve(ctx, "HEAD") // a new branch may have no commit
		r.record.CheckoutDiffers = checkedOut != r.record.Head
	}
	return nil
}

// previousCommit is that of the previous run, if it is not the head and the repository still has it.
func (r *run) previousCommit(ctx context.Context) string {
	var previous runs.Record
	if stage.ReadJSON(r.env.Previous, runs.RecordFile, &previous) != nil || previous.Head == "" || previous.Head == r.record.Head {
		return ""
	}
	commit, _ := r.repository.Resolve(ctx, previous.Head) // history may have been rewritten
	return commit
}

// intake first gets the commit and finds its ecosystem, which the stage itself then works on.
func (r *run) intake(ctx context.Context, env *stage.Env) error {
	workspace := r.workspaceIn(r.work)
	if r.record.Args.Check && r.request.ReuseFor > 0 {
		workspace.Recall = recallForChecks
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
	env.Environment = r.environmentIn(&workspace)
	project, err := openProject(ctx, workspace, omitted)
	if err != nil {
		return err
	}
	if project == nil {
		return errors.New("there is no module, project, manifest or lock file of any ecosystem that fleetproof reads")
	}
	env.Project, r.record.Ecosystem = project, runs.JoinEcosystems(project.Languages())
	if r.record.Base != "" {
		if env.Base, err = r.openBase(ctx, workspace); err != nil {
			return fmt.Errorf("the base: %w", err)
		}
	}
	env.Source, env.Run.Record = os.DirFS(workspace.Source), r.record
	r.record.Languages = project.AllLanguages()
	r.record.Installed = r.installed(ctx, r.record.Languages)
	err = intake.Run(ctx, env, r.lookUp, omitted)
	if env.Reuse = r.reuseOf(env.Environment); env.Base != nil {
		env.Base.Tree = r.treeOf(env.Base.Environment)
	}
	maps.Copy(r.record.Tools, env.Project.Tools()) // resolving chooses the toolchains
	env.Run.Record = r.record
	return err
}

// workspaceIn has yet to get its source.
func (r *run) workspaceIn(scratch string) adapter.Workspace {
	return adapter.Workspace{
		Name: r.record.Repository, Source: filepath.Join(scratch, "source"), Dir: cmp.Or(r.record.Args.Dir, "."),
		Scratch: scratch, Cache: r.config.Cache, CacheKey: checkout.Key(r.request.Location), Tags: r.record.Args.Tags,
		Toolchains: r.config.Toolchains, Sandbox: r.env.Sandbox, Progress: func(detail string) { r.env.Progress(detail) },
	}
}

// installed also notes a language that has no toolchain, so that installing one is noticed.
func (r *run) installed(ctx context.Context, languages []string) map[string]string {
	found := map[string]string{}
	for _, a := range adapters {
		if slices.Contains(languages, a.Ecosystem()) {
			found[a.Ecosystem()] = "none"
			if versions, err := a.Check(ctx, r.config.Toolchains); err == nil {
				found[a.Ecosystem()] = versions
			}
		}
	}
	return found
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

func (r *run) openBase(ctx context.Context, workspace adapter.Workspace) (*stage.Base, error) {
	workspace.Scratch, workspace.Resolved = filepath.Join(r.work, "base"), nil
	workspace.Source = filepath.Join(workspace.Scratch, "source")
	if err := os.MkdirAll(workspace.Source, 0o755); err != nil {
		return nil, err
	}
	omitted, err := r.repository.Export(ctx, r.record.Base, workspace.Source)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(workspace.Source, workspace.Dir), 0o755); err != nil { // the folder may be new
		return nil, err
	}
	changed, err := r.repository.ChangedLines(ctx, r.record.Base, r.record.Head)
	if err != nil {
		return nil, err
	}
	base := &stage.Base{Changed: changed, Environment: r.environmentIn(&workspace)}
	if base.Files, err = r.changedFiles(ctx); err != nil {
		return nil, err
	}
	project, err := openProject(ctx, workspace, omitted)
	if project != nil {
		base.Project = project
	}
	return base, err
}

// environmentIn gives a workspace an environment of its own.
func (r *run) environmentIn(workspace *adapter.Workspace) *environment.Environment {
	workspace.Environment = &environment.Environment{
		Source: workspace.Source, Scratch: workspace.Scratch, Sandbox: workspace.Sandbox, Args: r.record.Args,
	}
	return workspace.Environment
}

// CheckEnvironment says what is wrong with the variables, setup commands and services of some settings, or returns nil.
func CheckEnvironment(args runs.Args) error { return environment.Check(args) }

// openProject returns nil for a commit with nothing that can be read.
func openProject(ctx context.Context, workspace adapter.Workspace, omitted []runs.Exclusion) (*inventory.Project, error) {
	var tested []*inventory.Tested
	for _, a := range adapters {
		if project, err := a.Open(ctx, workspace); err != nil {
			return nil, err
		} else if project != nil {
			tested = append(tested, &inventory.Tested{Adapter: a, Project: project})
		}
	}
	project, err := inventory.Around(tested, listers, workspace, omitted)
	workspace.Environment.Project = project
	return project, err
}

func (r *run) lookUp(ctx context.Context, worklist *runs.Worklist) runs.Lookup {
	items := worklist.Dependencies()
	if len(items)+len(worklist.Gaps) == 0 {
		return runs.Lookup{Status: runs.Pass, Source: "no database, since there are no dependencies", Advisories: []runs.Advisory{}}
	}
	lookup := r.advisories.Lookup(ctx, items)
	r.config.markOld(lookup.Databases)
	lookup.Error, lookup.Gaps = r.env.Redact(lookup.Error), r.env.RedactGaps(lookup.Gaps)
	return lookup
}
