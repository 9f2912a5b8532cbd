// Package naming says what a row of a test shows, in the same words for every language.
package naming

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Cell is an input or a result, as the language writes it.
type Cell struct {
	Name, Literal string
	Zero          bool
	Named         bool // it means nothing without its name
}

// A Row is what is known of one case.
type Row struct {
	Inputs, Results []Cell
	// When is the Condition of a branch that sets it apart, if there is one.
	When string
	// Refusal is what an expected error says, or else its name.
	Refusal string
	// Verb, if set, stands for the results, as "comes back" does.
	Verb string
}

// Each level of detail is for the rows whose names are alike at the one before.
const (
	briefly = iota
	withInputs
	inFull
)

const (
	longestValue, longestReason, longestCondition = 42, 48, 60
	mostCells                                     = 3
)

// Names gives the rows of a table names that differ wherever their inputs do.
func Names(rows []Row) []string {
	names := make([]string, len(rows))
	for level := briefly; level <= inFull; level++ {
		count := map[string]int{}
		for _, name := range names {
			count[name]++
		}
		for i, row := range rows {
			if level == briefly || count[names[i]] > 1 {
				names[i] = row.name(level, rows)
			}
		}
	}
	return names
}

func (r Row) name(level int, table []Row) string {
	inputs, when := r.inputs(level, table), r.condition()
	// A condition on the inputs themselves says enough of them.
	if level == briefly && slices.ContainsFunc(r.Inputs, func(c Cell) bool { return strings.Contains(" "+when, " "+spaced(c.Name)+" ") }) {
		inputs = ""
	}
	if r.Refusal != "" {
		return strings.TrimSpace("rejects "+r.inputs(level, table)) + ": " + reason(r.Refusal)
	}
	parts := []string{cmp.Or(r.Verb, r.outcome(table)), sentence("for", inputs), sentence("when", when)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

var (
	wordsOfCondition = regexp.MustCompile(`'[^']*'|[\w.]+`)
	// Programs give these names to values that mean nothing to a reader of the test.
	localName = regexp.MustCompile(`^([a-z]\d?|err|ok|idx|tmp|val|res|ch)$`)
)

func (r Row) condition() string {
	for _, word := range wordsOfCondition.FindAllString(r.When, -1) {
		if localName.MatchString(word) && !slices.ContainsFunc(r.Inputs, func(c Cell) bool { return strings.EqualFold(c.Name, word) }) {
			return ""
		}
	}
	if len(r.When) > longestCondition {
		return ""
	}
	return r.When
}

// telling returns a few cells: those that are set and that differ between rows, or else those that are set.
func telling(cells []Cell, ofRow func(Row) []Cell, table []Row) []Cell {
	set := slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool { return c.Zero || strings.HasSuffix(c.Literal, "{}") })
	varied := slices.DeleteFunc(slices.Clone(set), func(c Cell) bool {
		return !slices.ContainsFunc(table, func(other Row) bool { return !slices.Contains(ofRow(other), c) })
	})
	if len(cells) == 2 && !slices.ContainsFunc(cells, func(c Cell) bool { return strings.HasSuffix(c.Literal, "{}") }) {
		return cells
	}
	for _, some := range [][]Cell{varied, set} {
		if len(some) > 0 {
			return some[:min(len(some), mostCells)]
		}
	}
	return cells[:min(len(cells), 1)]
}

func (r Row) inputs(level int, table []Row) string {
	cells, longest := r.Inputs, 0
	if level < inFull {
		cells, longest = telling(cells, func(other Row) []Cell { return other.Inputs }, table), longestValue
	}
	var parts []string
	for _, c := range cells {
		text := shown(c.Literal, longest)
		if len(r.Inputs) > 1 || c.Named || strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			text = c.Name + " " + text
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

func (r Row) outcome(table []Row) string {
	var parts []string
	for _, c := range telling(r.Results, func(other Row) []Cell { return other.Results }, table) {
		if text := shown(c.Literal, 0); utf8.RuneCountInString(text) <= longestValue && len(parts) < 2 {
			parts = append(parts, strings.TrimSpace(spaced(c.Name)+" "+text))
		}
	}
	if len(parts) == 0 && len(r.Results) > 0 {
		parts = []string{inShort(r.Results[0])}
	}
	return "gives " + cmp.Or(strings.Join(parts, " and "), "no error")
}

var composite = regexp.MustCompile(`^(\w*)[{(\[]`)

// inShort names a result that is too long to show, unless its start is text.
func inShort(result Cell) string {
	text := shown(result.Literal, longestValue)
	if match := composite.FindStringSubmatch(text); match != nil {
		return "the whole " + cmp.Or(match[1], spaced(result.Name), "result")
	}
	return strings.TrimSpace(spaced(result.Name) + " " + text)
}

var (
	// What makes a value says little that the rest does not, as in []byte("a") and datetime.date(2024, 1, 1).
	conversion = regexp.MustCompile(`^\[\]byte\((.*)\)$`)
	typeOrPath = regexp.MustCompile(`^&?(?:(?:\[\d*\]|map\[\w+\])[\w.*\[\]]+(\{)|[a-z]\w*\.(?:[a-z]\w*\.)*([A-Za-z]))`)
)

// shown cuts a literal to some characters, unless that is zero.
func shown(literal string, longest int) string {
	text := []rune(singleQuoted(typeOrPath.ReplaceAllString(conversion.ReplaceAllString(literal, "$1"), "$1$2")))
	if longest > 0 && len(text) > longest {
		start := string(text[:longest-3])
		return start + "..." + strings.Repeat("'", strings.Count(start, "'")%2)
	}
	return string(text)
}

var literalText = regexp.MustCompile("\"((?:\\\\.|[^\"\\\\])*)\"|`([^`]*)`")

// singleQuoted spares a name the escapes that double quotes would need in it.
func singleQuoted(source string) string { return literalText.ReplaceAllString(source, "'$1$2'") }

var (
	// A message often begins with its package or its function, and ends with the input.
	origin     = regexp.MustCompile(`^[\w.]+: `)
	quotedPart = regexp.MustCompile(`\s*("(?:\\.|[^"\\])*"|\B'[^']*'):?`)
	unreadable = regexp.MustCompile(`[^ -~]+`)
)

func reason(message string) string {
	text := quotedPart.ReplaceAllString(origin.ReplaceAllString(message, ""), "")
	text = strings.Trim(unreadable.ReplaceAllString(text, " "), " .:")
	if len(text) > longestReason {
		text = text[:max(strings.LastIndex(text[:longestReason], " "), longestReason/2)]
	}
	return cmp.Or(text, "an error")
}
