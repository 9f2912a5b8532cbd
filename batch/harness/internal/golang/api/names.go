package api

import (
	"regexp"
	"strings"
	"unicode"
)

// UpperFirst makes a name fit to follow another word.
func UpperFirst(name string) string {
	letters := []rune(name)
	if len(letters) > 0 {
		letters[0] = unicode.ToUpper(letters[0])
	}
	return string(letters)
}

// lowerFirst lowers a leading initialism whole, so that URLPath gives urlPath.
func lowerFirst(name string) string {
	letters := []rune(name)
	beginsWord := func(i int) bool { return i > 0 && i+1 < len(letters) && unicode.IsLower(letters[i+1]) }
	for i := 0; i < len(letters) && unicode.IsUpper(letters[i]) && !beginsWord(i); i++ {
		letters[i] = unicode.ToLower(letters[i])
	}
	return string(letters)
}

var words = regexp.MustCompile(`[A-Za-z][A-Za-z0-9]*`)

// identifier makes userAgent of User-Agent.
func identifier(text string) string {
	parts := words.FindAllString(text, -1)
	for i := range parts {
		parts[i] = UpperFirst(parts[i])
	}
	return lowerFirst(strings.Join(parts, ""))
}
