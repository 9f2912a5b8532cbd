package printer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
)

var (
	plainText = regexp.MustCompile(`^[\w .,:=@%#+-]{1,24}$`)
	// What a value is made by says little that its column's name does not.
	wrapping = regexp.MustCompile(`^[a-z]+(\.\w+)?\((.*)\)$`)
)

// caseName says what is particular about a row's inputs.
func caseName(names []string, columns []plan.Column, row []expression) string {
	const mostParts = 3
	var described []string
	for i, name := range names {
		switch {
		case name == "" || isEmpty(columns[i], row[i]):
		case columns[i].Kind == "arguments":
			for _, entry := range row[i].items {
				key, rest, _ := strings.Cut(entry.text[1:], `": `)
				described = append(described, describe(key, expression{rest, entry.items, entry.closing}))
			}
		default:
			described = append(described, describe(name, row[i]))
		}
	}
	return cmp.Or(strings.Join(described[:min(len(described), mostParts)], ", "), "result")
}

func describe(name string, cell expression) string {
	switch text := strings.Trim(wrapping.ReplaceAllString(cell.String(), "$2"), `"'`); {
	case text == "" || cell.closing != "" && len(cell.items) == 0:
		return "empty " + name
	case strings.TrimSpace(text) == "":
		return "blank " + name
	case plainText.MatchString(text):
		return name + " " + text
	case len(cell.items) > 0:
		return fmt.Sprintf("%s of %d", name, len(cell.items))
	case len(text) > 24:
		return "long " + name
	}
	return "unusual " + name
}
