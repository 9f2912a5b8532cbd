package stryker

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/fleetproof/fleetproof/runs"
)

// A location ends before its End.
type location struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

// A position counts from 1. Its column is in UTF-16 units, as a browser counts.
type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// locate narrows the whole lines of a record to the words that the edit changes.
func locate(m runs.Mutant, lines []string) (_ location, replacement string, err error) {
	first := min(max(m.Line-1, 0), len(lines))
	text := strings.Join(lines[first:min(first+strings.Count(m.Before, "\n")+1, len(lines))], "")
	at := strings.Index(text, m.Before)
	if at < 0 || m.Line < 1 || text == "" {
		return location{}, "", fmt.Errorf("line %d of %s is not as the run recorded it", m.Line, m.File)
	}
	head, tail := sharedEnds(m.Before, m.After)
	where := location{positionAfter(text[:at+head], m.Line), positionAfter(text[:at+len(m.Before)-tail], m.Line)}
	return where, m.After[head : len(m.After)-tail], nil
}

// sharedEnds returns how many bytes two texts share at each end, cut at white space. It leaves something of before.
func sharedEnds(before, after string) (head, tail int) {
	const space = " \t\r\n"
	shorter := min(len(before), len(after))
	for head < shorter && before[head] == after[head] {
		head++
	}
	head = strings.LastIndexAny(before[:head], space) + 1
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !strings.ContainsRune(space, rune(before[len(before)-tail])) {
		tail--
	}
	if head+tail == len(before) {
		return 0, 0
	}
	return head, tail
}

func positionAfter(text string, firstLine int) position {
	last := text[strings.LastIndex(text, "\n")+1:]
	return position{firstLine + strings.Count(text, "\n"), len(utf16.Encode([]rune(last))) + 1}
}
