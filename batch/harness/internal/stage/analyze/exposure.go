package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Judge drafts the VEX status that imports, direct uses and the call graph support. It never
// says fixed, which takes a proof, and says not affected only with evidence.
func Judge(advisory runs.Advisory, usage adapter.Usage) runs.Exposure {
	exposure := runs.Exposure{Advisory: advisory, Status: runs.VEXUnderInvestigation}
	imported := len(advisory.Imports) == 0 && len(usage.Imported) > 0
	var chain []string
	traced := usage.Trace != nil && usage.Complete && len(advisory.Imports) > 0
	for _, named := range advisory.Imports {
		imported = imported || usage.Imported[named.Path]
		if usage.Trace != nil && chain == nil {
			var certain bool
			chain, certain = usage.Trace(named.Path, named.Symbols)
			traced = traced && certain
		}
		for _, site := range usage.CallSites[named.Path] {
			// An advisory that names a package and no symbol is about all of it.
			if (len(named.Symbols) == 0 || slices.Contains(named.Symbols, site.Symbol)) && !slices.Contains(exposure.CallSites, site) {
				exposure.CallSites = append(exposure.CallSites, site)
			}
		}
	}
	switch {
	case advisory.Malicious:
		exposure.Status, exposure.Basis = runs.VEXAffected, "The release itself is reported as malicious."
	case usage.Unread:
		exposure.Basis = "The version is in the dependency graph; whether the code uses it was not examined."
	case len(exposure.CallSites) > 0 && chain == nil && traced:
		site := exposure.CallSites[0]
		exposure.Basis = fmt.Sprintf("%s:%d uses %s, which the advisory names, in code that no entry point calls.", site.File, site.Line, site.Symbol)
	case len(exposure.CallSites) > 0:
		site := exposure.CallSites[0]
		exposure.Status = runs.VEXAffected
		exposure.Basis = fmt.Sprintf("%s:%d uses %s, which the advisory names.", site.File, site.Line, site.Symbol)
	case chain != nil:
		exposure.Status, exposure.Basis = runs.VEXAffected, "The call graph leads to code that the advisory names: "+strings.Join(chain, " calls ")+"."
	case imported && traced:
		exposure.Status, exposure.Uncalled = runs.VEXNotAffected, true
		exposure.Basis = "The vulnerable package is in the build, and no call from an entry point leads to a named symbol. Calls by reflection are not traced."
	case imported && len(advisory.Imports) == 0:
		exposure.Basis = "Production code imports the package, and the advisory does not say which code is vulnerable."
	case imported:
		exposure.Basis = "Production code imports the vulnerable package and uses no named symbol directly; indirect calls could not be traced."
	case !usage.Complete:
		exposure.Basis = "Not every import could be resolved, so the vulnerable code may be in the build."
	default:
		exposure.Status = runs.VEXNotAffected
		exposure.Basis = fmt.Sprintf("Production code does not import the vulnerable code, directly or indirectly, on %s.", usage.Scope)
	}
	return exposure
}
