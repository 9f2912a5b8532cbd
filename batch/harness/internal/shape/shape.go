// Package shape is the registry of kinds of input that have caused bugs.
//
// Changing what a shape yields is a new version of it, since recorded seeds
// would otherwise replay something else. A golden test holds that.
package shape

import (
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// A Shape generates one kind of input.
type Shape struct {
	Name    string
	Version int
	Share   int // of the budget for shapes, in percent
	leaf    Leaf
}

// A Leaf draws a value of type t, or declines a type that it has nothing to say about.
type Leaf func(s *seed.Stream, t *value.Type) (value.Value, bool)

// Registry lists every shape.
var Registry = []Shape{
	{"ordinary", 1, 40, ordinary},
	{"integer-edges", 1, 14, integerEdges},
	{"empty-and-nil", 1, 8, emptyAndNil},
	{"numbers-as-text", 1, 10, numbersAsText},
	{"nan-and-infinities", 1, 6, floatEdges},
	{"invalid-utf8", 1, 4, oneOf("\xff", "a\xc3", "\xc0\xaf", "\xed\xa0\x80",
		"ok\xe2\x82", "\x00", "\xf4\x90\x80\x80")},
	{"unusual-text", 1, 6, oneOf(" ", " a ", "\t", "a\r\nb", "é", "e\u0301", "ß", "İ",
		"日本語", "👍", "\u00a0", "\ufeffa", "%s", `"`, `\`)},
	{"deep-nesting", 1, 2, deepNesting},
	{"long-repeats", 1, 3, longRepeats},
	{"path-escapes", 1, 3, oneOf("..", "../a", "a/../../b", "/", "/a", "a//b/", `..\a`, `C:\a`, "%2e%2e/a", ".")},
	{"calendar-edges", 1, 4, calendarEdges},
}

// Versions returns what a run records about the registry.
func Versions() map[string]int {
	versions := map[string]int{}
	for _, shape := range Registry {
		versions[shape.Name] = shape.Version
	}
	return versions
}

// Draw returns a value of type t in this shape, and ordinary where the shape does not apply.
func (shape Shape) Draw(s *seed.Stream, t *value.Type) value.Value { return Compose(s, t, shape.leaf) }

// Compose draws a value of any type from leaf. A third of a record's fields
// stay ordinary, because one odd field among valid ones gets further.
func Compose(s *seed.Stream, t *value.Type, leaf Leaf) value.Value {
	if v, ok := leaf(s, t); ok {
		return v
	}
	var items []value.Value
	switch t.Kind {
	case value.List:
		for range 1 + s.IntN(4) {
			items = append(items, Compose(s, t.Elem, leaf))
		}
	case value.Map:
		for range 1 + s.IntN(3) {
			items = append(items, Compose(s, t.Key, leaf), Compose(s, t.Elem, leaf))
		}
		return value.MapOf(items)
	case value.Record:
		isRequired := func(field *value.Type) bool { return !field.Optional }
		optional := len(slices.DeleteFunc(slices.Clone(t.Fields), isRequired))
		for _, field := range t.Fields {
			// About two are set, however many there are, and a list every other time.
			if field.Optional && s.IntN(optional+1) > 1 && (field.Kind != value.List || s.IntN(2) == 0) {
				items = append(items, field.Zero())
				continue
			}
			fieldLeaf := leaf
			if len(t.Fields) > 1 && s.IntN(3) == 0 {
				fieldLeaf = ordinary
			}
			items = append(items, Compose(s, field, fieldLeaf))
		}
	case value.Choice:
		i := s.IntN(len(t.Fields))
		if t.Optional { // the record has decided against the first
			i = max(i, 1)
		}
		return value.Choose(i, Compose(s, t.Fields[i], leaf))
	case value.Pointer:
		items = append(items, Compose(s, t.Elem, leaf))
	default:
		v, _ := ordinary(s, t)
		return v
	}
	return value.Value{Items: items}
}
