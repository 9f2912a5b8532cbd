package naming

import (
	"cmp"
	"regexp"
	"strings"
)

const longestReason = 56

var (
	// A message often begins with its package or its function, and ends with the input.
	origin     = regexp.MustCompile(`^(rpc error: code = \w+ desc = )?([\w.]+: )?`)
	quotedPart = regexp.MustCompile(`\s*("(?:\\.|[^"\\])*"|\B'[^']*'):?`)
	unreadable = regexp.MustCompile(`[^ -~]+`)
	// The rest of a long one is further sentences or details, or words that lead to them.
	laterClauses = regexp.MustCompile(`^(.{12,}?)(\. |; |: |, | \().*`)
	leadingWords = regexp.MustCompile(`( (a|an|and|the|to|of|or|in|is|for|with|no))+$`)
)

// Reason gives what an error says, short enough for a name.
func Reason(message string) string {
	text := quotedPart.ReplaceAllString(origin.ReplaceAllString(message, ""), "")
	text = strings.Trim(unreadable.ReplaceAllString(text, " "), " .:")
	if len(text) > longestReason {
		text = laterClauses.ReplaceAllString(text, "$1")
	}
	if len(text) > longestReason {
		text = leadingWords.ReplaceAllString(text[:max(strings.LastIndex(text[:longestReason], " "), longestReason/2)], "")
	}
	return cmp.Or(text, "an error")
}
