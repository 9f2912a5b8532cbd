package review

import (
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

var (
	declared = regexp.MustCompile(`^(?:func|class|def) ([\pL\pN_]+)`)
	// A line at the margin that is none of these belongs to what came before it.
	startsAnother = regexp.MustCompile(`^(@|(func|class|def|type|var|const|import|from)\b|\w+ = )`)
	commentLine   = regexp.MustCompile(`(?m)^\s*(//|#).*$`)
	// What formatters add, remove and change.
	layout    = regexp.MustCompile(`\s+|,\s*([)\]}])`)
	separator = regexp.MustCompile(`.*(::|\.)`)
)

func nativeName(test string) string { return separator.ReplaceAllString(test, "") }

// declarations returns a digest of each top-level function or class, by name. Names, comments and layout do not count.
// It goes by the margin, which serves every language that has tests, and needs no toolchain.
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
	for line := range strings.Lines(commentLine.ReplaceAllString(file, "")) {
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
