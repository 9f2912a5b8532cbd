package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// Judge drafts the VEX status that imports, direct uses and the call graph support. It never
// says fixed, which takes a proof, and says not affected only where the analysis was complete.
func Judge(advisory runs.Advisory, usage adapter.Usage) runs.Exposure {
	exposure := runs.Exposure{Advisory: advisory, Status: runs.VEXUnderInvestigation, CallSites: directUses(advisory, usage)}
	imported := len(advisory.Imports) == 0 && len(usage.Imported) > 0 ||
		slices.ContainsFunc(advisory.Imports, func(named runs.AdvisoryImport) bool { return usage.Imported[named.Path] })
	reach, traced := trace(advisory, usage), usage.Trace != nil
	var use string
	if len(exposure.CallSites) > 0 {
		site := exposure.CallSites[0]
		use = fmt.Sprintf("%s:%d uses %s, which the advisory names", site.File, site.Line, site.Symbol)
	}
	switch {
	case advisory.Malicious:
		exposure.Status, exposure.Basis = runs.VEXAffected, "The release itself is reported as malicious."
	case usage.Unread:
		exposure.Basis = "The version is in the dependency graph; whether the code uses it was not examined."
	case use != "" && (!traced || reach.Chain != nil && !reach.Guessed()):
		exposure.Status, exposure.Basis = runs.VEXAffected, use+"."
	case reach.Chain != nil:
		exposure.Status, exposure.Guessed, exposure.Basis = runs.VEXAffected, reach.Guessed(), sentences(use, describeChain(reach))
	case reach.Unanalysed != "":
		exposure.Unanalysed, exposure.Basis = true, sentences(use, "Whether the vulnerable code is called could not be analysed, because "+reach.Unanalysed)
	case imported && len(advisory.Imports) == 0:
		exposure.Basis = "Production code imports the package, and the advisory does not say which code is vulnerable."
	case reach.Doubt != "":
		exposure.Basis = sentences(use, "The call graph has no path to the vulnerable code, but "+reach.Doubt)
	case use != "":
		exposure.Basis = use + ", in code that no entry point calls."
	case imported && traced && usage.Complete:
		exposure.Status, exposure.Uncalled = runs.VEXNotAffected, true
		exposure.Basis = "The vulnerable package is in the build, and no call from an entry point leads to a named symbol. Calls by reflection within dependencies are not traced."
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

func directUses(advisory runs.Advisory, usage adapter.Usage) (sites []runs.CallSite) {
	for _, named := range advisory.Imports {
		for _, site := range usage.CallSites[named.Path] {
			// An advisory that names a package and no symbol is about all of it.
			if (len(named.Symbols) == 0 || slices.Contains(named.Symbols, site.Symbol)) && !slices.Contains(sites, site) {
				sites = append(sites, site)
			}
		}
	}
	return sites
}

func trace(advisory runs.Advisory, usage adapter.Usage) (reach adapter.Reach) {
	if usage.Trace == nil {
		return reach
	}
	if len(advisory.Imports) == 0 {
		return usage.Trace("", nil)
	}
	for _, named := range advisory.Imports {
		reach = reach.Or(usage.Trace(named.Path, named.Symbols))
	}
	return reach
}

func describeChain(reach adapter.Reach) string {
	text := "The call graph leads to code that the advisory names: " + reach.Chain[0].Function
	for i, call := range reach.Chain[1:] {
		if i > 0 {
			text += ", which"
		}
		text += map[bool]string{false: " calls ", true: " may call "}[call.Guessed] + call.Function
	}
	if reach.Guessed() {
		text += ". Each “may call” is a guess: the call goes through an interface or a function value, and may never have that target"
	}
	return text
}

func sentences(parts ...string) string {
	return strings.TrimSuffix(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ". "), ".") + "."
}
