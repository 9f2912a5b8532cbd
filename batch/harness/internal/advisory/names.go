package advisory

import (
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// normalName is the same for all spellings that an ecosystem takes for one package, and for no others.
func normalName(ecosystem, name string) string {
	switch ecosystem {
	case "PyPI":
		return adapter.Canonical(name) // PEP 503
	case "NuGet", "Packagist", "SwiftURL":
		return strings.ToLower(name)
	}
	return name
}

// Covers reports whether OSV collects advisories for an ecosystem. For any other it answers "none", which means nothing.
func Covers(ecosystem string) bool {
	return ecosystem != "" && ecosystem != "CocoaPods" && ecosystem != "ConanCenter"
}
