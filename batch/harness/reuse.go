package harness

import (
	"fmt"
	"os"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
)

// reuseOf says what every result of this run depends on, and where earlier ones may be found.
func (r *run) reuseOf(head *environment.Environment) stage.Reuse {
	dir := r.reuseSource()
	record := r.record
	var from *runs.Origin
	if was := new(runs.Record); dir != "" && stage.ReadJSON(dir, runs.RecordFile, was) == nil {
		from = &runs.Origin{RunID: was.RunID, Started: was.Started, Head: was.Head, Seed: was.Seed}
	}
	return stage.Reuse{
		From:   from,
		Head:   r.treeOf(head),
		Origin: runs.Origin{RunID: record.RunID, Started: record.Started, Head: record.Head, Seed: record.Seed},
		Earlier: func(p *runs.Package) unit.Store {
			store := unit.NewStore()
			if dir == "" || stage.ReadJSON(dir, p.Path(runs.UnitsFile), &store) != nil {
				return unit.NewStore() // it had no such package, or was made before results were stored
			}
			store.Expire(record.Started.Add(-r.request.ReuseFor))
			return store
		},
	}
}

func (r *run) treeOf(commit *environment.Environment) *unit.Tree {
	args := r.record.Args
	return unit.NewTree(os.DirFS(commit.Source), r.record.HarnessVersion, fmt.Sprint(r.sandbox.Identity()), commit.Facts(),
		fmt.Sprintf("%q %q %q %q", args.Keep, args.Tags, args.Dir, args.Budget))
}

// reuseSource is the folder of the run whose results may be reused, or empty. Our signature must not come
// to vouch for results that anyone could have put there, so that run must be signed by a trusted signer.
func (r *run) reuseSource() string {
	if r.request.ReuseFor <= 0 {
		return ""
	}
	candidates := []string{r.env.Previous}
	if r.request.Previous == "" {
		candidates = slices.Concat(r.recentRuns(r.request.Runs), r.recentRuns(r.request.ReuseFrom))
	}
	for _, dir := range candidates {
		if dir == "" {
			continue
		}
		if run := runs.Examine(dir); run.Pruned == nil && r.trusted.Verify(run).Trust == runs.Trusted {
			return dir
		}
	}
	return ""
}

// recentRuns gives those of the head or the base first, since they have the most to reuse, and else the newest.
func (r *run) recentRuns(root string) []string {
	if root == "" {
		return nil
	}
	var same, others []string
	for stub := range runs.History(root, r.record.Repository) {
		switch {
		case wallclock.Ahead(stub.Started) || !stub.Signed || !didRealWork(stub):
		case !wallclock.Within(stub.Started, r.request.ReuseFor):
			return append(same, others...)
		case stub.HarnessVersion != r.record.HarnessVersion:
		case stub.Head == r.record.Head || stub.Head == r.record.Base:
			same = append(same, stub.Dir)
		default:
			others = append(others, stub.Dir)
		}
	}
	return append(same, others...)
}
