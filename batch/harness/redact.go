package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
)

// redactor returns a function that takes this machine's paths, and credentials, out of what host tools said.
func (h *Harness) redactor(request Request, work string) func(string) string {
	home, _ := os.UserHomeDir() // without one there is nothing to hide
	places := [][2]string{
		{work, "<work>"}, {h.config.Cache, "<cache>"}, {h.config.SigningKey, "<signing key>"},
		{request.Runs, "<runs>"}, {h.config.OSVDatabase, "<advisory database>"}, {home, "~"}, {os.TempDir(), "<temp>"},
	}
	if work != "" {
		places = append(places, [2]string{filepath.Join(work, "source"), "."})
	}
	if path, isFile := strings.CutPrefix(request.Location, "file://"); isFile || !IsURL(request.Location) {
		places = append(places, [2]string{path, filepath.Base(path)})
	}
	var absolute [][2]string
	for _, place := range places {
		if path, err := filepath.Abs(place[0]); place[0] != "" && err == nil && path != "/" {
			absolute = append(absolute, [2]string{path, place[1]})
		}
	}
	// The longest first, since one place can lie within another.
	slices.SortStableFunc(absolute, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	return func(text string) string {
		text = checkout.WithoutCredentials(text)
		for _, place := range absolute {
			text = replaceWhole(text, place[0], place[1])
		}
		return text
	}
}

var (
	// A path can follow a compiler's flag, as in -I/usr, and otherwise no part of a name.
	endsInName   = regexp.MustCompile(`(^|[^\w-])(\w|\w[\w-]*\w|-[\w-]+\w)$`)
	startsInName = regexp.MustCompile(`^[.-]?\w`)
)

// replaceWhole leaves a path alone where it is a part of another, as /tmp is of internal/tmpl.
func replaceWhole(text, path, with string) string {
	parts := strings.Split(text, path)
	var replaced strings.Builder
	for i, part := range parts {
		if replaced.WriteString(part); i == len(parts)-1 {
			break
		}
		if endsInName.MatchString(part) || startsInName.MatchString(parts[i+1]) {
			replaced.WriteString(path)
		} else {
			replaced.WriteString(with)
		}
	}
	return replaced.String()
}
