package naming

import (
	"regexp"
	"slices"
	"strings"
)

const longestCondition = 60

var (
	wordsOfCondition = regexp.MustCompile(`'[^']*'|[\w.]+`)
	// Programs give these names to values that mean nothing to a reader of the test.
	localName  = regexp.MustCompile(`^([a-z][a-z\d]?|err|idx|tmp|val|res)$`)
	shortWords = strings.Fields("at id in is it no of or")
)

func speaksOf(condition, input string) bool {
	return strings.Contains(" "+condition+" ", " "+spaced(input)+" ")
}

// condition is the row's When, with each further boundary that still reads well.
func (r Row) condition() string {
	when := r.When
	for _, boundary := range r.Also {
		if longer := when + " and " + boundary; r.readsWell(longer) {
			when = longer
		}
	}
	if !r.readsWell(when) {
		return ""
	}
	return r.withValues(when)
}

func (r Row) readsWell(when string) bool {
	for _, word := range wordsOfCondition.FindAllString(when, -1) {
		if localName.MatchString(word) && !slices.Contains(shortWords, word) && !slices.ContainsFunc(r.Inputs, func(c Cell) bool { return strings.EqualFold(c.Name, word) }) {
			return false
		}
	}
	// Several clauses about the code's own variables say less than the row's inputs do.
	compound := strings.Contains(when, " and ") || strings.Contains(when, " or ")
	return len(when) <= longestCondition && (!compound || slices.ContainsFunc(r.Inputs, func(c Cell) bool { return speaksOf(when, c.Name) }))
}

// withValues gives an input's value where the source only asks whether it is set.
func (r Row) withValues(when string) string {
	when = " " + when
	for _, c := range r.Inputs {
		subject := " " + spaced(c.Name) + " is "
		switch literal := strings.ToLower(c.Literal); {
		case literal == "true":
			when = strings.ReplaceAll(when, subject+"set", subject+c.Literal)
		case slices.Contains([]string{"false", "0", "none"}, literal):
			when = strings.ReplaceAll(when, subject+"not set", subject+c.Literal)
		case c.Zero:
			when = strings.ReplaceAll(when, subject+"not set", subject+"empty")
		}
	}
	return when[1:]
}
