package harness

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/change"
	"github.com/fleetproof/fleetproof/runs"
)

// A check takes the versions that a resolver chose this long ago, since asking again can take longer than all else.
const recallForChecks = 24 * time.Hour

// resolveCheck finds a check's two commits, after resolveHead. Uncommitted work becomes the head once the run has a folder to work in.
func (r *run) resolveCheck(ctx context.Context) (err error) {
	if r.record.Base, err = r.repository.MergeBase(ctx, r.record.Args.Base, r.record.Head); err != nil {
		return err
	}
	if r.record.Mode = runs.ModeCheck; r.record.Args.Worktree && r.work != "" {
		scratch, err := folder.New(r.work)
		if err == nil {
			r.record.Head, err = r.repository.Snapshot(ctx, scratch)
		}
		return err
	}
	return nil
}

// changedFiles are those within the folder that the run is about.
func (r *run) changedFiles(ctx context.Context) ([]string, error) {
	files, err := r.repository.ChangedFiles(ctx, r.record.Base, r.record.Head)
	dir := path.Clean(r.record.Args.Dir)
	return slices.DeleteFunc(files, func(file string) bool { return dir != "." && !strings.HasPrefix(file, dir+"/") }), err
}

// checkDocuments is all of a check whose change has nothing but documents.
func (r *run) checkDocuments(ctx context.Context) (done bool, _ error) {
	if err := r.resolve(ctx); err != nil {
		return false, err
	}
	files, err := r.changedFiles(ctx)
	record := change.OnlyDocuments(files)
	if err != nil || record == nil {
		return false, err
	}
	return true, r.env.JSON(runs.ChangeFile, record)
}

// forCheck adds the two steps of a check to a run's.
func (r *run) forCheck(steps []step) []step {
	before := func(name string) int { return slices.IndexFunc(steps, func(s step) bool { return s.name == name }) }
	steps = slices.Insert(steps, before("measure"), step{"focus", func(ctx context.Context, env *stage.Env) error {
		if err := r.whole(change.Find)(ctx, env); err != nil {
			return err
		}
		_, err := env.WriteSandboxRecord("analyze")
		return err
	}})
	return slices.Insert(steps, before("attest"), step{"change", change.Conclude})
}
