package advisory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ossf/osv-schema/bindings/go/osvschema"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

// advisoriesOf gives one advisory for each issue of each item.
func advisoriesOf(found matches, items []runs.Item) []runs.Advisory {
	var advisories []runs.Advisory
	for i, records := range found {
		for _, issue := range issuesOf(records) {
			// Malware in the registry says nothing about a copy from elsewhere that has the same name.
			if advisory := mergeAliases(items[i], issue); !advisory.Malicious || !items[i].Unreleased {
				advisories = append(advisories, advisory)
			}
		}
	}
	slices.SortFunc(advisories, func(a, b runs.Advisory) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Version, b.Version), strings.Compare(a.ID, b.ID))
	})
	return advisories
}

// issuesOf groups the records that share an id or alias, also by way of a third.
func issuesOf(records []*osvschema.Vulnerability) (issues [][]*osvschema.Vulnerability) {
	for _, record := range records {
		joined := []*osvschema.Vulnerability{record}
		issues = slices.DeleteFunc(issues, func(issue []*osvschema.Vulnerability) bool {
			same := slices.ContainsFunc(issue, func(other *osvschema.Vulnerability) bool {
				return slices.ContainsFunc(namesOf(other), func(id string) bool { return slices.Contains(namesOf(record), id) })
			})
			if same {
				joined = append(joined, issue...)
			}
			return same
		})
		issues = append(issues, joined)
	}
	return issues
}

func namesOf(record *osvschema.Vulnerability) []string {
	return append([]string{record.GetId()}, record.GetAliases()...)
}

// mergeAliases makes one advisory of the records for one issue, under the id of the one that names the most code.
func mergeAliases(item runs.Item, records []*osvschema.Vulnerability) runs.Advisory {
	slices.SortFunc(records, func(a, b *osvschema.Vulnerability) int {
		return cmp.Or(len(importsOf(b, item))-len(importsOf(a, item)), strings.Compare(a.GetId(), b.GetId()))
	})
	lead := records[0]
	advisory := runs.Advisory{ID: lead.GetId(), Summary: lead.GetSummary(), Package: item.Package, Version: item.Version, Ecosystem: item.Ecosystem}
	if len(importsOf(lead, item)) > 0 && lead.GetDetails() != advisory.Summary {
		const mostDetails = 600
		advisory.Details = fmt.Sprintf("%.*s", mostDetails, lead.GetDetails())
	}
	advisory.LastAffected = versionsIn(lead, item, (*osvschema.Event).GetLastAffected)
	for _, record := range records {
		if len(advisory.Fixed) == 0 { // a record from before the fix names none, and an alias may
			advisory.Fixed = versionsIn(record, item, (*osvschema.Event).GetFixed)
		}
		if advisory.Summary == "" && advisory.Excerpt == "" {
			advisory.Excerpt = excerptOf(cmp.Or(record.GetSummary(), record.GetDetails()))
		}
		advisory.Aliases = append(advisory.Aliases, namesOf(record)...)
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
	advisory.Severity, advisory.CVSS = rate(records, item)
	slices.Sort(advisory.Aliases)
	advisory.Aliases = slices.DeleteFunc(slices.Compact(advisory.Aliases), func(id string) bool { return id == advisory.ID })
	return advisory
}

// versionsIn lists the releases that a record's ranges name in one kind of event.
func versionsIn(record *osvschema.Vulnerability, item runs.Item, named func(*osvschema.Event) string) (found []string) {
	for _, affected := range affecting(record, item) {
		for _, versions := range affected.GetRanges() {
			for _, event := range versions.GetEvents() {
				if named(event) != "" && versions.GetType() != osvschema.Range_GIT {
					found = append(found, like(item.Version, named(event)))
				}
			}
		}
	}
	return found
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
	return slices.ContainsFunc(namesOf(record), func(id string) bool { return strings.HasPrefix(id, "MAL-") }) ||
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

// excerptOf is about as long as a summary, and ends with a whole word.
func excerptOf(text string) (excerpt string) {
	const longest = 140
	for word := range strings.FieldsSeq(text) {
		if len(excerpt)+len(word) >= longest {
			return strings.TrimSpace(excerpt + " …")
		}
		excerpt += " " + word
	}
	return strings.TrimSpace(excerpt)
}
