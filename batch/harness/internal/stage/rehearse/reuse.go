package rehearse

import (
	"context"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// storeOwner has no folder, so the store of the rehearsals lies beside their record.
var storeOwner = &runs.Package{}

// A runner runs one group of tests in one copy.
type runner struct {
	group
	copy   *Copy
	tests  mutation.Builder
	inputs func() adapter.Inputs // finds them once, since that may walk the project's files
	files  []adapter.File        // of a generated group
}

func (r *runner) run(ctx context.Context, without []string) (mutation.WholeRun, []string, error) {
	return mutation.RunPlain(ctx, r.tests, r.files, without)
}

// firstRun takes an earlier run's result if the commits since then cannot have changed it, and then also returns that run.
// Only a first run in which nothing failed is stored, so a failure is always seen anew, and a retry never hides a flaky test.
func (r *rehearser) firstRun(ctx context.Context, group *runner, without []string) (mutation.WholeRun, *runs.Origin, error) {
	c, inputs := group.copy, group.inputs()
	name := fmt.Sprintf("%v: the %s of %s in %s", c.upgrade.Moves, group.kind(), group.name, group.dir)
	facts := []string{c.versions(), fmt.Sprintf("%q", without)}
	for _, file := range group.files {
		facts = append(facts, file.Path+" "+runs.Digest(file.Content))
	}
	if stored := r.stored[name]; stored != nil && r.env.Reused(stored.Key) && stored.Holds(c.Tree(), inputs, facts...) {
		return mutation.WholeRun{Outcomes: stored.Outcomes, Ended: true}, &stored.Origin, nil
	}
	delete(r.stored, name)
	run, reads, err := group.run(ctx, without)
	if err == nil && ctx.Err() == nil && run.Ended && len(run.Failures)+len(run.Failed()) == 0 {
		key := unit.Key{Digest: c.Tree().Digest(inputs, reads, facts...), Reads: reads, Origin: r.env.Reuse.Origin}
		r.stored[name] = &unit.Rehearsed{Key: key, Outcomes: run.Outcomes}
	}
	return run, nil, err
}

// versions is a digest of all the copy's dependencies, since an upgrade can also reach code that does not import it.
func (c *Copy) versions() string {
	var all []string
	for _, item := range c.inventory.Items {
		if item.Change != runs.ChangeFirstParty {
			all = append(all, item.PURL)
		}
	}
	slices.Sort(all)
	return runs.Digest(fmt.Appendf(nil, "%q", all))
}

// noteReuse counts a passing test as reused, if its result has an origin.
func noteReuse(record *runs.Rehearsal, origin *runs.Origin) {
	if origin == nil {
		return
	}
	record.ReusedTests++
	if !slices.ContainsFunc(record.ReusedFrom, func(known runs.Origin) bool { return known.RunID == origin.RunID }) {
		record.ReusedFrom = append(record.ReusedFrom, *origin)
	}
}
