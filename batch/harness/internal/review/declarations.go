package review

import (
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

var (
	// Some keywords, a name, and what opens its parameters or its body.
	declared = regexp.MustCompile(`^(?:\w+ +)+([\pL\pN_]+) *(?:[(\[{<:]|\s*$)`)
	// An annotation, or two words. Any other line at the margin, such as a label, belongs to what came before it.
	startsAnother = regexp.MustCompile(`^(@|\w+ +\S)`)
	// Strings and comments. Only the first two kinds span lines.
	quoted      = regexp.MustCompile("`[^`]*`" + `|"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?://|#).*`)
	commentLine = regexp.MustCompile(`(?m)^\s*(//|#).*$`)
	// What formatters add, remove and change.
	layout    = regexp.MustCompile(`\s+|,\s*([)\]}])`)
	separator = regexp.MustCompile(`.*(::|\.)`)
)

func nativeName(test string) string { return separator.ReplaceAllString(test, "") }

// logicalLines keeps a string that spans lines in the line that opens it.
func logicalLines(file string) (lines []string) {
	masked := quoted.ReplaceAllStringFunc(file, func(text string) string { return strings.Repeat(" ", len(text)) })
	for line := range strings.Lines(masked) {
		lines, file = append(lines, file[:len(line)]), file[len(line):]
	}
	return lines
}

// declarations returns a digest of each top-level declaration, by name. Names, comments and layout do not count.
// It goes by the margin, and knows no keyword, so it needs neither an adapter nor a toolchain.
func declarations(file string) map[string]string {
	digests := map[string]string{}
	var name string
	var text strings.Builder
	finish := func() {
		if name != "" {
			plain := strings.NewReplacer(name, "", "'", `"`).Replace(layout.ReplaceAllString(text.String(), "$1"))
			digests[name], name = runs.Digest([]byte(plain)), ""
		}
		text.Reset()
	}
	for _, line := range logicalLines(commentLine.ReplaceAllString(file, "")) {
		if startsAnother.MatchString(line) && (name != "" || !strings.HasPrefix(text.String(), "@")) {
			finish()
		}
		if match := declared.FindStringSubmatch(line); match != nil {
			name = match[1]
		}
		text.WriteString(line)
	}
	finish()
	return digests
}
