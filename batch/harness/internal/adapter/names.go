package adapter

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/report"
)

// Canonical is the same for all spellings that any ecosystem takes for one package's name.
func Canonical(name string) string { return report.PackageKey(name) }

var modelFile = regexp.MustCompile(`_model(\d{1,6})_fleetproof`)

// LastModelNumber is the highest number among the files that came from a model's earlier drafts.
func LastModelNumber(files []string) (last int) {
	for _, match := range modelFile.FindAllStringSubmatch(strings.Join(files, "/"), -1) {
		n, _ := strconv.Atoi(match[1]) // the pattern allows nothing else
		last = max(last, n)
	}
	return last
}
