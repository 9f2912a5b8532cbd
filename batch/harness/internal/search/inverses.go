package search

import (
	"regexp"
	"strings"
)

var verbs = [][2]string{
	{"Encode", "Decode"}, {"Marshal", "Unmarshal"}, {"Format", "Parse"}, {"Escape", "Unescape"},
	{"Quote", "Unquote"}, {"Compress", "Decompress"},
	{"Pack", "Unpack"}, {"Serialize", "Deserialize"}, {"Dump", "Load"}, {"To", "From"},
}

var conversion = regexp.MustCompile(`^(.+)To([A-Z].*)$`)

// Inverses returns the names that a function which undoes this one would have. All are in CamelCase.
func Inverses(name string) []string {
	names := []string{"Parse" + name}
	for _, pair := range verbs {
		if strings.Contains(name, pair[0]) {
			names = append(names, strings.Replace(name, pair[0], pair[1], 1))
		}
	}
	if match := conversion.FindStringSubmatch(name); match != nil {
		names = append(names, match[2]+"To"+match[1])
	}
	return names
}
