package likely

import (
	"regexp"

	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

// A meaning is a kind of name, and the texts and numbers that people write under it.
type meaning struct {
	name    *regexp.Regexp // it matches a name's words, in lower case with spaces between them
	texts   []string
	numbers []float64
}

// ending matches the names whose last words are one of some, in the singular or the plural.
func ending(words string) *regexp.Regexp { return regexp.MustCompile(`\b(` + words + `)s?$`) }

func holding(words string) *regexp.Regexp { return regexp.MustCompile(`\b(` + words + `)s?\b`) }

// The first that matches counts.
var meanings = []meaning{
	{name: ending(`e?mail|email address`), texts: []string{"alice@example.com", "bob@example.com"}},
	{name: ending(`url|uri|link|website|endpoint`), texts: []string{"https://example.com/docs", "https://example.org"}},
	{name: ending(`host|hostname|host name|domain`), texts: []string{"example.com", "example.org"}},
	{name: ending(`filename|file name|file path`), texts: []string{"report.txt", "notes.md"}},
	{name: ending(`city|town|location|venue`), texts: []string{"Toronto", "Lisbon"}},
	{name: ending(`stateprov|prov|province|region`), texts: []string{"Ontario", "Quebec"}},
	{name: ending(`country`), texts: []string{"Canada", "Portugal"}},
	{name: ending(`currency`), texts: []string{"EUR", "USD"}},
	{name: ending(`lang|language|locale`), texts: []string{"en", "de"}},
	{name: ending(`password|secret`), texts: []string{"correct-horse", "battery-staple"}},
	{name: ending(`user|username|user name|login|author|owner|first name`), texts: []string{"alice", "bob"}},
	{name: ending(`separator|sep|delimiter`), texts: []string{"-", "_", ",", ".", "+"}},
	{name: ending(`year`), numbers: []float64{2024, 1999}},
	{name: ending(`port`), numbers: []float64{8080, 443}},
	{name: ending(`price|amount|cost|balance`), numbers: []float64{100, 250}},
	{name: ending(`id`), texts: []string{"id-7", "id-42"}, numbers: []float64{7, 42}},
	{name: regexp.MustCompile(`^(num|number of) |\b(num|number|count|quantity|rank|score|point)s?$`), numbers: smallNumbers},
	{name: holding(`date`), texts: []string{"2024-03-15", "2024-03-17", "2024-03-15T09:30:00"}},
	{name: ending(`start|start time|time`), texts: []string{"09:00", "12:00"}, numbers: smallNumbers},
	{name: ending(`end|end time`), texts: []string{"17:30", "13:00"}, numbers: smallNumbers},
	{name: holding(`name|nickname`), texts: []string{"Apollo", "Gemini"}},
	{name: ending(`title|subject|label`), texts: []string{"Spring sale", "Weekly report"}},
	{name: ending(`description|message|msg|text|comment|note|content|summary`), texts: []string{"hello world", "see you soon"}},
}

// keys are for a map whose keys could be anything.
var keys = []value.Value{value.Of("alpha"), value.Of("beta")}

var smallNumbers = []float64{3, 5, 2, 4, 6, 1}

// meaningOf has nothing for a parameter whose name says nothing. Any field of a structure at least takes its own name.
func meaningOf(name string, isField bool) meaning {
	words := naming.Words(name)
	for _, m := range meanings {
		if m.name.MatchString(words) {
			return m
		}
	}
	if !isField || len(words) < len("tag") {
		return meaning{}
	}
	return meaning{texts: []string{"some " + words, "other " + words}, numbers: smallNumbers}
}
