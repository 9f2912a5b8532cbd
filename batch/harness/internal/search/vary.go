package search

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/shape"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// Variation stops growing a value here, so that rounds cannot compound.
const (
	longestText = 300
	longestList = 40
)

// vary returns v with one small change. It never modifies v.
func (src *inputSource) vary(s *seed.Stream, t *value.Type, v value.Value) value.Value {
	switch {
	case t != src.params && s.IntN(6) == 0:
		return src.fresh(s, t)
	case t.Kind == value.Choice &&
		(s.IntN(5) == 0 || t.Item(v, 0).Kind == value.Record && len(t.Item(v, 0).Fields) == 0):
		i := s.IntN(len(t.Fields))
		return value.Choose(i, src.fresh(s, t.Fields[i]))
	case t.Kind == value.Bool:
		return value.Of(strconv.FormatBool(v.Text != "true"))
	case t.Numeric():
		return src.varyNumber(s, t, v)
	case t.Textual():
		return value.Of(src.varyText(s, string(v.Text)))
	case t.Kind == value.List && (len(v.Items) == 0 || s.IntN(2) == 0):
		return src.resizeList(s, t, v)
	case t.Kind == value.Map && (len(v.Items) == 0 || s.IntN(3) == 0) && len(v.Items) < longestList:
		return value.MapOf(append(slices.Clone(v.Items), src.fresh(s, t.Key), src.fresh(s, t.Elem)))
	case len(v.Items) == 0:
		return v
	}
	i, j := s.IntN(len(v.Items)), s.IntN(len(v.Items))
	// Boundaries often lie where two arguments, or a number and a length, are equal.
	if to, from := t.Item(v, i), t.Item(v, j); i != j && s.IntN(4) == 0 {
		switch other := v.Items[j]; {
		case to.Numeric() && from.Numeric():
			return withItem(t, v, i, nudge(to, other, int64(s.IntN(3)-1)))
		case to.Numeric():
			return withItem(t, v, i, to.FromFloat(float64(len(other.Text)+len(other.Items)+s.IntN(3)-1)))
		case to == from || to.Kind == value.String && from.Kind == value.String:
			return withItem(t, v, i, other)
		}
	}
	return withItem(t, v, i, src.vary(s, t.Item(v, i), v.Items[i]))
}

func (src *inputSource) fresh(s *seed.Stream, t *value.Type) value.Value {
	switch s.IntN(4) {
	case 0:
		return shape.Compose(s, t, src.example)
	case 1:
		return seed.Pick(s, shape.Registry).Draw(s, t)
	case 2:
		return shape.Registry[0].Draw(s, t)
	}
	return shape.Compose(s, t, src.constant)
}

func (src *inputSource) varyNumber(s *seed.Stream, t *value.Type, v value.Value) value.Value {
	switch s.IntN(5) {
	case 0, 1:
		return nudge(t, v, seed.Pick(s, []int64{1, -1, 1, -1, 2, -2, 10, -10, 100}))
	case 2:
		if constant, ok := src.constant(s, t); ok {
			return t.FromFloat(seed.Pick(s, []float64{v.Float() * constant.Float(), v.Float() + constant.Float()}))
		}
	}
	return t.FromFloat(v.Float() * seed.Pick(s, []float64{-1, 2, 0.5, 10, 0.1, 1000, 0.001, 1024, 1.5}))
}

func (src *inputSource) varyText(s *seed.Stream, text string) string {
	characters := strings.Split(text, "")
	at := seed.Pick(s, []int{0, len(characters), s.IntN(len(characters) + 1), s.IntN(len(characters) + 1)})
	before, after := strings.Join(characters[:at], ""), characters[at:]
	piece := seed.Pick(s, strings.Split("aeszAZ0159 .,-_/:", ""))
	if s.IntN(2) == 0 {
		piece = string(src.fresh(s, &value.Type{Kind: value.String}).Text)
	}
	switch choice := s.IntN(8); {
	case choice == 0 || len(text) > longestText:
		return before
	case choice == 1:
		return strings.Join(after, "")
	case choice == 2:
		return strings.ToUpper(before) + strings.Join(after, "")
	case choice == 3:
		return before + strings.Join(after[min(1, len(after)):], "")
	case choice == 4:
		return before + piece + strings.Join(after[min(1, len(after)):], "")
	}
	return before + piece + strings.Join(after, "")
}

func (src *inputSource) resizeList(s *seed.Stream, t *value.Type, v value.Value) value.Value {
	items := slices.Clone(v.Items)
	if len(items) == 0 {
		return value.Value{Items: []value.Value{src.fresh(s, t.Elem)}}
	}
	i := s.IntN(len(items))
	switch choice := s.IntN(5); {
	case choice == 0 || len(items) >= longestList:
		items = slices.Delete(items, i, i+1)
	case choice == 1:
		items = append(items, items[i])
	case choice == 3: // as far as a threshold
		items = slices.Insert(items[i:], 0, slices.Repeat(items[i:i+1], 1+s.IntN(10))...)
	case choice == 2:
		seed.Shuffle(s, items)
	default:
		items = slices.Insert(items, i, src.fresh(s, t.Elem))
	}
	return value.Value{Items: items}
}
