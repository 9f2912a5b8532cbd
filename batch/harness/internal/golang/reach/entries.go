package reach

import (
	"go/token"
	"go/types"
	"maps"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/ssa"
)

// entryPoints are main, what runs at start-up, and all that a library exports.
func (a *analysis) entryPoints() (entries []step) {
	for _, listed := range a.Packages {
		p := a.ssa.ImportedPackage(listed.ImportPath)
		if p == nil || listed.DepOnly {
			continue
		}
		isCommand := p.Pkg.Name() == "main"
		for name, member := range p.Members {
			if f, ok := member.(*ssa.Function); ok &&
				(name == "init" || isCommand && name == "main" || !isCommand && token.IsExported(name)) {
				entries = append(entries, step{to: f})
			}
			if _, isType := member.(*ssa.Type); isType && !isCommand {
				for _, f := range a.methods(member.Type(), (*types.Func).Exported) {
					entries = append(entries, step{to: f})
				}
			}
		}
	}
	return entries
}

// methods returns those that keep selects, of a type or a pointer to it. Of a generic type they are the generic ones.
func (a *analysis) methods(t types.Type, keep func(*types.Func) bool) (functions []*ssa.Function) {
	if named := namedType(t); named != nil {
		for selection := range a.ssa.MethodSets.MethodSet(types.NewPointer(named)).Methods() {
			method := selection.Obj().(*types.Func).Origin()
			if f := a.ssa.FuncValue(method); f != nil && keep(method) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

func namedType(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

func isGeneric(f *ssa.Function) bool { return f.TypeParams().Len() > 0 && len(f.TypeArgs()) == 0 }

// possibleCalls is the graph of all calls that the types allow. Class hierarchy analysis starts from the members of
// packages and passes over the methods of generic types, so those of the selected packages are made members for it.
func (a *analysis) possibleCalls(selected func(importPath string) bool) *callgraph.Graph {
	for _, p := range a.ssa.AllPackages() {
		declared := p.Members
		defer func() { p.Members = declared }()
		p.Members = maps.Clone(declared)
		for _, member := range declared {
			if named := namedType(member.Type()); named != nil && member.Token() == token.TYPE &&
				named.TypeParams().Len() > 0 && selected(p.Pkg.Path()) {
				for _, f := range a.methods(named, func(*types.Func) bool { return true }) {
					p.Members[f.String()] = f
				}
			}
		}
	}
	return cha.CallGraph(a.ssa)
}

// genericCalls takes every function that generic code mentions as called. The analysis matches a call to a function
// by their types, and these differ until someone supplies type arguments (go.dev/issue/57221).
func genericCalls(f *ssa.Function) (steps []step) {
	if isGeneric(f) {
		for operand := range operands(f) {
			steps = append(steps, step{to: operand, guessed: operand.Synthetic != "range-over-func yield"})
		}
	}
	return steps
}

// handedOut returns the functions and methods that the module's code, or generic code, passes on as values.
// Reflection or the module's own users may call them, and the analysis sees neither.
func (a *analysis) handedOut(f *ssa.Function) (steps []step) {
	if !isGeneric(f) && !a.owns(packageOf(f)) {
		return nil
	}
	because := "a value that " + f.RelString(nil) +
		" passes on, if it is called by reflection or from outside the module,"
	for operand := range operands(f) {
		steps = append(steps, step{to: operand, guessed: true, because: because})
	}
	for instruction := range instructions(f) {
		conversion, _ := instruction.(*ssa.MakeInterface)
		if conversion == nil {
			continue
		}
		for _, method := range a.methods(conversion.X.Type(), func(method *types.Func) bool {
			asked, _, _ := types.LookupFieldOrMethod(conversion.Type(), false, method.Pkg(), method.Name())
			return asked != nil || method.Exported() && a.owns(method.Pkg().Path())
		}) {
			steps = append(steps, step{to: method, guessed: true, because: because})
		}
	}
	return steps
}
