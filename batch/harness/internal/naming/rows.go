// Package naming says what a row of a test shows, in the same words for every language.
package naming

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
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
	// Also are the boundaries that it checks beside the one in When.
	Also []string
	// Refusal is what an expected error says, or else its name.
	Refusal string
	// Verb, if set, stands before the results in place of "gives", as "leaves" does. It stands alone if there are none.
	Verb string
}

// Each level of detail is for the rows whose names are alike at the one before.
const (
	briefly = iota
	withInputs
	withMoreInputs
	inFull
)

const (
	mostResults, mostInputs = 2, 3
	// A longer name has either its inputs or its condition.
	longestName = 90
)

// Names gives the rows of a table names that differ wherever their inputs do.
func Names(rows []Row) []string {
	var inputs, results [][]part
	for _, row := range rows {
		inputs, results = append(inputs, row.inputParts()), append(results, row.resultParts())
	}
	names := make([]string, len(rows))
	for level := briefly; level <= inFull; level++ {
		count := map[string]int{}
		for _, name := range names {
			count[name]++
		}
		for i, row := range rows {
			if level == briefly || count[names[i]] > 1 {
				names[i] = row.name(level, inputs, results, i)
			}
		}
	}
	return names
}

func (r Row) inputParts() (parts []part) {
	for _, c := range r.Inputs {
		name := c.Name
		if alone := len(r.Inputs) == 1 && !c.Named; alone && len(c.parts("")) == 1 && isShort(c.Literal) && !strings.EqualFold(c.Literal, "true") && !strings.EqualFold(c.Literal, "false") {
			name = ""
		}
		parts = append(parts, c.parts(name)...)
	}
	return parts
}

var emptyList = regexp.MustCompile(`^\[\]([\w.*]+\{\})?$`)

func (r Row) resultParts() (parts []part) {
	for _, c := range r.Results {
		parts = append(parts, c.parts(spaced(c.Name))...)
	}
	if len(r.Results) == 1 && emptyList.MatchString(r.Results[0].Literal) {
		parts[0].name, parts[0].text = "", "an empty list"
	}
	return parts
}

func (c Cell) parts(name string) []part {
	parts := partsOf(c.Name, name, c.Literal)
	for i := range parts {
		parts[i].zero = parts[i].zero || c.Zero
	}
	return parts
}

// name takes the parts of all rows, of which this one is at an index.
func (r Row) name(level int, inputs, results [][]part, at int) string {
	given := telling(inputs, at, mostInputs<<max(level-withInputs, 0))
	if r.Refusal != "" {
		return r.rejects(r.said(level, given))
	}
	got, when := telling(results, at, mostResults), r.condition()
	outcome := strings.TrimSpace(cmp.Or(r.Verb, "gives") + " " + joined(got, " and "))
	if outcome == "gives" {
		outcome = "gives no error"
	}
	if level > briefly {
		return clauses(outcome, r.said(level, given), when)
	}
	// An input goes unsaid if the condition speaks of it, or if a field of the result repeats it.
	given = slices.DeleteFunc(given, func(in part) bool {
		repeated := len(inputs[at]) > 1 && len(results[at]) > 1 && slices.ContainsFunc(got, func(out part) bool { return out.text == in.text })
		return speaksOf(when, in.input()) || repeated && !in.zero
	})
	name := clauses(outcome, joined(given, ", "), when)
	switch {
	case when == "" || len(name) <= longestName:
		return name
	case slices.ContainsFunc(r.Inputs, func(c Cell) bool { return speaksOf(when, c.Name) }):
		return clauses(outcome, "", when)
	}
	return clauses(outcome, joined(given, ", "), "")
}

func clauses(outcome, inputs, when string) string {
	parts := []string{outcome, sentence("for", inputs), sentence("when", when)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func (r Row) said(level int, given []part) string {
	if level < inFull {
		return joined(given, ", ")
	}
	var all []string
	for _, c := range r.Inputs {
		all = append(all, c.Name+" "+whole(c.Literal))
	}
	return strings.Join(all, ", ")
}

func (r Row) rejects(inputs string) string {
	reason := Reason(r.Refusal)
	for _, c := range r.Inputs {
		reason = strings.TrimSuffix(reason, ": "+strings.Trim(whole(c.Literal), "'"))
	}
	return "rejects " + cmp.Or(inputs, "the call") + ": " + reason
}

func joined(parts []part, separator string) string {
	var texts []string
	for _, p := range parts {
		texts = append(texts, p.String())
	}
	return strings.Join(texts, separator)
}

// telling returns a few parts of one row of a table, in their order: those that the fewest other rows have too.
// One that is zero or empty counts only if there are hardly any others, and an empty structure never does.
func telling(table [][]part, at, most int) []part {
	all := slices.DeleteFunc(slices.Clone(table[at]), func(p part) bool { return p.zero && len(table[at]) > 1 && strings.HasSuffix(p.text, "{}") })
	if len(all) <= 2 {
		return all
	}
	sharers := map[part]int{}
	for _, row := range table {
		for _, p := range row {
			sharers[p]++
		}
	}
	ranked := slices.DeleteFunc(slices.Clone(all), func(p part) bool { return p.zero })
	if len(ranked) == 0 {
		ranked, most = slices.Clone(all), 1
	}
	slices.SortStableFunc(ranked, func(a, b part) int { return sharers[a] - sharers[b] })
	var chosen []part
	for _, p := range ranked {
		everywhere := len(table) > 1 && sharers[p] >= len(table) && len(chosen) > 0 && sharers[chosen[0]] < sharers[p]
		if len(chosen) < most && !everywhere && !slices.ContainsFunc(chosen, func(c part) bool { return c.name == p.name && c.counts == p.counts }) {
			chosen = append(chosen, p)
		}
	}
	slices.SortFunc(chosen, func(a, b part) int { return slices.Index(all, a) - slices.Index(all, b) })
	return chosen
}
