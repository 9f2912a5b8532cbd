package advisory

import (
	"strings"

	"github.com/google/osv-scalibr/enricher/reachability/java"
	"github.com/google/osv-scalibr/purl"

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

// covered has the ecosystems for which OSV collects advisories, with the type by which scalibr knows each.
var covered = map[string]string{
	"Go": purl.TypeGolang, "PyPI": purl.TypePyPi, "npm": purl.TypeNPM, "Maven": purl.TypeMaven, "crates.io": purl.TypeCargo,
	"RubyGems": purl.TypeGem, "Packagist": purl.TypeComposer, "NuGet": purl.TypeNuget, "Pub": purl.TypePub, "Hex": purl.TypeHex,
	"SwiftURL": purl.TypeSwift, "Hackage": purl.TypeHaskell, "CRAN": purl.TypeCran, "Julia": purl.TypeJulia,
}

// Covers reports whether an ecosystem can be looked up. For any other the service answers "none", which means nothing.
func Covers(ecosystem string) bool { return covered[ecosystem] != "" }

// MavenCentral is the address of the repository that Maven uses unless its settings name another.
func MavenCentral() string { return java.MavenBaseURL }
