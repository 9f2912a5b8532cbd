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
	slices.SortFunc(items, func(a, b runs.Item) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Version, b.Version), a.Depth-b.Depth)
	})
	var merged []runs.Item
	for _, item := range items {
		last := len(merged) - 1
		if last < 0 || merged[last].PURL != item.PURL {
			merged = append(merged, item)
		} else if slices.Index(certainty, item.Reachable) > slices.Index(certainty, merged[last].Reachable) {
			merged[last].Reachable = item.Reachable
		}
	}
	return merged
}
