package api

import (
	"cmp"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

// namedType returns the one that t is or points to, or nil.
func namedType(t types.Type) (named *types.Named, isPointer bool) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t, isPointer = pointer.Elem(), true
	}
	named, _ = types.Unalias(t).(*types.Named)
	return named, isPointer
}

// ownType returns the module's type that t is or points to, or nil.
func (p *planner) ownType(t types.Type) (named *types.Named, isPointer bool) {
	named, isPointer = namedType(t)
	if named == nil || named.Obj().Pkg() == nil || !p.graph.own[named.Obj().Pkg().Path()] || !p.spellable(named) {
		return nil, false
	}
	return named, isPointer
}

// safe reports whether a helper may run in a test. Whether the clock matters shows when it does.
func (p *planner) safe(helper *types.Func) bool {
	n := p.graph.nodes[key(helper)]
	if n == nil || !p.visible(helper) {
		return false
	}
	safe, known := p.graph.safe.Load(n)
	if !known {
		safe = p.graph.obstacle(helper, network, acting, chance, machine, hashing).Reason == ""
		p.graph.safe.Store(n, safe)
	}
	return safe.(bool)
}

// object makes a value of one of the module's types: by a constructor, or else by setting its fields.
func (p *planner) object(name string, t types.Type) (input, bool) {
	named, wantsPointer := p.ownType(t)
	if named == nil {
		return input{}, false
	}
	name = cmp.Or(name, "v")
	constructors := p.constructorsOf(named)
	for _, constructor := range constructors {
		before := *p
		if made, ok := p.constructed(name, constructor, wantsPointer); ok {
			p.nameAfterObject(len(before.Columns), name, named)
			return input{make: made, effects: p.observers(t)}, true
		}
		*p = before
	}
	made, ok := p.literal(name, named, wantsPointer, len(constructors) == 0)
	return input{make: made, effects: p.observers(t)}, ok
}

// nameAfterObject renames the only column of an object, from an index on, if the constructor calls it by a letter or two.
func (p *planner) nameAfterObject(from int, name string, named *types.Named) {
	const abbreviation = 2
	if len(p.Columns) != from+1 || len(p.Columns[from].Name) > abbreviation {
		return
	} else if len(name) <= abbreviation {
		name = lowerFirst(named.Obj().Name())
	}
	p.Columns[from].Name = name
}

// foreignType returns the named type of a dependency that t is or points to, or nil.
func (p *planner) foreignType(t types.Type) (named *types.Named, isPointer bool) {
	named, isPointer = namedType(t)
	if named == nil || named.Obj().Pkg() == nil || p.graph.own[named.Obj().Pkg().Path()] || !p.spellable(named) {
		return nil, false
	} else if host, _, _ := strings.Cut(named.Obj().Pkg().Path(), "/"); !strings.Contains(host, ".") {
		return nil, false
	}
	return named, isPointer
}

// inert makes a value of a dependency's type by a constructor whose name says that it does nothing, as a logger's may.
func (p *planner) inert(name string, t types.Type) (input, bool) {
	named, wantsPointer := p.foreignType(t)
	if named == nil {
		return input{}, false
	}
	for _, c := range p.constructorsOf(named) {
		if inertName.MatchString(c.Name()) && c.signature.Params().Len() == 0 && (wantsPointer || !c.isPointer) {
			call := keeping(cmp.Or(name, "v"), c.call(nil, false), c.signature.Results())
			return input{make: pointerIf(wantsPointer && !c.isPointer, expr{Call: &call})}, true
		}
	}
	return input{}, false
}

var inertName = regexp.MustCompile(`^(New)?(Nop|Noop|NoOp|Null|Discard)`)

type constructor struct {
	*types.Func
	signature *types.Signature
	typeArgs  []types.Type
	isPointer bool
}

// constructorsOf lists the functions that return the type, those named New first and then the simplest.
func (p *planner) constructorsOf(named *types.Named) []constructor {
	var found []constructor
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		function, ok := scope.Lookup(name).(*types.Func)
		if !ok || !p.visible(function) {
			continue
		}
		c := constructor{Func: function, signature: function.Signature()}
		if c.signature.TypeParams().Len() > 0 {
			c.typeArgs = slices.Collect(named.TypeArgs().Types())
			instance, ok := instanceOf(c.signature, c.signature.TypeParams(), c.typeArgs).(*types.Signature)
			if c.signature = instance; !ok {
				continue
			}
		}
		if made := onlyValue(c.signature.Results()); made != nil {
			c.isPointer = types.Identical(made, types.NewPointer(named))
			if c.isPointer || types.Identical(made, named) {
				found = append(found, c)
			}
		}
	}
	rank := func(c constructor) int {
		isPlainNew := c.Name() == "New"+named.Obj().Name() || c.Name() == "New"
		return slices.Index([]bool{isPlainNew, strings.HasPrefix(c.Name(), "New"), true}, true)
	}
	slices.SortStableFunc(found, func(a, b constructor) int {
		return cmp.Or(rank(a)-rank(b), a.signature.Params().Len()-b.signature.Params().Len())
	})
	return found
}

func (p *planner) constructed(name string, from constructor, wantsPointer bool) (expr, bool) {
	// Copying what a pointer leads to could copy a lock.
	if from.Func == p.function || !p.safe(from.Func) || from.isPointer && !wantsPointer {
		return expr{}, false
	}
	inputs, spread, missing := p.params(from.signature)
	p.helpers = append(slices.Clip(p.helpers), from.Func)
	call := keeping(name, from.call(inputs, spread), from.signature.Results())
	return pointerIf(wantsPointer && !from.isPointer, expr{Call: &call}), missing == nil
}

func (c constructor) call(inputs []input, spread bool) callplan.Call {
	call := callOf(c.Func, makeAll(inputs), spread)
	call.TypeArgs = mentionedAll(c.typeArgs)
	return call
}

func pointerIf(wanted bool, made expr) expr {
	if wanted {
		return written("&%s", made)
	}
	return made
}

// literal sets the exported fields of a struct. With none to set, it serves only a type that has no constructor.
func (p *planner) literal(name string, named *types.Named, wantsPointer, zeroServes bool) (expr, bool) {
	fields, ok := named.Underlying().(*types.Struct)
	if !ok {
		return expr{}, false
	}
	from := len(p.Columns)
	isPrivate := func(field *types.Var) bool { return !p.visible(field) || field.Name() == "_" }
	keyed := p.keyed(slices.DeleteFunc(slices.Collect(fields.Fields()), isPrivate))
	p.partial = true
	made := pointerIf(wantsPointer, expr{Struct: &callplan.Struct{Type: mentioned(named), Fields: keyed}})
	return local(name, made), len(p.Columns) > from || zeroServes
}
