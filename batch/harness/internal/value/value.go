// Package value describes arguments and results in a way that belongs to no language.
package value

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a family of types.
type Kind string

// The kinds.
const (
	Bool    Kind = "bool"
	Int     Kind = "int"
	Uint    Kind = "uint"
	Float   Kind = "float"
	String  Kind = "string"
	Bytes   Kind = "bytes"
	List    Kind = "list"
	Map     Kind = "map"
	Record  Kind = "record"  // a fixed sequence of Fields: a struct or an array
	Choice  Kind = "choice"  // one of Fields: its index in Text, and its value as the only item
	Pointer Kind = "pointer" // never drawn as nil, which few functions are meant to take
)

// A Type says which values a parameter takes.
type Type struct {
	Kind     Kind
	Bits     int
	Key      *Type
	Elem     *Type
	Fields   []*Type
	Declared []Value // the constants that the source declares for this type
	Optional bool    // as a field of a record, it is usually left at its zero value
	// Name is that of the parameter, field or key which has the type, if it says what the values stand for.
	Name string `json:"-"`
	// Elided means that a test does not spell out its zero value, as for a field of a Go struct.
	Elided bool `json:"-"`
	// Keywords means that a record's fields are themselves parameters, given by name.
	Keywords bool `json:"-"`
}

// A Value is a scalar in Text, or a composite in Items. A map's items
// alternate between key and value; an error is Nil or its message.
type Value struct {
	Nil   bool    `json:"nil,omitempty"`
	Text  Text    `json:"text,omitempty"`
	Items []Value `json:"items,omitempty"`
}

// Text holds any bytes. It is escaped for JSON, which would replace invalid UTF-8.
type Text string

// MarshalText implements encoding.TextMarshaler.
func (t Text) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Text) UnmarshalText(escaped []byte) error {
	text, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = Text(text)
	return err
}

// Of returns a scalar.
func Of(text string) Value { return Value{Text: Text(text)} }

// Choose returns a value of a choice.
func Choose(index int, v Value) Value {
	return Value{Text: Text(strconv.Itoa(index)), Items: []Value{v}}
}

// Chosen returns the index of a choice's alternative.
func (v Value) Chosen() int { return int(v.Float()) }

// Zero returns the type's simplest value.
func (t *Type) Zero() Value {
	switch t.Kind {
	case Bool:
		return Of("false")
	case Int, Uint, Float:
		return Of("0")
	case Bytes, List, Map:
		return Value{Nil: true}
	case Choice:
		return Choose(0, t.Fields[0].Zero())
	case Pointer:
		return Value{Items: []Value{t.Elem.Zero()}}
	}
	var zero Value
	for _, field := range t.Fields {
		zero.Items = append(zero.Items, field.Zero())
	}
	return zero
}

// Item returns the type of a composite's i-th item.
func (t *Type) Item(v Value, i int) *Type {
	switch {
	case t.Kind == Choice:
		return t.Fields[v.Chosen()]
	case t.Kind == Record:
		return t.Fields[i]
	case t.Kind == Map && i%2 == 0:
		return t.Key
	}
	return t.Elem
}

// Numeric reports whether the type is a number.
func (t *Type) Numeric() bool { return t.Kind == Int || t.Kind == Uint || t.Kind == Float }

// Textual reports whether the type is a sequence of bytes.
func (t *Type) Textual() bool { return t.Kind == String || t.Kind == Bytes }

// Bounds returns an integer type's least and greatest values.
func (t *Type) Bounds() (least, greatest *big.Int) {
	one := big.NewInt(1)
	if t.Kind == Uint {
		limit := new(big.Int).Lsh(one, uint(t.Bits))
		return new(big.Int), limit.Sub(limit, one)
	}
	limit := new(big.Int).Lsh(one, uint(t.Bits-1))
	return new(big.Int).Neg(limit), new(big.Int).Sub(limit, one)
}

// FromInt returns the value of a numeric type that is nearest to n.
func (t *Type) FromInt(n *big.Int) Value {
	if t.Kind == Float {
		f, _ := n.Float64()
		return t.FromFloat(f)
	}
	least, greatest := t.Bounds()
	if n.Cmp(least) < 0 {
		n = least
	} else if n.Cmp(greatest) > 0 {
		n = greatest
	}
	return Of(n.String())
}

// FromFloat returns the value of a numeric type that is nearest to f.
func (t *Type) FromFloat(f float64) Value {
	switch {
	case t.Kind == Float && t.Bits == 32:
		return Of(FormatFloat(float64(float32(f)), 32))
	case t.Kind == Float:
		return Of(FormatFloat(f, 64))
	case math.IsNaN(f):
		return t.Zero()
	}
	n, _ := big.NewFloat(max(-math.MaxFloat64, min(f, math.MaxFloat64))).Int(nil)
	return t.FromInt(n)
}

// FormatFloat gives the shortest text that reads back as f, without an exponent where people would use none.
func FormatFloat(f float64, bits int) string {
	if size := math.Abs(f); size >= 1e-4 && size < 1e9 {
		return strconv.FormatFloat(f, 'f', -1, bits)
	}
	return strconv.FormatFloat(f, 'g', -1, bits)
}

// Int returns a number's integer value, and whether it is written as one.
func (v Value) Int() (*big.Int, bool) { return new(big.Int).SetString(string(v.Text), 10) }

// Float returns a number's nearest float.
func (v Value) Float() float64 {
	f, _ := strconv.ParseFloat(string(v.Text), 64) // out of range gives an infinity, which is the nearest
	return f
}

// MapOf returns a map of alternating keys and values, sorted by key, keeping the first of equal keys.
func MapOf(items []Value) Value {
	pairs := slices.Collect(slices.Chunk(items, 2))
	slices.SortStableFunc(pairs, func(a, b []Value) int { return strings.Compare(a[0].Key(), b[0].Key()) })
	pairs = slices.CompactFunc(pairs, func(a, b []Value) bool { return a[0].Key() == b[0].Key() })
	return Value{Items: slices.Concat(pairs...)}
}

// Key is equal for equal values, and only for them.
func (v Value) Key() string { return string(v.appendKey(nil)) }

func (v Value) appendKey(key []byte) []byte {
	if v.Nil {
		return append(key, '~')
	}
	key = strconv.AppendInt(key, int64(len(v.Text)), 10)
	key = append(append(key, ':'), v.Text...)
	for _, item := range v.Items {
		key = item.appendKey(append(key, '('))
	}
	return append(key, ')')
}

// Size is roughly how much a reader has to take in.
func (v Value) Size() int {
	if v.Nil {
		return 0
	}
	size := 1 + 2*escapedLength(string(v.Text))
	if v.Text == "0" || v.Text == "false" {
		size = 1
	}
	// 1000 reads more easily than 1042.
	if len(v.Text) > 1 && v.Text[len(v.Text)-1] == '0' {
		if _, isInt := v.Int(); isInt {
			size -= len(v.Text) - len(strings.TrimRight(string(v.Text), "0"))
		}
	}
	for _, item := range v.Items {
		size += 2 + item.Size()
	}
	return size
}

func escapedLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return i + len(strconv.QuoteToASCII(text[i:])) - len(`""`)
		}
	}
	return len(text)
}

// Simpler orders values from the simplest, with no ties between different values.
func Simpler(a, b Value) int {
	if order := cmp.Compare(a.Size(), b.Size()); order != 0 {
		return order
	}
	return strings.Compare(a.Key(), b.Key())
}
