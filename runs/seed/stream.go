package seed

import "math/rand/v2"

// A Stream is a repeatable sequence of numbers, for use by one goroutine.
//
// Bounded draws are written here and not taken from math/rand, which may
// change its algorithms between Go releases.
type Stream struct {
	source *rand.ChaCha8
}

// Uint64 returns the next number.
func (s *Stream) Uint64() uint64 { return s.source.Uint64() }

// IntN returns a number in [0, n), each equally likely. It panics if n <= 0.
func (s *Stream) IntN(n int) int {
	if n <= 0 {
		panic("seed: IntN needs a positive bound")
	}
	bound := uint64(n)
	biased := -bound % bound // 2^64 mod n: the draws that would favour low results
	for {
		if v := s.Uint64(); v >= biased {
			return int(v % bound)
		}
	}
}

// Pick returns one of items. It panics if there are none.
func Pick[T any](s *Stream, items []T) T { return items[s.IntN(len(items))] }

// Shuffle reorders items in place.
func Shuffle[T any](s *Stream, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.IntN(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}
