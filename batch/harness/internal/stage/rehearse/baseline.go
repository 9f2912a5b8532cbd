package rehearse

import (
	"context"
	"maps"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// A baseline is a copy without an upgrade. It takes the same steps as the others, so that only the upgrade differs.
type baseline struct {
	observation
	inventory   adapter.Inventory
	packageType string
	builtWith   map[group][]string // the facts of each group's inputs, which name the versions that it uses
}

// baselineFor makes that of an ecosystem, once.
func (r *rehearser) baselineFor(ctx context.Context, ecosystem string) (*baseline, error) {
	if r.baselines[ecosystem] != nil {
		return r.baselines[ecosystem], nil
	}
	r.env.Progress("testing a copy without an upgrade")
	if r.generated == nil {
		if err := r.printGenerated(ctx); err != nil {
			return nil, err
		}
	}
	c, err := r.resolved(ctx, adapter.Upgrade{})
	if err != nil {
		return nil, err
	}
	defer c.Remove()
	items := r.env.Run.Worklist.Items
	b := &baseline{inventory: c.inventory, builtWith: map[group][]string{}}
	b.packageType = items[slices.IndexFunc(items, func(item runs.Item) bool { return item.Ecosystem == ecosystem })].Type()
	var runners map[group]*runner
	if b.observation, runners, err = r.survey(ctx, c, b.packageType); err != nil {
		return nil, err
	}
	for _, g := range inOrder(runners) {
		b.builtWith[g] = runners[g].inputs().Facts
		if b.groups[g], _, err = r.firstRun(ctx, runners[g], nil); err != nil {
			return nil, err
		}
	}
	r.baselines[ecosystem] = b
	return b, nil
}

// unaffected reports whether a group of an upgraded copy uses nothing that the upgrade changed. Its passing then says nothing.
func (b *baseline) unaffected(upgraded *runner) bool {
	return slices.Equal(b.builtWith[upgraded.group], upgraded.inputs().Facts)
}

// unchecked names what no rehearsal can say anything about.
func (b *baseline) unchecked() []string {
	parts := slices.Sorted(maps.Keys(b.unbuilt))
	for _, g := range inOrder(b.groups) {
		if run := b.groups[g]; run.Unbuilt != "" || !run.Ended || len(run.Outcomes) == 0 && len(run.Failures) > 0 {
			parts = append(parts, "the "+g.kind()+" of "+g.name)
		}
	}
	return parts
}

// resolved returns a new copy with its dependencies. A download that may work another time is an error, and no verdict.
func (r *rehearser) resolved(ctx context.Context, upgrade adapter.Upgrade) (*Copy, error) {
	c, err := r.Copy(ctx, upgrade)
	if err != nil {
		return nil, err
	}
	c.upgrade = upgrade
	if c.inventory, err = c.Project.Resolve(ctx); err == nil {
		err = passingFault(c.inventory)
	}
	if err != nil {
		c.Remove()
	}
	return c, err
}
