package printer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

var (
	placeholder = regexp.MustCompile(`\{\{(\w+)\}\}`)
	// A number's {{name}} stands without quotes, and so must be told from a text before JSON is read.
	textOrPlaceholder = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + placeholder.String())
	dayName           = regexp.MustCompile(`^day(?:Plus|(Minus))(\d+)$`)
	wordStart         = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notAWord          = regexp.MustCompile(`[^a-z0-9]+`)
	filler            = regexp.MustCompile(`^x{32,}$`)
)

var keywords = strings.Fields(`False None True and as assert async await break class continue def del elif else except
	finally for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

func isIdentifier(name string) bool {
	return dottedName.MatchString(name) && !strings.Contains(name, ".") && !slices.Contains(keywords, name)
}

func snakeCase(text string) string {
	return strings.Trim(notAWord.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(text, "${1}_$2")), "_"), "_")
}

// A scope writes a scenario's data, in which a {{name}} is a variable once a step has kept it.
type scope struct {
	*imports
	variables map[string]string
}

func (s scope) keep(name string) string {
	if s.variables[name] == "" {
		variable := snakeCase(name)
		if !isIdentifier(variable) || !strings.Contains(variable, "_") || s.taken[variable] {
			variable = "the_" + variable
		}
		s.variables[name] = variable
	}
	return s.variables[name]
}

func (s scope) variable(name string) string {
	if day := dayName.FindStringSubmatch(name); day != nil {
		s.variables[name] = s.helper("day") + "(" + strings.Replace(day[1], "Minus", "-", 1) + day[2] + ")"
	}
	return s.variables[name]
}

func (s scope) text(text string) expression {
	if filler.MatchString(text) {
		return atom(fmt.Sprintf(`"x" * %d`, len(text)))
	}
	var formatted string
	from, braces := 0, strings.NewReplacer("{", "{{", "}", "}}")
	for _, at := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		if variable := s.variable(text[at[2]:at[3]]); variable != "" {
			formatted, from = formatted+braces.Replace(text[from:at[0]])+"{"+variable+"}", at[1]
		}
	}
	if from == 0 {
		return atom(quote(text))
	}
	return atom("f" + quote(formatted+braces.Replace(text[from:])))
}

// A datum is a value of JSON whose keys keep their order.
type datum struct {
	token json.Token // a delimiter for a list or an object
	keys  []string
	parts []datum
}

const barePlaceholder = "\x00"

func parse(text string) (d datum, ok bool) {
	text = textOrPlaceholder.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '"' {
			return found
		}
		return `"\u0000` + strings.Trim(found, "{}") + `"`
	})
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var read func() datum
	read = func() (d datum) {
		d.token, _ = decoder.Token() // the text is valid
		if _, nests := d.token.(json.Delim); !nests {
			return d
		}
		for decoder.More() {
			if d.isObject() {
				d.keys = append(d.keys, fmt.Sprint(read().token))
			}
			d.parts = append(d.parts, read())
		}
		_, _ = decoder.Token()
		return d
	}
	if !json.Valid([]byte(text)) {
		return d, false
	}
	return read(), true
}

func (d datum) isObject() bool { return d.token == json.Delim('{') }

func (d datum) hasObject() bool { return d.isObject() || slices.ContainsFunc(d.parts, datum.hasObject) }

func (d datum) part(key string) (datum, bool) {
	if i := slices.Index(d.keys, key); i >= 0 {
		return d.parts[i], true
	}
	return datum{}, false
}

// data writes each scalar anew from its value, so that none can carry code. An expected one may be scenario.Any.
func (s scope) data(d datum, expected bool) expression {
	switch token := d.token.(type) {
	case json.Delim:
		written := expression{text: string(token), closing: map[bool]string{true: "}", false: "]"}[d.isObject()]}
		for i, part := range d.parts {
			if written.items = append(written.items, s.data(part, expected)); d.isObject() {
				written.items[i] = written.items[i].after(s.text(d.keys[i]).text + ": ")
			}
		}
		return written
	case string:
		if name, isBare := strings.CutPrefix(token, barePlaceholder); isBare && s.variable(name) != "" {
			return atom(s.variable(name))
		} else if expected && token == scenario.Any {
			return atom(s.helper("SET"))
		}
		return s.text(token)
	case json.Number:
		return atom(token.String())
	case bool:
		return atom(map[bool]string{true: "True", false: "False"}[token])
	}
	return atom("None")
}

// expected allows keys that a value does not have.
func (s scope) expected(d datum) expression {
	written := s.data(d, true)
	if d.hasObject() {
		written.text, written.closing = s.helper("like")+"("+written.text, written.closing+")"
	}
	return written
}

// named passes a value by any name, also one that is no identifier.
func named(name string, value expression) expression {
	if isIdentifier(name) {
		return value.after(name + "=")
	}
	return expression{"**{", []expression{value.after(quote(name) + ": ")}, "}"}
}
