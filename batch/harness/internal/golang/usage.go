package golang

import (
	"cmp"
	"context"
	"fmt"
	"go/types"
	"go/version"
	"runtime"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

func (p *project) Usage(ctx context.Context, dependency runs.Item) (adapter.Usage, error) {
	usage := adapter.Usage{Imported: map[string]bool{}, CallSites: map[string][]runs.CallSite{}, Scope: "linux/" +
		runtime.GOARCH + " or in a file for another build"}
	var users []*module
	var unanalysed error
	for _, m := range p.modules {
		provided, requires := m.provided[dependency.PURL]
		if !requires {
			if m.partial != nil && dependency.Package != runs.StandardLibrary {
				unanalysed = cmp.Or(unanalysed,
					fmt.Errorf("%s may require it too, and could not be read whole", m.manifest.File))
			}
			continue
		}
		if _, err := p.describeOnce(ctx, m); err != nil {
			return usage, err
		}
		users, unanalysed = append(users, m), cmp.Or(unanalysed, m.whyUnanalysed(dependency))
		for _, importPath := range provided {
			usage.Imported[importPath] = true
		}
		if m.source != nil {
			addCallSites(usage.CallSites, m.source, provided)
		}
	}
	for _, sites := range usage.CallSites {
		slices.SortFunc(sites, compareCallSites)
	}
	if usage.Complete = unanalysed == nil; usage.Complete {
		usage.TraceInputs = func() (all adapter.Inputs) {
			for _, m := range users {
				one := m.traceInputs()
				all.Paths, all.Facts = append(all.Paths, one.Paths...), append(all.Facts, one.Facts...)
			}
			return all
		}
	}
	usage.Trace = func(importPath string, symbols []string) adapter.Reach {
		var found adapter.Reach
		for _, m := range users {
			found = found.Or(m.trace(ctx, dependency, importPath, symbols))
		}
		if unanalysed != nil {
			cause, _, _ := strings.Cut(unanalysed.Error(), "\n")
			found.Unanalysed = cause
		}
		return found
	}
	return usage, nil
}

// traceInputs has the module's packages by their structure, which a changed constant or comment leaves as it is.
func (m *module) traceInputs() adapter.Inputs {
	if m.traced != nil {
		return *m.traced
	}
	structures := map[string]string{}
	if !m.workshop.Toolchain.Newer() { // or else an answer may name a line that could not be type-checked
		for _, pkg := range m.source.Packages {
			structures[pkg.ImportPath] = pkg.Structure()
		}
	}
	m.traced = new(m.dependencies(slices.Concat(m.program.Packages, m.program.Elsewhere)).OfAll(structures))
	return *m.traced
}

// whyUnanalysed returns what keeps any advisory of a dependency from being cleared for this module.
func (m *module) whyUnanalysed(dependency runs.Item) error {
	switch {
	case m.problem != nil:
		return fmt.Errorf("%s was not built: %w", m.Path, m.problem)
	case m.broken != nil || m.program.Unresolved != nil:
		return cmp.Or(m.broken, m.program.Unresolved)
	}
	// Between releases the standard library's packages are split, renamed and imported anew.
	judged, _ := m.standardLibrary()
	if used := m.workshop.Toolchain.Version; dependency.Package == runs.StandardLibrary &&
		version.Lang(judged) != version.Lang(used) {
		return fmt.Errorf("this run read the standard library of %s, and that of %s differs; list %s among the fleet "+
			"file's toolchains", used, judged, judged)
	}
	return nil
}

// trace takes an empty importPath for all of the dependency, and then looks only at imports.
func (m *module) trace(ctx context.Context, dependency runs.Item, importPath string, symbols []string) adapter.Reach {
	elsewhere := m.providedElsewhere[dependency.PURL]
	switch {
	case importPath == "" && len(elsewhere) > 0:
		return m.program.Trace(ctx, elsewhere[0], nil)
	case slices.Contains(m.provided[dependency.PURL], importPath) || slices.Contains(elsewhere, importPath):
		return m.program.Trace(ctx, importPath, symbols)
	}
	return adapter.Reach{}
}

func addCallSites(sites map[string][]runs.CallSite, m *source.Module, importPaths []string) {
	for _, pkg := range m.Packages {
		for identifier, object := range pkg.Info.Uses {
			if function, ok := object.(*types.Func); ok && function.Pkg() != nil &&
				slices.Contains(importPaths, function.Pkg().Path()) {
				at := pkg.Position(identifier.Pos())
				sites[function.Pkg().Path()] = append(sites[function.Pkg().Path()],
					runs.CallSite{Symbol: source.Name(function), File: at.Filename, Line: at.Line})
			}
		}
	}
}

func compareCallSites(a, b runs.CallSite) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Symbol, b.Symbol))
}
