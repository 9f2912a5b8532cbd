package advisory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/osv-scanner/v2/pkg/models"
	"github.com/ossf/osv-schema/bindings/go/osvschema"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// advisoriesOf turns osv-scanner's answer into one advisory for each issue of each item.
func advisoriesOf(results models.VulnerabilityResults, items []runs.Item) ([]runs.Advisory, error) {
	var answered []models.PackageVulns
	for _, source := range results.Results {
		answered = append(answered, source.Packages...)
	}
	advisories := []runs.Advisory{}
	for _, item := range items {
		i := slices.IndexFunc(answered, func(p models.PackageVulns) bool {
			return p.Package.Name == item.Package && strings.TrimPrefix(p.Package.Version, "v") == strings.TrimPrefix(item.Version, "v")
		})
		if i < 0 {
			return nil, fmt.Errorf("osv-scanner gave no answer for %s %s", item.Package, item.Version)
		}
		for _, group := range answered[i].Groups {
			records := slices.DeleteFunc(slices.Clone(answered[i].Vulnerabilities), func(v *osvschema.Vulnerability) bool {
				return !slices.Contains(group.IDs, v.GetId())
			})
			advisories = append(advisories, mergeAliases(item, records))
		}
	}
	slices.SortFunc(advisories, func(a, b runs.Advisory) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Version, b.Version), strings.Compare(a.ID, b.ID))
	})
	return advisories, nil
}

// mergeAliases makes one advisory of the records for one issue, under the id of the one that names the most code.
func mergeAliases(item runs.Item, records []*osvschema.Vulnerability) runs.Advisory {
	slices.SortFunc(records, func(a, b *osvschema.Vulnerability) int {
		return cmp.Or(len(importsOf(b, item))-len(importsOf(a, item)), strings.Compare(a.GetId(), b.GetId()))
	})
	lead := records[0]
	advisory := runs.Advisory{ID: lead.GetId(), Summary: lead.GetSummary(), Package: item.Package, Version: item.Version}
	for _, affected := range affecting(lead, item) {
		for _, versions := range affected.GetRanges() {
			for _, event := range versions.GetEvents() {
				if event.GetFixed() != "" && versions.GetType() != osvschema.Range_GIT {
					advisory.Fixed = append(advisory.Fixed, like(item.Version, event.GetFixed()))
				}
				if event.GetLastAffected() != "" && versions.GetType() != osvschema.Range_GIT {
					advisory.LastAffected = append(advisory.LastAffected, like(item.Version, event.GetLastAffected()))
				}
			}
		}
	}
	for _, record := range records {
		advisory.Aliases = append(append(advisory.Aliases, record.GetId()), record.GetAliases()...)
		advisory.Imports = append(advisory.Imports, importsOf(record, item)...)
		advisory.Malicious = advisory.Malicious || isMalicious(record)
		for _, reference := range record.GetReferences() {
			list := map[osvschema.Reference_Type]*[]string{osvschema.Reference_REPORT: &advisory.References, osvschema.Reference_FIX: &advisory.FixReferences}[reference.GetType()]
			if list != nil && !slices.Contains(*list, reference.GetUrl()) {
				*list = append(*list, reference.GetUrl())
			}
		}
	}
	slices.Sort(advisory.Aliases)
	advisory.Aliases = slices.DeleteFunc(slices.Compact(advisory.Aliases), func(id string) bool { return id == advisory.ID })
	return advisory
}

// like spells a version as the package's own are. OSV leaves out the v of Go's.
func like(own, version string) string {
	if strings.HasPrefix(own, "v") {
		return "v" + strings.TrimPrefix(version, "v")
	}
	return version
}

// Older reports have no mark but their words.
var maliceWords = regexp.MustCompile(`(?i)\b(contain(s|ed)|include[sd])\b[^.]{0,40}\b(malicious code|malware|backdoor)|^malicious (code in|package)|\b(is|was) a malicious (package|version|release)`)

func isMalicious(record *osvschema.Vulnerability) bool {
	const embeddedMaliciousCode = "CWE-506"
	weaknesses := record.GetDatabaseSpecific().GetFields()["cwe_ids"].GetListValue().AsSlice()
	return strings.HasPrefix(record.GetId(), "MAL-") || slices.Contains(weaknesses, any(embeddedMaliciousCode)) ||
		maliceWords.MatchString(record.GetSummary()) || maliceWords.MatchString(record.GetDetails())
}

func affecting(record *osvschema.Vulnerability, item runs.Item) []*osvschema.Affected {
	return slices.DeleteFunc(slices.Clone(record.GetAffected()), func(a *osvschema.Affected) bool {
		return adapter.Canonical(a.GetPackage().GetName()) != adapter.Canonical(item.Package)
	})
}

func importsOf(record *osvschema.Vulnerability, item runs.Item) []runs.AdvisoryImport {
	var imports []runs.AdvisoryImport
	for _, affected := range affecting(record, item) {
		// The field is free-form. In any other shape it names no code, which drafts no claim.
		var specific struct{ Imports []runs.AdvisoryImport }
		if encoded, err := affected.GetEcosystemSpecific().MarshalJSON(); err == nil && json.Unmarshal(encoded, &specific) == nil {
			imports = append(imports, specific.Imports...)
		}
	}
	return imports
}
