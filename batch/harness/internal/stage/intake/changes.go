package intake

import (
	"context"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// compareWithBase says of each dependency what became of it.
func compareWithBase(ctx context.Context, env *stage.Env, base adapter.Inventory, lookUp Lookup, worklist *runs.Worklist, lookup *runs.Lookup) {
	older := runs.Worklist{Items: base.Items, Gaps: base.Gaps}
	env.Base.Items, env.Base.Manifests = base.Items, base.Files
	worklist.BaseGaps = env.RedactGaps(older.Gaps)
	if lookup.Base == nil { // a replay has the one that was recorded
		lookup.Base = new(lookUp(ctx, &older))
	}
	before := older.Dependencies()
	env.Base.Project = quarantine(env.Base.Project, before, *lookup.Base)
	for i := range before {
		before[i].Advisories = advisoryIDs(*lookup.Base, before[i])
	}
	markChanges(worklist, before)
}

// markChanges pairs each new version with an old one that is gone. A graph with gaps cannot show that a package is not in it.
func markChanges(worklist *runs.Worklist, before []runs.Item) {
	same := func(a runs.Item) func(runs.Item) bool {
		return func(b runs.Item) bool {
			return a.Ecosystem == b.Ecosystem && a.Package == b.Package && a.Version == b.Version
		}
	}
	gone := slices.DeleteFunc(slices.Clone(before), func(old runs.Item) bool { return slices.ContainsFunc(worklist.Items, same(old)) })
	for i := range worklist.Items {
		item := &worklist.Items[i]
		if item.Change == runs.ChangeFirstParty || slices.ContainsFunc(before, same(*item)) {
			continue
		}
		switch at := slices.IndexFunc(gone, func(old runs.Item) bool { return old.Ecosystem == item.Ecosystem && old.Package == item.Package }); {
		case at >= 0:
			item.Change, item.OldVersion, item.OldAdvisories = runs.ChangeBumped, gone[at].Version, gone[at].Advisories
			if advisory.Older(item.Ecosystem, item.Version, item.OldVersion) {
				item.Change = runs.ChangeDowngraded
			}
			gone = slices.Delete(gone, at, at+1)
		case len(worklist.BaseGaps) > 0:
			item.Change = runs.ChangeUnknown
		default:
			item.Change, item.OldAdvisories = runs.ChangeAdded, []string{}
		}
	}
	for _, old := range gone {
		old.Change, old.OldVersion, old.OldAdvisories, old.Version, old.Advisories = runs.ChangeRemoved, old.Version, old.Advisories, "", []string{}
		if len(worklist.Gaps) > 0 {
			old.Change, old.Advisories = runs.ChangeUnknown, nil
		}
		worklist.Removed = append(worklist.Removed, old)
	}
}
