package adapter

import (
	"regexp"
	"strings"
)

var separators = regexp.MustCompile(`[-_.]+`)

// Canonical is the same for all spellings that any ecosystem takes for one package's name.
func Canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }
