package golang

import (
	"cmp"
	"context"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/reach"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
	"github.com/fleetproof/fleetproof/runs"
)

func (p *project) Usage(ctx context.Context, dependency runs.Item) (adapter.Usage, error) {
	usage := adapter.Usage{
		Imported: map[string]bool{}, CallSites: map[string][]runs.CallSite{}, Complete: true,
		Scope: "linux/" + p.workshop.Toolchain.Arch + ", with and without cgo",
		Trace: func(importPath string, symbols []string) ([]string, bool) {
			return p.trace(ctx, dependency, importPath, symbols)
		},
	}
	for _, m := range p.modules {
		// A module that did not resolve may use the dependency too, for all that is known.
		usage.Complete = usage.Complete && m.problem == nil
		provided, requires := m.provided[dependency.PURL]
		if !requires {
			continue
		}
		usage.Complete = usage.Complete && m.importsComplete
		for _, importPath := range provided {
			usage.Imported[importPath] = true
		}
		if _, err := p.describeOnce(ctx, m); err != nil {
			return usage, err
		}
		if m.source != nil {
			addCallSites(usage.CallSites, m.source, provided)
		}
	}
	for _, sites := range usage.CallSites {
		slices.SortFunc(sites, compareCallSites)
	}
	return usage, nil
}

func addCallSites(sites map[string][]runs.CallSite, m *source.Module, importPaths []string) {
	for _, pkg := range m.Packages {
		for identifier, object := range pkg.Info.Uses {
			if function, ok := object.(*types.Func); ok && function.Pkg() != nil && slices.Contains(importPaths, function.Pkg().Path()) {
				at := pkg.Position(identifier.Pos())
				sites[function.Pkg().Path()] = append(sites[function.Pkg().Path()], runs.CallSite{Symbol: source.Name(function), File: at.Filename, Line: at.Line})
			}
		}
	}
}

func compareCallSites(a, b runs.CallSite) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Symbol, b.Symbol))
}

// The analysis of a larger program could take all of a machine's memory.
const mostTracedPackages = 1000

// trace analyses a module when it is first asked about a package that it imports.
func (p *project) trace(ctx context.Context, dependency runs.Item, importPath string, symbols []string) (chain []string, certain bool) {
	certain = true
	for _, m := range p.modules {
		if !slices.Contains(m.provided[dependency.PURL], importPath) {
			continue
		}
		if m.calls == nil {
			m.calls = sync.OnceValue(func() reach.Graph {
				if dir, env := p.workshop.OnHost(m.Module); m.packageCount <= mostTracedPackages {
					return reach.Analyse(ctx, dir, env)
				}
				return nil
			})
		}
		if chain = m.calls().Chain(importPath, symbols); chain != nil {
			return chain, true
		}
		certain = certain && m.calls() != nil && !m.usesCgo
	}
	return nil, certain
}
