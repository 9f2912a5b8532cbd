package intake

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// notePaths gives each indirect dependency the one before it on a shortest path from the repository's own code.
func notePaths(items []runs.Item, edges map[string][]string) {
	var queue []string
	before := map[string]string{adapter.Repository: ""}
	for _, item := range items {
		if item.Change == runs.ChangeFirstParty {
			before[item.PURL] = ""
		}
	}
	// A manifest may list indirect dependencies too, as go.mod does, so the search starts from the direct ones.
	for _, item := range items {
		if _, seen := before[item.PURL]; !seen && item.Direct() {
			queue, before[item.PURL] = append(queue, item.PURL), ""
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, required := range slices.Sorted(slices.Values(edges[queue[0]])) {
			if _, seen := before[required]; !seen {
				queue, before[required] = append(queue, required), queue[0]
			}
		}
	}
	for i, item := range items {
		items[i].Via = before[item.PURL]
	}
}
