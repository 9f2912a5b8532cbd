//go:build go1.21 && linux

package driver

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// resultRoom bounds each result to about what fits a row of a table.
const resultRoom = 400

// decode sets target from w. The harness drew w for target's type, so it always fits.
func decode(w wireValue, target reflect.Value) {
	text, t := string(w.Text), target.Type()
	switch {
	case w.Nil:
	case t.Kind() == reflect.Bool:
		target.SetBool(text == "true")
	case target.CanInt():
		n, _ := strconv.ParseInt(text, 10, 64)
		target.SetInt(n)
	case target.CanUint():
		n, _ := strconv.ParseUint(text, 10, 64)
		target.SetUint(n)
	case target.CanFloat():
		f, _ := strconv.ParseFloat(text, t.Bits())
		target.SetFloat(f)
	case t.Kind() == reflect.String:
		target.SetString(text)
	case isBytes(t):
		// No spare capacity, into which a slice expression could reach unnoticed.
		target.SetBytes(append(make([]byte, 0, len(text)), text...))
	case t.Kind() == reflect.Pointer:
		target.Set(reflect.New(t.Elem()))
		decode(w.Items[0], target.Elem())
	case t.Kind() == reflect.Map:
		target.Set(reflect.MakeMap(t))
		for i := 0; i < len(w.Items); i += 2 {
			key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			decode(w.Items[i], key)
			decode(w.Items[i+1], element)
			target.SetMapIndex(key, element)
		}
	case t.Kind() == reflect.Struct:
		for i, item := range w.Items {
			decode(item, target.Field(i))
		}
	default:
		if t.Kind() == reflect.Slice {
			target.Set(reflect.MakeSlice(t, len(w.Items), len(w.Items)))
		}
		for i, item := range w.Items {
			decode(item, target.Index(i))
		}
	}
}

func compareValues(a, b []wireValue) int {
	return slices.CompareFunc(a, b, func(x, y wireValue) int {
		switch {
		case x.Text != y.Text:
			return strings.Compare(string(x.Text), string(y.Text))
		case x.Nil && !y.Nil:
			return -1
		case y.Nil && !x.Nil:
			return 1
		}
		return compareValues(x.Items, y.Items)
	})
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem() == reflect.TypeOf(byte(0))
}

// An encoder's room goes below zero when a result cannot be asserted.
type encoder struct{ room int }

func (e *encoder) text(text string) wireValue {
	if e.room -= len(text) + 1; e.room < 0 {
		return wireValue{}
	}
	// A copy, since a string that was made with package unsafe may change under the next call.
	return wireValue{Text: wireText(strings.Clone(text))}
}

func (e *encoder) encode(v reflect.Value) wireValue {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return e.text(v.String())
	case kind == reflect.Bool:
		return e.text(strconv.FormatBool(v.Bool()))
	case v.CanInt():
		return e.text(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		return e.text(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return e.float(v)
	case kind != reflect.Struct && kind != reflect.Array && v.IsNil():
		return wireValue{Nil: true}
	case kind == reflect.Interface: // only error is asserted
		message := v.Interface().(error).Error()
		if message == "" {
			e.room = -1 // a table could not tell it from no error
		}
		encoded := e.text(message)
		if known, is := v.Interface().(knownError); is {
			encoded.Items = []wireValue{{Text: wireText(known.key)}}
		}
		return encoded
	case isBytes(v.Type()):
		return e.text(string(v.Bytes()[:min(v.Len(), resultRoom+1)]))
	}
	return wireValue{Items: e.items(v)}
}

func (e *encoder) float(v reflect.Value) wireValue {
	f := v.Float()
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.room = -1 // neither compares as a test would need
	}
	if f == 0 {
		f = 0 // a test cannot tell negative zero apart
	}
	return e.text(strconv.FormatFloat(f, 'g', -1, v.Type().Bits()))
}

func (e *encoder) items(v reflect.Value) []wireValue {
	var items []wireValue
	e.room--
	switch v.Kind() {
	case reflect.Pointer:
		return []wireValue{e.encode(v.Elem())}
	case reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			items = append(items, e.encode(v.Field(i)))
		}
	case reflect.Map:
		var pairs [][2]wireValue
		for entries := v.MapRange(); entries.Next() && e.room >= 0; {
			pairs = append(pairs, [2]wireValue{e.encode(entries.Key()), e.encode(entries.Value())})
		}
		slices.SortFunc(pairs, func(a, b [2]wireValue) int { return compareValues(a[:1], b[:1]) })
		for _, pair := range pairs {
			items = append(items, pair[0], pair[1])
		}
	default:
		for i := 0; i < v.Len() && e.room >= 0; i++ {
			e.room--
			items = append(items, e.encode(v.Index(i)))
		}
	}
	return items
}
