package analyze

import (
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Judge drafts the VEX status that imports and direct uses support. It never
// says fixed, which takes a proof, and says not affected only with evidence.
func Judge(advisory runs.Advisory, usage adapter.Usage) runs.Exposure {
	exposure := runs.Exposure{Advisory: advisory, Status: runs.VEXUnderInvestigation}
	imported := len(advisory.Imports) == 0 && len(usage.Imported) > 0
	for _, named := range advisory.Imports {
		imported = imported || usage.Imported[named.Path]
		for _, site := range usage.CallSites[named.Path] {
			// An advisory that names a package and no symbol is about all of it.
			if (len(named.Symbols) == 0 || slices.Contains(named.Symbols, site.Symbol)) && !slices.Contains(exposure.CallSites, site) {
				exposure.CallSites = append(exposure.CallSites, site)
			}
		}
	}
	switch {
	case usage.Unread:
		exposure.Basis = "The version is in a lock file; whether the code uses it was not examined."
	case len(exposure.CallSites) > 0:
		site := exposure.CallSites[0]
		exposure.Status = runs.VEXAffected
		exposure.Basis = fmt.Sprintf("%s:%d uses %s, which the advisory names.", site.File, site.Line, site.Symbol)
	case imported && len(advisory.Imports) == 0:
		exposure.Basis = "Production code imports the package, and the advisory does not say which code is vulnerable."
	case imported:
		exposure.Basis = "Production code imports the vulnerable package and uses no named symbol directly; indirect calls were not traced."
	case !usage.Complete:
		exposure.Basis = "Not every import could be resolved, so the vulnerable code may be in the build."
	default:
		exposure.Status = runs.VEXNotAffected
		exposure.Basis = fmt.Sprintf("Production code does not import the vulnerable code, directly or indirectly, on %s.", usage.Scope)
	}
	return exposure
}
