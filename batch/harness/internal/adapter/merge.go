package adapter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// Merge leaves one item for each version, as near and as reachable as any part of the repository has it.
func Merge(items []runs.Item) []runs.Item {
	certainty := []string{runs.NotReachable, runs.ReachUnknown, runs.Reachable}
	scopes := []string{runs.ScopeDevelopment, "", runs.ScopeProduction}
	slices.SortFunc(items, func(a, b runs.Item) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Version, b.Version), strings.Compare(a.PURL, b.PURL), a.Depth-b.Depth)
	})
	var merged []runs.Item
	for _, item := range items {
		last := len(merged) - 1
		if last < 0 || merged[last].PURL != item.PURL {
			merged = append(merged, item)
			continue
		}
		kept := &merged[last]
		kept.Reachable, kept.Scope = higher(certainty, kept.Reachable, item.Reachable), higher(scopes, kept.Scope, item.Scope)
		if kept.Unreleased && !item.Unreleased {
			kept.Unreleased, kept.VersionFrom = false, item.VersionFrom
		}
		if kept.Depth == runs.DepthUnknown {
			kept.Depth = item.Depth
		}
	}
	return merged
}

func higher(order []string, a, b string) string {
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}
