// Package reach finds the functions that a module's entry points can call, by variable type analysis.
// It parses and type-checks on the host, and compiles and runs nothing.
package reach

import (
	"cmp"
	"context"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/internal/source"
)

// A Graph holds what is reached, nearest first.
type Graph []*call

type call struct {
	importPath, pkg, name string
	caller                *call
}

// A whole program's syntax can take a gigabyte, so parallel runs take turns.
var analysing sync.Mutex

// Analyse returns nil for a module that cannot be read whole.
func Analyse(ctx context.Context, dir string, env []string) Graph {
	analysing.Lock()
	defer analysing.Unlock()
	own, err := packages.Load(&packages.Config{Context: ctx, Mode: packages.LoadAllSyntax, Dir: dir, Env: append(env, "GOPACKAGESDRIVER=off")}, "./...")
	if err != nil || slices.ContainsFunc(own, func(p *packages.Package) bool { return p.IllTyped }) {
		return nil
	}
	program, roots := ssautil.AllPackages(own, ssa.InstantiateGenerics|ssa.BuildSerially)
	program.Build()
	entries := entryPoints(roots)
	graph := cha.CallGraph(program)
	// Each round drops calls that no value can make, which leaves fewer values for the next.
	for range 2 {
		reached := map[*ssa.Function]bool{}
		walk(graph, entries, func(f, _ *ssa.Function) { reached[f] = true })
		graph = vta.CallGraph(reached, graph)
	}
	found, calls := Graph{}, map[*ssa.Function]*call{}
	walk(graph, entries, func(f, caller *ssa.Function) {
		// Closures and wrappers have no name that an advisory could give.
		calls[f] = calls[caller]
		if object, ok := f.Object().(*types.Func); ok && object.Pkg() != nil && (f.Synthetic == "" || f.Origin() != nil) {
			calls[f] = &call{object.Pkg().Path(), object.Pkg().Name(), source.Name(object.Origin()), calls[caller]}
			found = append(found, calls[f])
		}
	})
	return found
}

// entryPoints are main, what runs at start-up, and all that a library exports.
func entryPoints(roots []*ssa.Package) []*ssa.Function {
	var entries []*ssa.Function
	for _, p := range roots {
		isCommand := p.Pkg.Name() == "main"
		for name, member := range p.Members {
			if f, ok := member.(*ssa.Function); ok && (name == "init" || isCommand && name == "main" || !isCommand && token.IsExported(name)) {
				entries = append(entries, f)
			}
			if _, isType := member.(*ssa.Type); isType && !isCommand {
				for method := range methods(member.Type()) {
					if f := p.Prog.FuncValue(method); f != nil && method.Exported() {
						entries = append(entries, f)
					}
				}
			}
		}
	}
	return byName(entries)
}

func methods(t types.Type) iter.Seq[*types.Func] {
	if named, ok := t.(*types.Named); ok {
		return named.Methods()
	}
	return slices.Values([]*types.Func{})
}

// byName makes the same code give the same chains.
func byName(functions []*ssa.Function) []*ssa.Function {
	slices.SortFunc(functions, func(a, b *ssa.Function) int { return strings.Compare(a.String(), b.String()) })
	return functions
}

func walk(graph *callgraph.Graph, entries []*ssa.Function, visit func(f, caller *ssa.Function)) {
	seen := map[*ssa.Function]bool{}
	var queue []*ssa.Function
	add := func(functions []*ssa.Function, caller *ssa.Function) {
		for _, f := range functions {
			if !seen[f] {
				seen[f], queue = true, append(queue, f)
				visit(f, caller)
			}
		}
	}
	add(entries, nil)
	for i := 0; i < len(queue); i++ {
		var callees []*ssa.Function
		for _, edge := range cmp.Or(graph.Nodes[queue[i]], &callgraph.Node{}).Out {
			if !seen[edge.Callee.Func] {
				callees = append(callees, edge.Callee.Func)
			}
		}
		add(byName(callees), queue[i])
	}
}

// Chain returns the shortest way to one of a package's symbols, or to any of its functions if none is given.
func (g Graph) Chain(importPath string, symbols []string) (chain []string) {
	if i := slices.IndexFunc(g, func(c *call) bool {
		return c.importPath == importPath && (len(symbols) == 0 || slices.Contains(symbols, c.name))
	}); i >= 0 {
		for c := g[i]; c != nil; c = c.caller {
			chain = slices.Insert(chain, 0, c.pkg+"."+c.name)
		}
	}
	return chain
}
