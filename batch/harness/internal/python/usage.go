package python

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

var topLevel = regexp.MustCompile(`(?m)^(\w+)(?:/|\.py,|\.[\w.-]+\.so,)`)

// provided returns the names under which an installed package is imported.
func (own *ownPackage) provided(name string) []string {
	records, _ := filepath.Glob(filepath.Join(own.environment, "*.dist-info", "RECORD")) // the pattern is valid
	var modules []string
	for _, record := range records {
		if distribution, _, _ := strings.Cut(filepath.Base(filepath.Dir(record)), "-"); adapter.Canonical(distribution) == name {
			listed, _ := os.ReadFile(record) // pip wrote it
			for _, match := range topLevel.FindAllStringSubmatch(string(listed), -1) {
				modules = append(modules, match[1])
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(modules))), func(module string) bool { return module == "__pycache__" })
}

func (own *ownPackage) addUsage(usage *adapter.Usage, name string) {
	if own.described == nil {
		return
	}
	for _, module := range own.provided(name) {
		if slices.Contains(own.described.Imports, module) {
			usage.Imported[module] = true
		}
		for _, site := range own.described.CallSites {
			if symbol, found := strings.CutPrefix(site.Symbol, module+"."); found {
				usage.CallSites[module] = append(usage.CallSites[module], runs.CallSite{Symbol: symbol, File: site.File, Line: site.Line})
			}
		}
	}
}
