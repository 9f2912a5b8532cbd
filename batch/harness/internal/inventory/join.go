package inventory

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// joined is several inventories as one.
type joined struct {
	adapter.Inventory
	resolvers []string
}

func (all *joined) has(file string) bool {
	return slices.ContainsFunc(all.Files, func(f runs.DependencyFile) bool { return f.Path == file })
}

// noteEcosystem gives a reader's files the ecosystem of its packages. One that reads several ecosystems has named each file's.
func noteEcosystem(one adapter.Inventory) {
	first := slices.IndexFunc(one.Items, func(item runs.Item) bool { return item.Ecosystem != "" })
	if first < 0 || slices.ContainsFunc(one.Files, func(f runs.DependencyFile) bool { return f.Ecosystem != "" }) {
		return
	}
	for i := range one.Files {
		one.Files[i].Ecosystem = one.Items[first].Ecosystem
	}
}

func (all *joined) add(one adapter.Inventory) {
	if one.Resolver != "" && !slices.Contains(all.resolvers, one.Resolver) {
		all.resolvers = append(all.resolvers, one.Resolver)
	}
	all.Items, all.Files = append(all.Items, one.Items...), append(all.Files, one.Files...)
	all.Gaps, all.Omitted = append(all.Gaps, one.Gaps...), append(all.Omitted, one.Omitted...)
	if done := one.Upgraded; done.Command != "" || done.Refused != nil || done.Unable != nil {
		all.Upgraded = done
	}
	all.Mended = append(all.Mended, one.Mended...)
	for _, gap := range one.Untested {
		if !slices.Contains(all.Untested, gap) {
			all.Untested = append(all.Untested, gap)
		}
	}
	for from, to := range one.Edges {
		all.Edges[from] = append(all.Edges[from], to...)
	}
}

// addListed adds what the adapters did not find. A package that they did find may also be used where they did not look.
func (all *joined) addListed(items []runs.Item, listed map[string]bool) {
	known := map[string]int{}
	for i, item := range all.Items {
		known[item.PURL] = i
	}
	for _, item := range items {
		listed[item.PURL] = true
		i, has := known[item.PURL]
		if !has {
			item.OnlyListed = true
			all.Items = append(all.Items, item)
		} else if all.Items[i].Change != runs.ChangeFirstParty {
			merged := adapter.Merge([]runs.Item{all.Items[i], item})[0]
			all.Items[i].Reachable, all.Items[i].Scope = merged.Reachable, merged.Scope
		}
	}
}
