//go:build go1.21

package hooks

import "cmp"

// Generic functions let an operator be switched without naming its operands' type.

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type numeric interface {
	integer | ~float32 | ~float64 | ~complex64 | ~complex128
}

// Pick is original, or mutated under mutant id.
func Pick[T any](id int, mutated, original T) T {
	if On(id) {
		return mutated
	}
	return original
}

// Add is a + b, or a - b under mutant id.
func Add[T numeric](id int, a, b T) T { return Pick(id, a-b, a+b) }

// Sub is a - b, or a + b under mutant id.
func Sub[T numeric](id int, a, b T) T { return Pick(id, a+b, a-b) }

// Neg is -a, or a under mutant id.
func Neg[T numeric](id int, a T) T { return Pick(id, a, -a) }

// Mul is a * b, or a / b under mutant id.
func Mul[T numeric](id int, a, b T) T {
	if On(id) {
		return a / b
	}
	return a * b
}

// Quo is a / b, or a * b under mutant id.
func Quo[T numeric](id int, a, b T) T {
	if On(id) {
		return a * b
	}
	return a / b
}

// Rem is a % b, or a * b under mutant id.
func Rem[T integer](id int, a, b T) T {
	if On(id) {
		return a * b
	}
	return a % b
}

// Lss is a < b. Mutant id negates it, and the next moves its boundary.
func Lss[T cmp.Ordered](id int, a, b T) bool { return Pick(id, a >= b, Pick(id+1, a <= b, a < b)) }

// Leq is a <= b, with mutants as for Lss.
func Leq[T cmp.Ordered](id int, a, b T) bool { return Pick(id, a > b, Pick(id+1, a < b, a <= b)) }

// Gtr is a > b, with mutants as for Lss.
func Gtr[T cmp.Ordered](id int, a, b T) bool { return Lss(id, b, a) }

// Geq is a >= b, with mutants as for Lss.
func Geq[T cmp.Ordered](id int, a, b T) bool { return Leq(id, b, a) }
