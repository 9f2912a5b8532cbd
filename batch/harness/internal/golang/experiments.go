package golang

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
)

// Some releases have these standard packages only under a GOEXPERIMENT.
var experiments = map[string]string{
	"encoding/json/v2": "jsonv2", "encoding/json/jsontext": "jsonv2", "testing/synctest": "synctest", "arena": "arenas",
}

// experimentFor names those without which some imports do not build.
func experimentFor(listed []gotool.ListedPackage) string {
	var needed []string
	for _, p := range listed {
		if p.Standard && p.Error != nil && len(p.IgnoredGoFiles) > 0 && experiments[p.ImportPath] != "" {
			needed = append(needed, experiments[p.ImportPath])
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(needed))), ",")
}
