package printer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// literal writes v as a Go expression that is assignable to t. elide leaves
// out a composite's type, as Go allows for the elements of another.
func (im *imports) literal(t callplan.Type, v value.Value, elide bool) string {
	switch {
	case v.Nil:
		return "nil"
	case t.IsScalar():
		return im.scalar(t, v)
	case t.Kind == callplan.Interface: // an error
		return quote(string(v.Text))
	case t.Kind == callplan.Pointer && elide:
		return im.literal(*t.Elem, v.Items[0], true)
	case t.Kind == callplan.Pointer:
		return "&" + im.literal(*t.Elem, v.Items[0], false)
	case t.IsBytes():
		return fmt.Sprintf("%s(%s)", im.Spell(t), quote(string(v.Text)))
	}
	name := ""
	if !elide {
		name = im.Spell(t)
	}
	return name + "{" + strings.Join(im.elements(t, v.Items), ", ") + "}"
}

func (im *imports) elements(t callplan.Type, items []value.Value) (elements []string) {
	for t.Kind == callplan.Array && len(items) > 0 && isZero(*t.Elem, items[len(items)-1]) {
		items = items[:len(items)-1]
	}
	for i, item := range items {
		switch {
		case t.Kind == callplan.Record:
			if field := t.Fields[i]; !isZero(field.Type, item) {
				elements = append(elements, field.Name+": "+im.literal(field.Type, item, false))
			}
		case t.Kind != callplan.Map:
			elements = append(elements, im.literal(*t.Elem, item, true))
		case i%2 == 0:
			elements = append(elements, im.literal(*t.Key, item, true)+": "+im.literal(*t.Elem, items[i+1], true))
		}
	}
	if t.Kind == callplan.Record && im.fieldsByName {
		slices.Sort(elements)
	}
	return elements
}

func isZero(t callplan.Type, v value.Value) bool {
	switch {
	case t.Kind == callplan.String:
		return v.Text == ""
	case t.IsScalar():
		return v.Text == "0" || v.Text == "false"
	case t.Kind != callplan.Record && t.Kind != callplan.Array:
		return v.Nil
	}
	for i, item := range v.Items {
		if !isZero(t.Item(i), item) {
			return false
		}
	}
	return true
}

func (im *imports) scalar(t callplan.Type, v value.Value) string {
	for _, declared := range t.Constants {
		if declared.Text == v.Text && !t.IsFloat() {
			return im.Qualified(t.Package, declared.Name)
		}
	}
	switch text := string(v.Text); {
	case isDuration(t) && text != "0" && limitNames[text] == "":
		return im.duration(v)
	case t.Kind == callplan.String:
		return quote(text)
	case t.IsFloat():
		return im.float(t, v.Float())
	case t.Kind == callplan.Bool:
		return strconv.FormatBool(text == "true")
	case limitNames[text] != "":
		return im.name("math", "math") + "." + limitNames[text]
	}
	// Written from the number, because results come from the sandbox and must not be able to carry code.
	n, _ := v.Int()
	return n.String()
}

func isDuration(t callplan.Type) bool { return t.Package.Path == "time" && t.Name == "Duration" }

func (im *imports) duration(v value.Value) string {
	n, _ := v.Int()
	for _, unit := range []struct {
		name string
		size time.Duration
	}{
		{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second},
		{"Millisecond", time.Millisecond}, {"Nanosecond", time.Nanosecond},
	} {
		if n.Int64()%int64(unit.size) == 0 {
			return fmt.Sprintf("%d * %s.%s", n.Int64()/int64(unit.size), im.name("time", "time"), unit.name)
		}
	}
	return n.String()
}

var limitNames = map[string]string{
	"9223372036854775807": "MaxInt64", "-9223372036854775808": "MinInt64", "18446744073709551615": "MaxUint64",
}

func (im *imports) float(t callplan.Type, f float64) string {
	var call string
	switch {
	case math.IsNaN(f):
		call = "NaN()"
	case math.IsInf(f, 0):
		call = fmt.Sprintf("Inf(%.0f)", math.Copysign(1, f))
	case f == 0 && math.Signbit(f):
		call = "Copysign(0, -1)"
	case t.Kind == callplan.Float32:
		return value.FormatFloat(f, 32)
	default:
		return value.FormatFloat(f, 64)
	}
	call = im.name("math", "math") + "." + call
	if !t.Is("float64") {
		call = im.Spell(t) + "(" + call + ")"
	}
	return call
}

// quote prefers a raw string where escapes would make the text hard to read.
func quote(text string) string {
	quoted := strconv.Quote(text)
	canBeRaw := strconv.CanBackquote(text) && utf8.ValidString(text) && !strings.Contains(text, "\t")
	if strings.ContainsAny(text, `"\`) && canBeRaw {
		return "`" + text + "`"
	}
	return quoted
}

// fits reports whether a value from the sandbox has the form of type t, so that printing it is safe.
func fits(t callplan.Type, v value.Value) bool {
	count := len(v.Items)
	switch {
	case t.IsScalar():
		_, isInt := v.Int()
		return !v.Nil && count == 0 && (isInt || t.Kind != callplan.Integer)
	case t.Kind == callplan.Interface: // a known error has its key
		return count <= 1
	case t.Kind == callplan.Pointer && v.Nil:
		return count == 0
	case t.Kind == callplan.Record && count != len(t.Fields), t.Kind == callplan.Map && count%2 != 0,
		t.Kind == callplan.Pointer && count != 1:
		return false
	}
	for i, item := range v.Items {
		if !fits(t.Item(i), item) {
			return false
		}
	}
	return true
}
