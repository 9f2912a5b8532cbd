package naming

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A value, or a plain list, of up to longestValue characters is shown whole. A UUID with its prefix has 47.
// Other structures are harder to take in, and are shown whole up to longestStructure.
const longestValue, longestStructure = 48, 32

var (
	// What makes a value says little that the rest does not, as in []byte("a") and datetime.date(2024, 1, 1).
	conversion  = regexp.MustCompile(`^\[\]byte\((.*)\)$`)
	typeOrPath  = regexp.MustCompile(`^&?(?:(?:\[\d*\]|map\[\w+\])[\w.*\[\]]+(\{)|[a-z]\w*\.(?:[a-z]\w*\.)*([A-Za-z]))`)
	literalText = regexp.MustCompile("\"((?:\\\\.|[^\"\\\\])*)\"|`([^`]*)`")
	zeroLiteral = regexp.MustCompile(`^(b?""|0|0\.0|False|false|None|nil|null|\[\]|(set)?\(\)|.*\{\})$`)
)

// whole gives a literal without what only a compiler needs.
func whole(literal string) string {
	return singleQuoted(typeOrPath.ReplaceAllString(conversion.ReplaceAllString(literal, "$1"), "$1$2"))
}

// singleQuoted spares a name the escapes that double quotes would need in it.
func singleQuoted(source string) string {
	return strings.ReplaceAll(literalText.ReplaceAllString(source, "'$1$2'"), `\"`, `"`)
}

func isShort(literal string) bool { return utf8.RuneCountInString(whole(literal)) <= longestValue }

// A part is a small piece of an input or a result, in words.
type part struct {
	path, name, text string
	zero             bool
	counts           bool // the text says how many items a list has, and of what
}

func (p part) String() string {
	if p.counts {
		return p.text
	}
	return strings.TrimSpace(p.name + " " + p.text)
}

// input is the name of the cell that it is from.
func (p part) input() string {
	name, _, _ := strings.Cut(strings.TrimSuffix(p.path, "#"), "/")
	return name
}

// partsOf takes a literal apart until each piece is a single value, or a short list of such.
func partsOf(path, name, literal string) (parts []part) {
	literal = conversion.ReplaceAllString(literal, "$1")
	if text, err := strconv.Unquote(literal); err == nil && !isShort(literal) {
		return partsOfText(path, name, text)
	}
	kind, items := open(literal)
	keyed := slices.ContainsFunc(items, func(i item) bool { return i.key != "" })
	flat := !slices.ContainsFunc(items, func(i item) bool { return strings.ContainsAny(i.literal[len(i.literal)-1:], ")]}") })
	// The name of a list would mislead before one of its items.
	isItem := keyed && itemPath.MatchString(path)
	switch {
	case len(items) == 0, len(whole(literal)) <= longestStructure && !isItem, isShort(literal) && flat && !keyed:
		return []part{{path: path, name: name, text: cut(whole(literal)), zero: zeroLiteral.MatchString(literal)}}
	case !keyed && flat && kind != "": // such as the bytes of a UUID, which say nothing one by one
		return []part{{path: path, text: "the " + map[bool]string{true: kind, false: name + " " + kind}[len(name) <= 2 || strings.EqualFold(name, kind)]}}
	case !keyed && len(items) > 1:
		parts = []part{{path: path + "#", text: counted(len(items), name), counts: true}}
	}
	for at, i := range items {
		inner := partsOf(path+"/"+cmp.Or(i.key, strconv.Itoa(at)), cmp.Or(i.key, name), i.literal)
		if !keyed && len(items) > 1 { // of many items, only a text or a field says something by itself
			inner = slices.DeleteFunc(inner, func(p part) bool {
				return p.name == name && !strings.HasPrefix(p.text, "'") || p.counts && p.name == ""
			})
		}
		parts = append(parts, inner...)
	}
	return parts
}

var itemPath = regexp.MustCompile(`/\d+$`)

func counted(n int, name string) string {
	if !strings.HasSuffix(name, "s") {
		name = strings.TrimSpace(name + " items")
	}
	return fmt.Sprint(n, " ", name)
}

// partsOfText gives the fields of a long text that is JSON, or else its lines.
func partsOfText(path, name, text string) (parts []part) {
	if trimmed := strings.TrimSpace(text); json.Valid([]byte(text)) && strings.ContainsAny(trimmed[:1], "{[") {
		return partsOf(path, name, trimmed)
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	if len(lines) > 1 {
		name = cmp.Or(name, "a text") + " with"
	} else if !strings.ContainsAny(text, " /") {
		size := fmt.Sprintf("of %d characters", utf8.RuneCountInString(text))
		return []part{{path: path, name: cmp.Or(name, "a text"), text: size}}
	}
	for _, line := range lines {
		parts = append(parts, part{path: path, name: name, text: cut(whole(strconv.Quote(strings.TrimSpace(line))))})
	}
	return parts
}

// cut ends a long text after a word, and closes its quote.
func cut(text string) string {
	characters := []rune(text)
	if len(characters) <= longestValue {
		return text
	}
	start := string(characters[:longestValue-len("...'")])
	if end := strings.LastIndexAny(start, " /?&"); end > len(start)/2 {
		start = strings.TrimRight(start[:end], " ,:;")
	}
	if strings.HasSuffix(text, "'") {
		return start + "...'"
	}
	return start + "..."
}

type item struct{ key, literal string }

var lastName = regexp.MustCompile(`(?:^|[.&])([A-Z]\w*)$`)

// open returns what lies between a literal's last pair of brackets, and the name of its type if that has one.
func open(literal string) (kind string, items []item) {
	places := token.FindAllStringIndex(literal, -1)
	at := func(i int) string { return literal[places[i][0]:places[i][1]] }
	first, last := len(places)-1, len(places)-1
	if last < 1 || nesting[at(last)] >= 0 {
		return "", nil
	}
	for depth := -1; depth < 0 && first > 0; depth += nesting[at(first)] {
		first--
	}
	depth, start := 0, first+1
	for i := start; i <= last; i++ {
		if depth += nesting[at(i)]; i < last && (depth > 0 || at(i) != ",") {
			continue
		}
		var key string
		if i-start > 2 && (at(start+1) == ":" || at(start+1) == "=") {
			key, start = cmp.Or(strings.Trim(at(start), `"'`), "''"), start+2
		}
		if start < i {
			items = append(items, item{key, literal[places[start][0]:places[i-1][1]]})
		}
		start = i + 1
	}
	if name := lastName.FindStringSubmatch(literal[:places[first][0]]); name != nil && !strings.Contains(literal[:places[first][0]], "]") {
		kind = name[1]
	}
	return kind, items
}
