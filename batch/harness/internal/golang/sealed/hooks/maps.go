//go:build go1.21

package hooks

import (
	"fmt"
	"slices"
	"strings"
)

// ReverseMaps turns the order of Entries round, to show whether a result depends on it.
var ReverseMaps = number(ReverseVariable) != 0

// An Entry is one key of a map.
type Entry[K comparable, V any] struct {
	in    map[K]V
	key   K
	order string
}

// Entries stands in for a range over m. Go's random order would make the
// search and the fate of mutants differ between runs with one seed.
// The order descends, since an ascending one would hide a mutant that drops the sorting of the keys.
func Entries[M ~map[K]V, K comparable, V any](m M) []Entry[K, V] {
	entries := make([]Entry[K, V], 0, len(m))
	for key := range m {
		order, isText := any(key).(string)
		if !isText {
			order = fmt.Sprintf("%#v", key) // %v would call the String methods of the code under test
		}
		entries = append(entries, Entry[K, V]{in: m, key: key, order: order})
	}
	slices.SortFunc(entries, func(a, b Entry[K, V]) int { return strings.Compare(b.order, a.order) })
	if ReverseMaps {
		slices.Reverse(entries)
	}
	return entries
}

// Load returns the entry as it is now, since a loop may change or delete it on the way.
func (e Entry[K, V]) Load() (key K, value V, present bool) {
	value, present = e.in[e.key]
	return e.key, value, present
}
