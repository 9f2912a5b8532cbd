//go:build go1.21

package hooks

import "math"

const overflows = "It turns a float into an integer that cannot hold it, which gives another result on other processors."

// Signed is given a float on its way into an integer of some bits.
func Signed[T ~float32 | ~float64](bits int, x T) T {
	if limit := math.Ldexp(1, bits-1); !(-limit <= math.Trunc(float64(x)) && float64(x) < limit) {
		Taint(overflows)
	}
	return x
}

// Unsigned is Signed for an integer that has no sign.
func Unsigned[T ~float32 | ~float64](bits int, x T) T {
	if !(-1 < x && float64(x) < math.Ldexp(1, bits)) {
		Taint(overflows)
	}
	return x
}
