package search

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// combinations returns base with the changes of the first two others, of the first three, and so on.
// Shrinking would otherwise take a round for each part of a large input.
func combinations(t *value.Type, base value.Value, others []input) (found []value.Value) {
	const most = 12
	all := base
	for _, other := range others {
		all = combined(t, base, all, other.args)
		found = append(found, all)
	}
	found = slices.CompactFunc(found, func(a, b value.Value) bool { return a.Key() == b.Key() })
	return spread(found, most)
}

// combined makes in base the changes of both a and b. Where they change the same part, a has its way.
func combined(t *value.Type, base, a, b value.Value) value.Value {
	alike := func(v value.Value) bool {
		return v.Text == base.Text && v.Nil == base.Nil && len(v.Items) == len(base.Items)
	}
	switch {
	case a.Key() == base.Key():
		return b
	case !alike(a) || !alike(b) || t.Kind == value.Map: // a map's pairs move when a key changes
		return a
	}
	items := make([]value.Value, len(base.Items))
	for i := range items {
		items[i] = combined(t.Item(base, i), base.Items[i], a.Items[i], b.Items[i])
	}
	return value.Value{Text: base.Text, Items: items}
}
