package printer

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// caseName says what is particular about a case's inputs. used counts the names given so far.
func (t *table) caseName(row []value.Value, used map[string]int) string {
	const mostParts = 3
	var parts []string
	for i, input := range t.inputs {
		// With several inputs, the zero ones are the background.
		isSet := !isZero(input.typ, row[i]) && row[i].Key() != input.search.Zero().Key()
		if len(parts) < mostParts && (len(t.inputs) == 1 || isSet) {
			parts = append(parts, describe(input, row[i]))
		}
	}
	name := strings.Join(parts, ", ")
	switch {
	case len(t.inputs) == 0:
		name = "result"
	case name == "":
		name = "zero values"
	}
	if t.rejects(row) {
		name = "rejects " + name
	}
	if used[name]++; used[name] > 1 {
		name = fmt.Sprintf("%s (%d)", name, used[name])
	}
	return name
}

// Short and free of what -run would take as a pattern or a level.
var plainText = regexp.MustCompile(`^[\w,.:=@%#-][\w ,.:=@%#-]{0,15}$`)

func describe(c column, v value.Value) string {
	text := string(v.Text)
	switch {
	case v.Nil:
		return "nil " + c.name
	case isDuration(c.typ) && text != "0" && math.Abs(v.Float()) < 1e18:
		return c.name + " " + strings.ReplaceAll(time.Duration(v.Float()).String(), "µ", "u")
	case text == "true" && c.typ.Kind == callplan.Bool:
		return "with " + strings.TrimPrefix(c.name, "with")
	case strings.HasSuffix(c.name, "First") && len(v.Items) > 0:
		return fmt.Sprintf("after %s x%d", api.UpperFirst(strings.TrimSuffix(c.name, "First")), len(v.Items))
	case c.typ.IsScalar() && c.typ.Kind != callplan.String, c.search != nil && c.search.Numeric():
		return describeNumber(c.name, v)
	case c.typ.Kind == callplan.Pointer:
		return describe(column{name: c.name, typ: *c.typ.Elem}, v.Items[0])
	case c.typ.Kind == callplan.Record:
		return describeStruct(c, v)
	case len(v.Items) > 0:
		if c.typ.Kind == callplan.Map {
			return fmt.Sprintf("%s of %d", c.name, len(v.Items)/2)
		}
		return fmt.Sprintf("%s of %d", c.name, len(v.Items))
	case text == "":
		return "empty " + c.name
	case c.name == "path" && plainText.MatchString(strings.ReplaceAll(text[:min(len(text), 16)], "/", " ")):
		return c.name + " " + strings.TrimSpace(strings.ReplaceAll(text[:min(len(text), 16)], "/", " "))
	case plainText.MatchString(text):
		return c.name + " " + strings.TrimSpace(text)
	case !utf8.ValidString(text):
		return "invalid UTF-8 in " + c.name
	case strings.TrimSpace(text) == "":
		return "blank " + c.name
	case strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }):
		return "non-ASCII " + c.name
	case len(text) > 16:
		return fmt.Sprintf("%s of %d bytes", c.name, len(text))
	}
	return "punctuation in " + c.name
}

func describeNumber(name string, v value.Value) string {
	f := math.Abs(v.Float())
	switch sign := map[bool]string{true: "negative "}[strings.HasPrefix(string(v.Text), "-")]; {
	case v.Text == "0":
		return "zero " + name
	case math.IsInf(f, 0):
		return sign + "infinite " + name
	case len(v.Text) > 10 && f > 1e9:
		return "huge " + sign + name
	case len(v.Text) > 10:
		return sign + "fractional " + name
	}
	return name + " " + string(v.Text)
}

func describeStruct(c column, v value.Value) string {
	const mostFields = 2
	var set []string
	for i, item := range v.Items {
		if field := c.typ.Fields[i]; !isZero(field.Type, item) && len(set) < mostFields {
			set = append(set, describe(column{name: field.Name, typ: field.Type}, item))
		}
	}
	if len(set) == 0 {
		return "zero " + c.name
	}
	return strings.Join(set, ", ")
}
