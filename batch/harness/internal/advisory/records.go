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
	key := func(ecosystem, name, version string) string {
		return normalName(ecosystem, name) + " " + strings.TrimPrefix(version, "v")
	}
	answers := map[string]models.PackageVulns{}
	for _, source := range results.Results {
		for _, p := range source.Packages {
			answers[key(items[0].Ecosystem, p.Package.Name, p.Package.Version)] = p
		}
	}
	advisories := []runs.Advisory{}
	for _, item := range items {
		answer, has := answers[key(item.Ecosystem, item.Package, item.Version)]
		if !has {
			return nil, fmt.Errorf("osv-scanner gave no answer for %s %s", item.Package, item.Version)
		}
		for _, group := range answer.Groups {
			records := slices.DeleteFunc(slices.Clone(answer.Vulnerabilities), func(v *osvschema.Vulnerability) bool {
				return !slices.Contains(group.IDs, v.GetId())
			})
			// Malware in the registry says nothing about a copy from elsewhere that has the same name.
			if advisory := mergeAliases(item, records); !advisory.Malicious || !item.Unreleased {
				advisories = append(advisories, advisory)
			}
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
	advisory := runs.Advisory{ID: lead.GetId(), Summary: lead.GetSummary(), Package: item.Package, Version: item.Version, Ecosystem: item.Ecosystem}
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
		advisory.Malicious = advisory.Malicious || isMalicious(record, item)
		for _, reference := range record.GetReferences() {
			list := map[osvschema.Reference_Type]*[]string{osvschema.Reference_REPORT: &advisory.References, osvschema.Reference_FIX: &advisory.FixReferences}[reference.GetType()]
			if reference.GetType() == osvschema.Reference_WEB && commitLink.MatchString(reference.GetUrl()) {
				list = &advisory.FixReferences
			}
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

// GitHub's advisories give every link the type WEB, that to the fix too.
var commitLink = regexp.MustCompile(`/(commits?|\+)/[0-9a-f]{7,40}/?([#?].*)?$`)

// The titles that the databases give a report of malware, before the package's name.
var malwareTitle = regexp.MustCompile(`(?i)^(?:embedded )?(?:malicious code|malicious package|malware) in (\S+)(?: \(\w+\))?$`)

// isMalicious goes by a record's marks and never by its prose, which may speak of the malicious input that a flaw lets in.
func isMalicious(record *osvschema.Vulnerability, item runs.Item) bool {
	const embeddedMaliciousCode = "CWE-506"
	weaknesses := record.GetDatabaseSpecific().GetFields()["cwe_ids"].GetListValue().AsSlice()
	title := malwareTitle.FindStringSubmatch(record.GetSummary())
	return slices.ContainsFunc(append([]string{record.GetId()}, record.GetAliases()...), func(id string) bool { return strings.HasPrefix(id, "MAL-") }) ||
		slices.Contains(weaknesses, any(embeddedMaliciousCode)) || title != nil && adapter.Canonical(title[1]) == adapter.Canonical(item.Package)
}

func affecting(record *osvschema.Vulnerability, item runs.Item) []*osvschema.Affected {
	return slices.DeleteFunc(slices.Clone(record.GetAffected()), func(a *osvschema.Affected) bool {
		return a.GetPackage().GetEcosystem() != item.Ecosystem || normalName(item.Ecosystem, a.GetPackage().GetName()) != normalName(item.Ecosystem, item.Package)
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
