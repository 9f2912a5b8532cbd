package shape

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Words are the texts of the shape "ordinary".
var Words = []string{
	"a", "b", "go", "cat", "box", "Alice", "ORDER", "city", "hello world", "one two three",
	"x1", "a-b", "a_b", "a,b", "k=v", "a.b", "a@example.com",
}

func ordinary(s *seed.Stream, t *value.Type) (value.Value, bool) {
	switch {
	case len(t.Declared) > 0 && s.IntN(4) > 0:
		return seed.Pick(s, t.Declared), true
	case t.Kind == value.Bool:
		return value.Of(strconv.FormatBool(s.IntN(2) == 1)), true
	case t.Textual():
		return value.Of(seed.Pick(s, Words)), true
	case !t.Numeric():
		return value.Value{}, false
	}
	n := float64(s.IntN(seed.Pick(s, []int{4, 13, 13, 130, 2000, 100_000, 100_000_000})))
	if t.Kind == value.Float {
		n /= seed.Pick(s, []float64{1, 2, 10, 100, 1000})
	}
	if s.IntN(6) == 0 && n != 0 {
		n = -n
	}
	return t.FromFloat(n), true
}

func integerEdges(s *seed.Stream, t *value.Type) (value.Value, bool) {
	if !t.Numeric() {
		return value.Value{}, false
	}
	base, exponent := int64(10), s.IntN(20)
	if s.IntN(2) == 0 {
		base, exponent = 2, seed.Pick(s, []int{0, 7, 8, 10, 15, 16, 20, 30, 31, 32, 40, 53, 63, 64})
	}
	n := new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(exponent)), nil)
	n.Add(n, big.NewInt(int64(s.IntN(3)-1)))
	if s.IntN(3) == 0 {
		n.Neg(n)
	}
	return t.FromInt(n), true
}

func emptyAndNil(s *seed.Stream, t *value.Type) (value.Value, bool) {
	switch t.Kind {
	case value.Record, value.Pointer:
		return value.Value{}, false
	case value.List, value.Map, value.Bytes:
		// One time in three, a composite that holds empty things.
		choice := s.IntN(3)
		return value.Value{Nil: choice == 0}, choice < 2 || t.Kind == value.Bytes
	}
	return t.Zero(), true
}

func floatEdges(s *seed.Stream, t *value.Type) (value.Value, bool) {
	if t.Kind != value.Float {
		return value.Value{}, false
	}
	return t.FromFloat(seed.Pick(s, []float64{
		math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.MaxFloat64, -math.MaxFloat64,
		math.SmallestNonzeroFloat64, 1e-9, 1e21, 0.1, 0.5, 0.995, 1.005, 2.5, -0.5,
	})), true
}

func oneOf(texts ...string) Leaf {
	return func(s *seed.Stream, t *value.Type) (value.Value, bool) {
		if !t.Textual() {
			return value.Value{}, false
		}
		return value.Of(seed.Pick(s, texts)), true
	}
}

var numbersAsText = oneOf("0", "1", "7", "42", "-1", "+1", "007", "1.5", "-0.25", ".5", "1.", "1,000", "1 000",
	"1e3", "0x1f", "1.2.3", "NaN", "2147483648", "18446744073709551616", "12 kB", "3s", "50%")

func deepNesting(s *seed.Stream, t *value.Type) (value.Value, bool) {
	if !t.Textual() {
		return value.Value{}, false
	}
	pair := seed.Pick(s, [][2]string{{"(", ")"}, {"[", "]"}, {"{", "}"}, {"<a>", "</a>"}, {`{"a":`, "}"}})
	depth := seed.Pick(s, []int{1, 2, 8, 500})
	return value.Of(strings.Repeat(pair[0], depth) + "1" + strings.Repeat(pair[1], depth-s.IntN(2))), true
}

func longRepeats(s *seed.Stream, t *value.Type) (value.Value, bool) {
	count := seed.Pick(s, []int{8, 16, 32, 64, 256})
	switch {
	case t.Textual():
		return value.Of(strings.Repeat(seed.Pick(s, []string{"a", "0", "9", " ", "ab", "é"}), count+s.IntN(2))), true
	case t.Kind == value.List:
		item := Compose(s, t.Elem, ordinary)
		items := make([]value.Value, min(count, 32)+s.IntN(2))
		for i := range items {
			items[i] = item
		}
		return value.Value{Items: items}, true
	}
	return value.Value{}, false
}

var calendarText = oneOf("2024-02-29", "2023-02-29", "1900-02-29", "2024-12-31", "1970-01-01", "2038-01-19T03:14:08Z",
	"2016-12-31T23:59:60Z", "2024-03-10T02:30:00-05:00", "00:00", "23:59", "24:00")

func calendarEdges(s *seed.Stream, t *value.Type) (value.Value, bool) {
	if !t.Numeric() {
		return calendarText(s, t)
	}
	return t.FromFloat(seed.Pick(s, []float64{
		7, 12, 13, 23, 24, 28, 29, 30, 31, 59, 60, 365, 366, 1900, 2000, 2024, 3600, 86400,
	})), true
}
