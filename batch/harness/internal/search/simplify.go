package search

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

const simplificationsTried = 80

// simplifications returns values that are one step simpler than v, the simplest first.
func simplifications(t *value.Type, v value.Value) []value.Value {
	size := v.Size()
	simpler := slices.DeleteFunc(neighbours(t, v), func(n value.Value) bool { return n.Size() >= size })
	slices.SortFunc(simpler, value.Simpler)
	return spread(slices.CompactFunc(simpler, func(a, b value.Value) bool { return a.Key() == b.Key() }), simplificationsTried)
}

// spread takes from big and small steps alike, since the biggest rarely keep the behaviour.
func spread[T any](simpler []T, most int) (some []T) {
	if len(simpler) <= most {
		return simpler
	}
	for i := range most {
		some = append(some, simpler[i*len(simpler)/most])
	}
	return some
}

func neighbours(t *value.Type, v value.Value) []value.Value {
	found := []value.Value{t.Zero()}
	switch {
	case t.Numeric():
		return append(found, rounderNumbers(t, v)...)
	case t.Textual():
		return append(found, shorterTexts(string(v.Text))...)
	case t.Kind == value.Choice:
		for i, other := range t.Fields {
			found = append(found, value.Choose(i, other.Zero()))
		}
	case t.Kind == value.List:
		for _, items := range removals(v.Items) {
			found = append(found, value.Value{Items: items})
		}
	case t.Kind == value.Map:
		for _, pairs := range removals(slices.Collect(slices.Chunk(v.Items, 2))) {
			found = append(found, value.Value{Items: slices.Concat(pairs...)})
		}
	}
	for i, item := range v.Items {
		for _, simpler := range neighbours(t.Item(v, i), item) {
			found = append(found, withItem(t, v, i, simpler))
		}
	}
	return found
}

func withItem(t *value.Type, v value.Value, i int, item value.Value) value.Value {
	items := slices.Clone(v.Items)
	items[i] = item
	if t.Kind == value.Map {
		return value.MapOf(items)
	}
	return value.Value{Text: v.Text, Items: items}
}

func rounderNumbers(t *value.Type, v value.Value) []value.Value {
	f := v.Float()
	var found []value.Value
	for _, candidate := range []float64{1, 2, 3, -1, 10, 0.5, 1.5, -f, math.Trunc(f), f / 10, f / 1000} {
		found = append(found, t.FromFloat(candidate))
	}
	for digits := range 6 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'e', digits, 64), 64)
		found = append(found, t.FromFloat(rounded))
	}
	if n, isInt := v.Int(); isInt {
		found = append(found, t.FromInt(new(big.Int).Quo(n, big.NewInt(2))))
		// Past 2^53 the nearest float is not a round number.
		for kept, digits := 1, n.String(); kept < min(len(digits), 4); kept++ {
			if rounded, isInt := new(big.Int).SetString(digits[:kept]+strings.Repeat("0", len(digits)-kept), 10); isInt {
				found = append(found, t.FromInt(rounded))
			}
		}
	}
	return found
}

func shorterTexts(text string) []value.Value {
	found := []value.Value{value.Of("a"), value.Of(strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return 'a'
		}
		return r
	}, text))}
	for _, characters := range removals(strings.Split(text, "")) {
		found = append(found, value.Of(strings.Join(characters, "")))
	}
	return found
}

// removals returns items without one half, one quarter and so on, down to single items.
func removals[T any](items []T) [][]T {
	const mostPieces = 32
	var found [][]T
	for size := (len(items) + 1) / 2; size > 0 && len(items)/size <= mostPieces; size /= 2 {
		for start := 0; start < len(items); start += size {
			found = append(found, slices.Concat(items[:start], items[min(start+size, len(items)):]))
		}
	}
	return found
}
