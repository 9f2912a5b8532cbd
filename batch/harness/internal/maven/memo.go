package maven

import "sync"

// A memo keeps results for the goroutines of one resolver.
type memo[K comparable, V any] struct{ values sync.Map }

// once makes other callers wait for the first.
func (m *memo[K, V]) once(key K, compute func() V) V {
	value, _ := m.values.LoadOrStore(key, sync.OnceValue(compute))
	return value.(func() V)()
}

// first never waits, and so may compute twice. It is for work that can depend on itself.
func (m *memo[K, V]) first(key K, compute func() V) V {
	value, known := m.values.Load(key)
	if !known {
		computed := compute()
		value, _ = m.values.LoadOrStore(key, func() V { return computed })
	}
	return value.(func() V)()
}
