package reach

import (
	"cmp"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// A step leads to a function.
type step struct {
	to      *ssa.Function
	guessed bool   // the call is through an interface or a function value
	because string // for a step that is no call: what may lead there
}

// A search is variable type analysis from some entry points.
type search struct {
	entries []step
	further func(*ssa.Function) []step // beyond the calls that the analysis finds
	within  func(*ssa.Function) bool
}

func (s search) run(graph *callgraph.Graph) reached {
	// Each round drops calls that no value can make, which leaves fewer values for the next.
	for range 2 {
		graph = vta.CallGraph(s.slice(graph), graph)
	}
	return s.walk(graph)
}

func (s search) steps(graph *callgraph.Graph, f *ssa.Function) []step {
	steps := s.further(f)
	for _, edge := range cmp.Or(graph.Nodes[f], &callgraph.Node{}).Out {
		steps = append(steps, step{to: edge.Callee.Func, guessed: edge.Site.Common().StaticCallee() == nil})
	}
	return steps
}

// slice is the functions that may be called, and those that they mention, whose values may flow somewhere.
func (s search) slice(graph *callgraph.Graph) map[*ssa.Function]bool {
	seen := map[*ssa.Function]bool{}
	var queue []*ssa.Function
	add := func(f *ssa.Function) {
		if !seen[f] && s.within(f) {
			seen[f], queue = true, append(queue, f)
		}
	}
	for _, entry := range s.entries {
		add(entry.to)
	}
	for i := 0; i < len(queue); i++ {
		for _, next := range s.steps(graph, queue[i]) {
			add(next.to)
		}
		for f := range operands(queue[i]) {
			add(f)
		}
	}
	return seen
}

func instructions(f *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range f.Blocks {
			for _, instruction := range block.Instrs {
				if !yield(instruction) {
					return
				}
			}
		}
	}
}

// operands are the functions that f calls by name or uses as values.
func operands(f *ssa.Function) iter.Seq[*ssa.Function] {
	return func(yield func(*ssa.Function) bool) {
		var buffer []*ssa.Value
		for instruction := range instructions(f) {
			buffer = instruction.Operands(buffer[:0])
			for _, operand := range buffer {
				if named, ok := (*operand).(*ssa.Function); ok && !yield(named) {
					return
				}
			}
		}
	}
}

// reached holds the named functions that a search came to, those behind the fewest guesses first.
type reached []*call

type call struct {
	symbol
	text    string // empty for closures and wrappers, which have no name that an advisory could give
	guessed bool
	because string
	caller  *call
}

// walk follows every certain call before the next guess.
func (s search) walk(graph *callgraph.Graph) (found reached) {
	type pending struct {
		step
		from *call
	}
	var certain, guessed []pending
	push := func(steps []step, from *call) {
		// The same code must give the same chains.
		slices.SortStableFunc(steps, func(a, b step) int { return strings.Compare(a.to.String(), b.to.String()) })
		for _, next := range steps {
			if next.guessed {
				guessed = append(guessed, pending{next, from})
			} else {
				certain = append(certain, pending{next, from})
			}
		}
	}
	seen := map[*ssa.Function]bool{}
	for push(s.entries, nil); len(certain)+len(guessed) > 0; certain = certain[1:] {
		if len(certain) == 0 {
			certain, guessed = guessed, nil
		}
		next := certain[0]
		if seen[next.to] || !s.within(next.to) {
			continue
		}
		seen[next.to] = true
		c := &call{guessed: next.guessed, because: next.because, caller: next.from}
		if c.symbol, c.text = nameOf(next.to); c.text != "" {
			found = append(found, c)
		}
		push(slices.DeleteFunc(s.steps(graph, next.to), func(further step) bool { return seen[further.to] }), c)
	}
	return found
}

func nameOf(f *ssa.Function) (_ symbol, text string) {
	if f.Pkg != nil && f == f.Pkg.Func("init") {
		return symbol{f.Pkg.Pkg.Path(), "init"}, f.Pkg.Pkg.Name() + ".init"
	}
	object, _ := f.Object().(*types.Func)
	if object == nil || object.Pkg() == nil || f.Synthetic != "" && f.Origin() == nil {
		return symbol{}, ""
	}
	name := source.Name(object.Origin())
	return symbol{object.Pkg().Path(), name}, object.Pkg().Name() + "." + name
}

// packageOf also knows that of a closure, a wrapper or an instance.
func packageOf(f *ssa.Function) string {
	for f.Parent() != nil {
		f = f.Parent()
	}
	if f.Pkg != nil {
		return f.Pkg.Pkg.Path()
	}
	if object := f.Object(); object != nil && object.Pkg() != nil {
		return object.Pkg().Path()
	}
	return ""
}

func (r reached) find(importPath string, symbols []string) *call {
	for _, c := range r {
		if c.importPath == importPath && (len(symbols) == 0 || slices.Contains(symbols, c.name)) {
			return c
		}
	}
	return nil
}

func (c *call) chain() (chain []adapter.Call) {
	for ; c != nil; c = c.caller {
		// An instance and its generic function have one name.
		if c.text != "" && (len(chain) == 0 || chain[0].Function != c.text) {
			chain = slices.Insert(chain, 0, adapter.Call{Function: c.text})
		}
		chain[0].Guessed = chain[0].Guessed || c.guessed
	}
	return chain
}

// origin says why the wide graph has a call that the strict one lacks.
func (c *call) origin() string {
	for ; c != nil; c = c.caller {
		if c.because != "" {
			return c.because
		}
	}
	return "a value that is made in code outside the call graph"
}
