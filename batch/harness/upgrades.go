package harness

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/rehearse"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
)

// rehearse tries upgrades, if the request has a budget for them. It reads what the tests' runs have just recorded.
func (r *run) rehearse(ctx context.Context, env *stage.Env) error {
	if r.request.UpgradeBudget == nil {
		return nil
	}
	if err := r.checkpoint(); err != nil {
		return err
	}
	options := rehearse.Options{Budget: *r.request.UpgradeBudget, Copy: r.copyFor}
	options.Earlier, options.EarlierLog = r.earlierRehearsals()
	return rehearse.Run(ctx, env, options)
}

func (r *run) copyFor(ctx context.Context, upgrade adapter.Upgrade) (*rehearse.Copy, error) {
	scratch, err := folder.New(r.work)
	if err != nil {
		return nil, err
	}
	workspace := r.workspaceIn(scratch)
	workspace.Resolved, workspace.Upgrade = r.env.Run.Worklist.Dependencies(), upgrade
	workspace.Recall = stage.Now().Sub(r.record.Started) // every copy starts by asking what the first one did
	// The run's folder is removed at its end in any case.
	c := &rehearse.Copy{Environment: r.environmentIn(&workspace), Remove: func() { _ = folder.Remove(scratch) }}
	c.Tree = sync.OnceValue(func() *unit.Tree { return r.treeOf(c.Environment) })
	omitted, err := r.export(ctx, workspace.Source)
	if err == nil {
		c.Project, err = openProject(ctx, workspace, omitted)
	}
	return c, err
}

// earlierRehearsals are those of the run that results are reused from, if it had the same commit, settings and tools.
func (r *run) earlierRehearsals() (_ runs.Upgrades, log string) {
	dir := r.reuseSource()
	if dir == "" {
		return runs.Upgrades{}, ""
	}
	earlier := runs.Examine(dir)
	was, is := earlier.Record, r.record
	if earlier.Upgrades == nil || was.Head != is.Head || was.HarnessVersion != is.HarnessVersion ||
		!sameRecord(was.Args, is.Args) || !maps.Equal(was.Installed, is.Installed) ||
		!sameVersions(earlier.Worklist.Dependencies(), r.env.Run.Worklist.Dependencies()) {
		return runs.Upgrades{}, ""
	}
	record := *earlier.Upgrades
	tooOld := func(origin runs.Origin) bool { return !wallclock.Within(origin.Started, r.request.ReuseFor) }
	record.Rehearsals = slices.DeleteFunc(record.Rehearsals, func(one runs.Rehearsal) bool {
		return !wallclock.Within(one.At, r.request.ReuseFor) || slices.ContainsFunc(one.ReusedFrom, tooOld)
	})
	for _, content := range earlier.Contents([]string{runs.UpgradesLogFile}) {
		log = string(content)
	}
	return record, log
}

// sameVersions can be false for one commit, if its requirements are not pinned.
func sameVersions(a, b []runs.Item) bool {
	return slices.EqualFunc(a, b, func(x, y runs.Item) bool { return x.PURL == y.PURL })
}
