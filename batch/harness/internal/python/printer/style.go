package printer

import (
	"regexp"
	"strings"
)

// The width that Python's usual formatters keep to.
const usualWidth = 88

// A Style is what a project has told its formatter.
type Style struct {
	Width        int // zero for the usual one
	SingleQuotes bool
}

var quotedText = regexp.MustCompile(`"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*`)

// quoted changes the quotes of each string that then needs no more escapes.
func (s Style) quoted(file string) []byte {
	return []byte(quotedText.ReplaceAllStringFunc(file, func(text string) string {
		if !s.SingleQuotes || text[0] != '"' || strings.ContainsAny(text[1:len(text)-1], `'"`) {
			return text
		}
		return "'" + text[1:len(text)-1] + "'"
	}))
}
