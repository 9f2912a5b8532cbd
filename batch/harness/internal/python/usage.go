package python

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
)

var topLevel = regexp.MustCompile(`(?m)^(\w+)(?:/|\.py,|\.[\w.-]+\.so,)`)

// provided returns the names under which an installed package is imported.
func (own *ownPackage) provided(name string) []string {
	records, _ := filepath.Glob(filepath.Join(own.environment, "*.dist-info", "RECORD")) // the pattern is valid
	var modules []string
	for _, record := range records {
		if distribution, _, _ := strings.Cut(filepath.Base(filepath.Dir(record)),
			"-"); adapter.Canonical(distribution) == name {
			listed, _ := os.ReadFile(record) // pip wrote it
			for _, match := range topLevel.FindAllStringSubmatch(string(listed), -1) {
				modules = append(modules, match[1])
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(modules))), func(module string) bool {
		return module == "__pycache__"
	})
}

// version is empty for a package that the project's environment lacks.
func (own *ownPackage) version(name string) string {
	if i := slices.IndexFunc(own.resolved, func(r pytool.Package) bool { return r.Name == name }); i >= 0 {
		return own.resolved[i].Version
	}
	return ""
}

func (p *project) Usage(ctx context.Context, dependency runs.Item) (adapter.Usage, error) {
	installs := func(own *ownPackage) bool { return own.version(dependency.Package) == dependency.Version }
	i := slices.IndexFunc(p.packages, installs)
	if i < 0 {
		return adapter.Usage{Unread: true}, nil
	}
	modules := p.packages[i].provided(dependency.Package)
	// What production requires may be loaded by name, as a server or a driver is, with no import to show it.
	usage := adapter.Usage{
		Imported: map[string]bool{}, CallSites: map[string][]runs.CallSite{}, Scope: "its declared requirements",
		Complete: dependency.Scope == runs.ScopeDevelopment && len(modules) > 0,
	}
	for _, own := range p.packages {
		if !installs(own) && own.version(dependency.Package) != "" {
			continue
		}
		if _, err := own.describeOnce(ctx); err != nil {
			return usage, err
		}
		if own.described == nil {
			usage.Complete = false
			continue
		}
		usage.Complete = usage.Complete && len(own.described.Unreadable) == 0 && !own.importsThrough(dependency.Package)
		if installs(own) || !slices.ContainsFunc(modules, func(module string) bool { return own.modules[module] != "" }) {
			own.addUsage(&usage, modules)
		}
	}
	for _, sites := range usage.CallSites {
		slices.SortFunc(sites, func(a, b runs.CallSite) int {
			return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Symbol, b.Symbol))
		})
	}
	return usage, nil
}

// importsThrough reports whether production code imports a package that requires another, however far down.
func (own *ownPackage) importsThrough(name string) bool {
	dependents := []string{name}
	for i := 0; i < len(dependents); i++ {
		for _, r := range own.resolved {
			if slices.Contains(r.Requires, dependents[i]) && !slices.Contains(dependents, r.Name) {
				dependents = append(dependents, r.Name)
			}
		}
	}
	return slices.ContainsFunc(dependents[1:], func(dependent string) bool {
		return slices.ContainsFunc(own.provided(dependent), func(module string) bool {
			return slices.Contains(own.described.Imports, module)
		})
	})
}

func (own *ownPackage) addUsage(usage *adapter.Usage, modules []string) {
	for _, module := range modules {
		if slices.Contains(own.described.Imports, module) {
			usage.Imported[module] = true
		}
		for _, site := range own.described.CallSites {
			if symbol, found := strings.CutPrefix(site.Symbol, module+"."); found {
				usage.CallSites[module] = append(usage.CallSites[module],
					runs.CallSite{Symbol: symbol, File: site.File, Line: site.Line})
			}
		}
	}
}
