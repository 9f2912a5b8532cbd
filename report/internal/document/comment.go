package document

import (
	"regexp"
	"slices"
	"strings"
)

// A forge makes a link of a mention, a reference to an issue and an address, even when Markdown escapes them.
var forgeSyntax = regexp.MustCompile(`(?i)[@#!%~&$][\w"]|:/|www|GH-`)

// Comment is the line as Markdown for a forge, where its text can ping nobody and link to nothing.
func (l Line) Comment() string {
	const wordJoiner = "\u2060"
	l = slices.Clone(l)
	for i, span := range l {
		if !span.Code {
			l[i].Text = forgeSyntax.ReplaceAllStringFunc(span.Text, func(found string) string { return found[:1] + wordJoiner + found[1:] })
		}
	}
	return new(markdownWriter).line(l, false)
}

// Fenced is a block of code with exactly these lines.
func Fenced(language string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(lineBreaks.ReplaceAllString(line, " ") + "\n")
	}
	fence := fenceFor(text.String(), 3)
	return fence + language + "\n" + text.String() + fence
}
