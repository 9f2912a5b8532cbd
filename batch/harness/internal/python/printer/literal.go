package printer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// Dates count back from here, so that none can ever be the day on which a test runs.
var latestDate = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// input writes a value that the search drew for a shape.
func (im *imports) input(s plan.Shape, v value.Value) expression {
	switch s.Kind {
	case "union":
		return im.input(s.Items[v.Chosen()], v.Items[0])
	case "constant":
		written, _ := result(s.Constant) // our own reader made it
		return written
	case "member":
		return atom(im.name(s.Module, s.Name))
	case "lambda":
		return im.input(s.Items[0], v.Items[0]).after("lambda *_, **__: ")
	case "object":
		return expression{im.name(s.Module, s.Name) + "(", im.entries(s, v, asKeyword), ")"}
	case "keys", "arguments":
		return expression{"{", im.entries(s, v, func(key string) string { return quote(key) + ": " }), "}"}
	case "row", "list", "tuple", "set", "frozenset", "dict":
		var items []expression
		for i, item := range v.Items {
			items = append(items, im.input(s.Items[i%len(s.Items)], item))
		}
		return collection(s.Kind, items)
	}
	return atom(im.scalar(s.Kind, v))
}

func asKeyword(key string) string { return key + "=" }

func (im *imports) entries(s plan.Shape, v value.Value, prefix func(key string) string) []expression {
	var entries []expression
	for i, item := range s.Items {
		entry := v.Items[i]
		if item.Optional {
			if entry.Chosen() == 0 {
				continue
			}
			entry = entry.Items[0]
		}
		entries = append(entries, im.input(item, entry).after(prefix(item.Key)))
	}
	return entries
}

func collection(kind string, items []expression) expression {
	switch {
	case kind == "list":
		return expression{"[", items, "]"}
	case kind == "dict":
		var pairs []expression
		for pair := range slices.Chunk(items, 2) {
			pairs = append(pairs, pair[len(pair)-1].after(pair[0].String()+": "))
		}
		return expression{"{", pairs, "}"}
	case kind == "set" && len(items) > 0:
		return expression{"{", items, "}"}
	case kind == "set":
		return atom("set()")
	case kind == "frozenset":
		return expression{"frozenset([", items, "])"}
	}
	return tuple(items)
}

func (im *imports) scalar(kind string, v value.Value) string {
	switch text := string(v.Text); kind {
	case "str":
		return quote(text)
	case "bytes":
		return quoteBytes(text)
	case "StringIO":
		return im.module("io") + ".StringIO(" + quote(text) + ")"
	case "BytesIO":
		return im.module("io") + ".BytesIO(" + quoteBytes(text) + ")"
	case "bool":
		return map[bool]string{true: "True", false: "False"}[text == "true"]
	case "float":
		return number(v.Float())
	case "Decimal":
		return im.module("decimal") + ".Decimal(" + quote(text) + ")"
	case "timedelta":
		if days := v.Float() / (24 * 3600); days == math.Trunc(days) && days != 0 {
			return im.module("datetime") + ".timedelta(days=" + number(days) + ")"
		}
		return im.module("datetime") + ".timedelta(seconds=" + number(v.Float()) + ")"
	case "date":
		return im.module("datetime") + latestDate.AddDate(0, 0, -int(v.Float())%12000).Format(".date(2006, 1, 2)")
	case "datetime":
		t := latestDate.Add(-time.Duration(v.Float()) * time.Second)
		call := t.Format(".datetime(2006, 1, 2, ") + fmt.Sprint(t.Hour()) + t.Format(", 4, 5)")
		return im.module("datetime") + strings.Replace(call, ", 0, 0, 0)", ")", 1)
	}
	return string(v.Text)
}

// number writes a whole float as an int, which is what callers mostly pass for one.
func number(f float64) string {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return `float("` + strings.ToLower(strings.TrimPrefix(fmt.Sprint(f), "+")) + `")`
	case f == math.Trunc(f) && math.Abs(f) < 1e16:
		return strconv.FormatInt(int64(f), 10)
	}
	return value.FormatFloat(f, 64)
}

// quote writes bytes that are not UTF-8 as Python's own decoders keep them.
func quote(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if quoted := strconv.Quote(text[:size]); r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\udc%02x`, text[0])
		} else {
			escaped.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	if inner := escaped.String(); strings.Contains(inner, `\"`) && !strings.Contains(inner, "'") {
		return "'" + strings.ReplaceAll(inner, `\"`, `"`) + "'"
	}
	return `"` + escaped.String() + `"`
}

func quoteBytes(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		quoted := strconv.QuoteToASCII(string([]byte{b}))
		escaped.WriteString(quoted[1 : len(quoted)-1])
	}
	return `b"` + escaped.String() + `"`
}

// result writes plain data that came from the sandbox.
// Each scalar is written anew from its value, so that none can carry code.
func result(v value.Value) (_ expression, ok bool) {
	var first value.Value
	if len(v.Items) > 0 {
		first = v.Items[0]
	}
	switch tag := string(v.Text); tag {
	case "NoneType":
		return atom("None"), true
	case "bool":
		return atom(map[bool]string{true: "True", false: "False"}[first.Text == "True"]), true
	case "int":
		n, isInt := first.Int()
		return atom(n.String()), isInt
	case "float":
		text := number(first.Float())
		if !strings.ContainsAny(text, ".e(") {
			text += ".0"
		}
		return atom(text), true
	case "str":
		return atom(quote(string(first.Text))), true
	case "bytes":
		return atom(quoteBytes(string(first.Text))), true
	case "list", "tuple", "set", "dict":
		var items []expression
		for _, item := range v.Items {
			written, ok := result(item)
			if !ok {
				return written, false
			}
			// A set within a set, or as a key, must be hashable.
			if item.Text == "set" && (tag == "set" || tag == "dict" && len(items)%2 == 0) {
				written = collection("frozenset", written.items)
			}
			items = append(items, written)
		}
		return collection(tag, items), true
	}
	return expression{}, false
}
