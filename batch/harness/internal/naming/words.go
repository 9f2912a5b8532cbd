package naming

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var camelHump = regexp.MustCompile(`([a-z\d])([A-Z])`)

// Words gives "start date" for startDate and for start_date.
func Words(name string) string {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(camelHump.ReplaceAllString(name, "$1 $2"), isGap), " "))
}

// InComment keeps a repository's text on one line.
func InComment(text string) string {
	return strings.Trim(strconv.QuoteToGraphic(strings.ReplaceAll(text, `"`, "'")), `"`)
}
