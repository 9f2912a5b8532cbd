package pipeline

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
)

var (
	comment   = regexp.MustCompile(`(?m)^\s*#.*$`)
	intoShell = regexp.MustCompile(`\b(curl|wget)\b[^|;&\n]*\|\s*(sudo\s+(-\S+\s+)*)?(\w+=\S*\s+)*(\S*/)?((ba|z|da)?sh\b|python3?\s*(-\s|-$|$))|` +
		`\b(ba|z)?sh\s+(-\w+\s+)*["']?(<|\$)\(\s*(curl|wget)\b`)
)

func (r *reader) pipedDownloads(file string, root *yaml.Node) {
	for key, script := range scalars(root) {
		if key != "name" && key != "description" && slices.ContainsFunc(strings.Split(withoutComments(script.Value), "\n"), intoShell.MatchString) {
			r.note(runs.PipelinePiped, place(file, script), "It runs a download without checking it.", "Save the file, compare its SHA-256 with one in the repository, and then run it.")
		}
	}
}

// withoutComments also joins a command that is continued on the next line.
func withoutComments(script string) string {
	return comment.ReplaceAllString(strings.ReplaceAll(script, "\\\n", " "), "")
}
