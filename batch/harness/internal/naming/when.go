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

// condition is as much of the row's When as reads well. Each boundary holds by itself, so the last ones may go.
func (r Row) condition() string {
	when := r.wholeCondition()
	if last := strings.LastIndex(r.When, " and "); when == "" && last >= 0 && strings.Contains(r.When[:last], exactly) {
		r.When = r.When[:last]
		return r.condition()
	}
	return when
}

// wholeCondition is the row's When, if that reads well beside its inputs.
func (r Row) wholeCondition() string {
	for _, word := range wordsOfCondition.FindAllString(r.When, -1) {
		if localName.MatchString(word) && !slices.Contains(shortWords, word) && !slices.ContainsFunc(r.Inputs, func(c Cell) bool { return strings.EqualFold(c.Name, word) }) {
			return ""
		}
	}
	// Several clauses about the code's own variables say less than the row's inputs do.
	compound := strings.Contains(r.When, " and ") || strings.Contains(r.When, " or ")
	if len(r.When) > longestCondition || compound && !slices.ContainsFunc(r.Inputs, func(c Cell) bool { return speaksOf(r.When, c.Name) }) {
		return ""
	}
	// The source only asks whether an input is set. Its value says what that means.
	when := " " + r.When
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
