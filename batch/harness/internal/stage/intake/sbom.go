package intake

import (
	"bytes"
	"maps"
	"slices"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// CycloneDX calls excluded what is there for tests and tools, and not for the running product.
var scopes = map[string]cdx.Scope{runs.ScopeProduction: cdx.ScopeRequired, runs.ScopeDevelopment: cdx.ScopeExcluded}

// billOfMaterials writes the work list as CycloneDX. It says apart whether it has all components, and all edges between them.
func billOfMaterials(record runs.Record, worklist runs.Worklist, edges map[string][]string) ([]byte, error) {
	const root = adapter.Repository
	components := []cdx.Component{}
	listed := map[string]bool{}
	graph := map[string][]string{root: slices.Clone(edges[root])}
	allEdges := true
	for _, item := range worklist.Items {
		// Two folders of one repository can declare the same name, and a reference must be unique.
		if listed[item.PURL] {
			continue
		}
		listed[item.PURL] = true
		components = append(components, cdx.Component{
			BOMRef: item.PURL, Type: cdx.ComponentTypeLibrary, Name: item.Package, Version: item.Version, PackageURL: item.PURL, Scope: scopes[item.Scope],
		})
		if item.Change == runs.ChangeFirstParty {
			graph[root] = append(graph[root], item.PURL)
		}
		// In CycloneDX an entry with no dependencies claims that there are none.
		if required, known := edges[item.PURL]; known || item.Package == runs.StandardLibrary {
			graph[item.PURL] = slices.Clone(required)
		} else {
			allEdges = false
		}
	}
	// Scanners apply a VEX statement only to a component that they reach from its product.
	reached := map[string]bool{}
	reach(graph, root, reached)
	for _, component := range components {
		if !reached[component.BOMRef] {
			graph[root], allEdges = append(graph[root], component.BOMRef), false
			reach(graph, component.BOMRef, reached)
		}
	}
	var dependencies []cdx.Dependency
	for _, ref := range slices.Sorted(maps.Keys(graph)) {
		required := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(graph[ref]))), func(to string) bool { return !listed[to] })
		dependencies = append(dependencies, cdx.Dependency{Ref: ref, Dependencies: new(append([]string{}, required...))})
	}

	ofComponents, ofEdges := cdx.CompositionAggregateComplete, cdx.CompositionAggregateComplete
	if len(worklist.Gaps) > 0 {
		ofComponents, ofEdges = cdx.CompositionAggregateIncomplete, cdx.CompositionAggregateIncomplete
	} else if !allEdges {
		ofEdges = cdx.CompositionAggregateUnknown
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Timestamp: worklist.Created.Format(time.RFC3339),
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "fleetproof", Version: record.HarnessVersion}}},
		Component: &cdx.Component{BOMRef: root, Type: cdx.ComponentTypeApplication, Name: record.Repository, Version: record.Head, PackageURL: report.Product(record.Repository, record.Head)},
	}
	bom.Components, bom.Dependencies = &components, &dependencies
	bom.Compositions = &[]cdx.Composition{
		{Aggregate: ofEdges, Dependencies: &[]cdx.BOMReference{root}},
		{Aggregate: ofComponents, Assemblies: &[]cdx.BOMReference{root}},
	}
	var encoded bytes.Buffer
	err := cdx.NewBOMEncoder(&encoded, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cdx.SpecVersion1_6)
	return encoded.Bytes(), err
}

func reach(graph map[string][]string, from string, reached map[string]bool) {
	if !reached[from] {
		reached[from] = true
		for _, to := range graph[from] {
			reach(graph, to, reached)
		}
	}
}
