package printer

import (
	"fmt"
	"go/types"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// literal writes v as a Go expression that is assignable to t. elide leaves
// out a composite's type, as Go allows for the elements of another.
func (im *imports) literal(t types.Type, v value.Value, elide bool) string {
	t = types.Unalias(t)
	if v.Nil {
		return "nil"
	}
	name := ""
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		return im.scalar(t, underlying, v)
	case *types.Interface: // an error, asserted by its message
		return quote(string(v.Text))
	case *types.Pointer:
		if !elide {
			name = "&"
		}
		return name + im.literal(underlying.Elem(), v.Items[0], elide)
	case *types.Slice:
		if api.IsBytes(underlying) {
			return fmt.Sprintf("%s(%s)", im.spell(t), quote(string(v.Text)))
		}
	}
	if !elide {
		name = im.spell(t)
	}
	return name + "{" + strings.Join(im.elements(t.Underlying(), v), ", ") + "}"
}

func (im *imports) elements(t types.Type, v value.Value) []string {
	var elements []string
	switch t := t.(type) {
	case *types.Struct:
		for i, item := range v.Items {
			if field := t.Field(i); !isZero(field.Type(), item) {
				elements = append(elements, field.Name()+": "+im.literal(field.Type(), item, false))
			}
		}
	case *types.Map:
		for i := 0; i < len(v.Items); i += 2 {
			elements = append(elements, im.literal(t.Key(), v.Items[i], true)+": "+im.literal(t.Elem(), v.Items[i+1], true))
		}
	case interface{ Elem() types.Type }:
		items := v.Items
		if _, isArray := t.(*types.Array); isArray {
			for len(items) > 0 && isZero(t.Elem(), items[len(items)-1]) {
				items = items[:len(items)-1]
			}
		}
		for _, item := range items {
			elements = append(elements, im.literal(t.Elem(), item, true))
		}
	}
	return elements
}

func isZero(t types.Type, v value.Value) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Info()&types.IsString != 0 {
			return v.Text == ""
		}
		return v.Text == "0" || v.Text == "false"
	case *types.Struct:
		for i, item := range v.Items {
			if !isZero(t.Field(i).Type(), item) {
				return false
			}
		}
		return true
	case *types.Array:
		for _, item := range v.Items {
			if !isZero(t.Elem(), item) {
				return false
			}
		}
		return true
	}
	return v.Nil
}

func (im *imports) scalar(t types.Type, basic *types.Basic, v value.Value) string {
	if named, ok := t.(*types.Named); ok && basic.Info()&(types.IsInteger|types.IsString) != 0 {
		for _, declared := range api.Constants(named) {
			if api.ConstantText(declared.Val()) == v.Text {
				return im.name(declared.Pkg().Path(), declared.Pkg().Name()) + "." + declared.Name()
			}
		}
	}
	switch text := string(v.Text); {
	case isDuration(t) && text != "0" && limitNames[text] == "":
		return im.duration(v)
	case basic.Info()&types.IsString != 0:
		return quote(text)
	case basic.Info()&types.IsFloat != 0:
		return im.float(t, v.Float(), basic.Kind() == types.Float32)
	case basic.Info()&types.IsBoolean != 0:
		return strconv.FormatBool(text == "true")
	case limitNames[text] != "":
		return im.name("math", "math") + "." + limitNames[text]
	}
	// Written from the number, because results come from the sandbox and must not be able to carry code.
	n, _ := v.Int()
	return n.String()
}

func isDuration(t types.Type) bool { return types.TypeString(types.Unalias(t), nil) == "time.Duration" }

func (im *imports) duration(v value.Value) string {
	n, _ := v.Int()
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second}, {"Millisecond", time.Millisecond}, {"Nanosecond", time.Nanosecond}} {
		if n.Int64()%int64(unit.size) == 0 {
			return fmt.Sprintf("%d * %s.%s", n.Int64()/int64(unit.size), im.name("time", "time"), unit.name)
		}
	}
	return n.String()
}

var limitNames = map[string]string{"9223372036854775807": "MaxInt64", "-9223372036854775808": "MinInt64", "18446744073709551615": "MaxUint64"}

func (im *imports) float(t types.Type, f float64, single bool) string {
	var call string
	switch {
	case math.IsNaN(f):
		call = "NaN()"
	case math.IsInf(f, 0):
		call = fmt.Sprintf("Inf(%.0f)", math.Copysign(1, f))
	case f == 0 && math.Signbit(f):
		call = "Copysign(0, -1)"
	case single:
		return value.FormatFloat(f, 32)
	default:
		return value.FormatFloat(f, 64)
	}
	call = im.name("math", "math") + "." + call
	if t != types.Typ[types.Float64] {
		call = im.spell(t) + "(" + call + ")"
	}
	return call
}

// quote prefers a raw string where escapes would make the text hard to read.
func quote(text string) string {
	quoted := strconv.Quote(text)
	if strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text) && utf8.ValidString(text) && !strings.Contains(text, "\t") {
		return "`" + text + "`"
	}
	return quoted
}

// fits reports whether a value from the sandbox has the form of type t, so that printing it is safe.
func fits(t types.Type, v value.Value) bool {
	item, count := func(int) types.Type { return nil }, len(v.Items)
	switch t := t.Underlying().(type) {
	case *types.Basic:
		_, isInt := v.Int()
		return !v.Nil && count == 0 && (isInt || t.Info()&types.IsInteger == 0)
	case *types.Interface:
		return count == 0
	case *types.Struct:
		item, count = func(i int) types.Type { return t.Field(i).Type() }, t.NumFields()
	case *types.Map:
		item, count = func(i int) types.Type { return [2]types.Type{t.Key(), t.Elem()}[i%2] }, count&^1
	case *types.Pointer:
		if !v.Nil {
			item, count = func(int) types.Type { return t.Elem() }, 1
		} else {
			count = 0
		}
	case interface{ Elem() types.Type }:
		item = func(int) types.Type { return t.Elem() }
	}
	if count != len(v.Items) {
		return false
	}
	for i, element := range v.Items {
		if !fits(item(i), element) {
			return false
		}
	}
	return true
}
