package intake

import (
	"bytes"
	"slices"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/fleetproof/fleetproof/runs"
)

// billOfMaterials writes the work list as CycloneDX. It says so when the graph is incomplete.
func billOfMaterials(record runs.Record, worklist runs.Worklist, edges map[string][]string) ([]byte, error) {
	const root = "repository"
	var components []cdx.Component
	var own []string
	var dependencies []cdx.Dependency
	for _, item := range worklist.Items {
		// Two folders of one repository can declare the same name, and a reference must be unique.
		if slices.Contains(own, item.PURL) {
			continue
		}
		component := cdx.Component{BOMRef: item.PURL, Type: cdx.ComponentTypeLibrary, Name: item.Package, Version: item.Version, PackageURL: item.PURL}
		if item.Change == runs.ChangeFirstParty {
			own = append(own, item.PURL)
		}
		components = append(components, component)
		dependencies = append(dependencies, cdx.Dependency{Ref: item.PURL, Dependencies: new(slices.Sorted(slices.Values(edges[item.PURL])))})
	}
	listed := func(ref string) bool {
		return slices.ContainsFunc(components, func(c cdx.Component) bool { return c.BOMRef == ref })
	}
	for _, dependency := range dependencies {
		*dependency.Dependencies = append([]string{}, slices.DeleteFunc(*dependency.Dependencies, func(ref string) bool { return !listed(ref) })...)
	}
	aggregate := cdx.CompositionAggregateComplete
	if len(worklist.Gaps) > 0 {
		aggregate = cdx.CompositionAggregateIncomplete
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Timestamp: worklist.Created.Format(time.RFC3339),
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "fleetproof", Version: record.HarnessVersion}}},
		Component: &cdx.Component{BOMRef: root, Type: cdx.ComponentTypeApplication, Name: record.Repository, Version: record.Head},
	}
	bom.Components = &components
	bom.Dependencies = new(append([]cdx.Dependency{{Ref: root, Dependencies: &own}}, dependencies...))
	bom.Compositions = &[]cdx.Composition{{Aggregate: aggregate, Dependencies: &[]cdx.BOMReference{root}}}
	var encoded bytes.Buffer
	err := cdx.NewBOMEncoder(&encoded, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cdx.SpecVersion1_6)
	return encoded.Bytes(), err
}
