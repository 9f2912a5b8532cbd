package harness

import (
	"os"
	"path/filepath"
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
	var pairs []string
	for _, place := range absolute {
		pairs = append(pairs, place[:]...)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return replacer.Replace(checkout.WithoutCredentials(text)) }
}
