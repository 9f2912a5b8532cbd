// Package likely says what a person would write for a parameter or a field, going by its name: a city for city,
// and a year for rookie_year. The search tries these values, and prefers them where several inputs kill the same.
package likely

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Values has the likely values for each text and number among a function's parameters whose name says something.
// An entry is empty where the name speaks for another type, as for a year that may also be a text.
type Values map[*value.Type][]value.Value

// For takes a function's parameters as one record.
func For(params *value.Type) Values {
	values := Values{}
	for _, param := range params.Fields {
		values.add(param, "", false)
	}
	return values
}

// add hands a name down, to the items of a list and to the alternatives of a choice.
func (values Values) add(t *value.Type, name string, isField bool) {
	name = cmp.Or(t.Name, name)
	switch m := meaningOf(name, isField); {
	case t.Kind == value.Record:
		for _, field := range t.Fields {
			values.add(field, "", !t.Keywords)
		}
	case t.Kind == value.Choice:
		for _, alternative := range t.Fields {
			values.add(alternative, name, isField)
		}
	case t.Elem != nil:
		values.add(t.Elem, name, isField)
		if t.Key != nil && t.Key.Textual() && len(t.Key.Declared) == 0 {
			values[t.Key] = keys
		}
	case m.texts == nil && m.numbers == nil, len(t.Declared) > 0:
	case t.Textual():
		values[t] = nil
		for _, text := range m.texts {
			values[t] = append(values[t], value.Of(text))
		}
	case t.Numeric():
		values[t] = nil
		for _, number := range m.numbers {
			values[t] = append(values[t], t.FromFloat(number))
		}
	}
}

// Alternatives returns the likely values of a text or a number, or of a choice among such.
func (values Values) Alternatives(t *value.Type) []value.Value {
	if t.Kind != value.Choice {
		return values[t]
	}
	var all []value.Value
	for i, alternative := range t.Fields {
		for _, v := range values[alternative] {
			all = append(all, value.Choose(i, v))
		}
	}
	return all
}

// Filled returns arguments in which all that has a likely value is set, as in the first example of a manual.
func (values Values) Filled(params *value.Type) value.Value {
	f := filler{values, map[value.Text]int{}}
	return f.fill(params)
}

type filler struct {
	Values
	used map[value.Text]int // two fields differ where they can, so that a test shows which went where
}

func (f filler) fill(t *value.Type) value.Value {
	const itemsOfAList = 2
	var items []value.Value
	switch {
	case t.Optional:
		return t.Zero()
	case len(f.Values[t]) > 0:
		v := slices.MinFunc(f.Values[t], func(a, b value.Value) int { return f.used[a.Text] - f.used[b.Text] })
		f.used[v.Text]++
		return v
	case len(t.Declared) > 0:
		return t.Declared[0]
	case !f.cover(t):
		return t.Zero()
	case t.Kind == value.Choice:
		i := slices.IndexFunc(t.Fields, f.cover)
		return value.Choose(i, f.fill(t.Fields[i]))
	case t.Kind == value.Map:
		return value.MapOf([]value.Value{f.fill(t.Key), f.fill(t.Elem)})
	case t.Kind == value.Pointer:
		items = append(items, f.fill(t.Elem))
	case t.Kind == value.List:
		for range itemsOfAList {
			items = append(items, f.fill(t.Elem))
		}
	}
	for _, field := range t.Fields {
		items = append(items, f.fill(field))
	}
	return value.Value{Items: items}
}

// cover reports whether some part of a type has a likely value.
func (values Values) cover(t *value.Type) bool {
	return len(values[t]) > 0 || t.Elem != nil && values.cover(t.Elem) || slices.ContainsFunc(t.Fields, values.cover)
}
