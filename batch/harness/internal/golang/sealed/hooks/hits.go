//go:build go1.21

package hooks

import "sync"

// PlaceBits are the low bits of a switch, which number it within its package. The others stand for the package.
const PlaceBits = 20

const tableSize = 1 << 20

// A counter is how often a switch was reached. Its id is never changed once set.
type counter struct {
	id    int
	count uint32
}

var (
	// The switches of a package lie side by side, so that a process touches few pages.
	counters [tableSize]counter
	mu       sync.Mutex
	reached  []*counter
)

// counterOf returns the counter that has id, or else the free one that it should take.
func counterOf(id int) *counter {
	const stride = 40503 // odd, so it comes to every counter
	for i := uint(id) + uint(id)>>PlaceBits; ; i += stride {
		if c := &counters[i%tableSize]; c.id == id || c.id == 0 {
			return c
		}
	}
}

func hit(id int) {
	if c := counterOf(id); c.id == id && c.count != 0 {
		c.count++
		return
	}
	mu.Lock()
	defer mu.Unlock()
	c := counterOf(id)
	if c.count++; c.count > 1 {
		return
	}
	c.id, reached = id, append(reached, c)
	if testsBegan {
		note(TracedInTests, int64(id))
	} else {
		note(TracedAtStartUp, int64(id))
	}
}

// forgetHits returns the switches that it forgets.
func forgetHits() (ids []int) {
	mu.Lock()
	defer mu.Unlock()
	for _, c := range reached {
		if c.count = 0; watched {
			ids = append(ids, c.id)
		}
	}
	reached = reached[:0]
	return ids
}
