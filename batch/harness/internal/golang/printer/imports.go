package printer

import (
	"fmt"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"
)

// imports gives each package that a file uses a name that nothing else has.
type imports struct {
	names     map[string]string // by import path
	taken     map[string]bool
	variables map[string]bool // the local names of the file's tests
	// shared holds the package-level names of all files, and declared those of this one, by the name that was asked for.
	shared       map[string]bool
	declared     map[string]string
	declarations []string
	// inlineEntries spells out the struct of a loop's entries, where no declaration of it is at hand.
	inlineEntries bool
}

func newImports(shared map[string]bool) *imports {
	im := &imports{names: map[string]string{}, taken: map[string]bool{}, variables: map[string]bool{}, shared: shared, declared: map[string]string{}}
	maps.Copy(im.taken, shared)
	for _, name := range slices.Concat(types.Universe.Names(), []string{"t", "tt", "tests", "err", "got", "gotErr", "each", "i"}) {
		im.taken[name] = true
	}
	return im
}

func (im *imports) name(importPath, preferred string) string {
	if im.names[importPath] == "" {
		name := preferred
		for im.taken[name] || im.variables[name] {
			name += "pkg"
		}
		im.names[importPath], im.taken[name] = name, true
	}
	return im.names[importPath]
}

// Declare implements api.Code. Each file has its own declarations, so that it can be deleted alone.
func (im *imports) Declare(preferred string, write func(name string) string) string {
	if im.declared[preferred] == "" {
		name := preferred
		for n := 2; im.taken[name] || im.variables[name]; n++ {
			name = fmt.Sprint(preferred, n)
		}
		im.declared[preferred], im.taken[name], im.shared[name] = name, true, true
		im.declarations = append(im.declarations, write(name))
	}
	return im.declared[preferred]
}

func isEntry(t types.Type) bool {
	named, isNamed := t.(*types.Named)
	return isNamed && named.Obj().Pkg() == nil && !types.IsInterface(t)
}

// spell writes a type with aliases resolved, since an alias may be unexported.
func (im *imports) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if isEntry(t) && im.inlineEntries {
			return im.spell(t.Underlying())
		}
		name := t.Obj().Name()
		if t.Obj().Pkg() != nil {
			name = im.name(t.Obj().Pkg().Path(), t.Obj().Pkg().Name()) + "." + name
		}
		if t.TypeArgs().Len() > 0 {
			name += "[" + im.spellAll(slices.Collect(t.TypeArgs().Types()), false) + "]"
		}
		return name
	case *types.Signature:
		return fmt.Sprintf("func(%s) (%s)", im.spellAll(typesOf(t.Params()), t.Variadic()), im.spellAll(typesOf(t.Results()), false))
	case *types.Interface: // the planner lets only the empty one through
		return "interface{}"
	case *types.Pointer:
		return "*" + im.spell(t.Elem())
	case *types.Slice:
		return "[]" + im.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), im.spell(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", im.spell(t.Key()), im.spell(t.Elem()))
	default:
		return types.TypeString(t, func(p *types.Package) string { return im.name(p.Path(), p.Name()) })
	}
}

func (im *imports) spellAll(list []types.Type, variadic bool) string {
	var spelled []string
	for i, t := range list {
		if spelled = append(spelled, im.spell(t)); variadic && i == len(list)-1 {
			spelled[i] = "..." + strings.TrimPrefix(spelled[i], "[]")
		}
	}
	return strings.Join(spelled, ", ")
}

func typesOf(tuple *types.Tuple) []types.Type {
	var list []types.Type
	for variable := range tuple.Variables() {
		list = append(list, variable.Type())
	}
	return list
}

// block writes the import declaration, with the module's own packages apart.
func (im *imports) block(module string) string {
	var standard, own []string
	for _, importPath := range slices.Sorted(maps.Keys(im.names)) {
		line := fmt.Sprintf("%q\n", importPath)
		if name := im.names[importPath]; name != path.Base(importPath) {
			line = name + " " + line
		}
		if importPath == module || strings.HasPrefix(importPath, module+"/") {
			own = append(own, line)
		} else {
			standard = append(standard, line)
		}
	}
	return "import (\n" + strings.Join(standard, "") + "\n" + strings.Join(own, "") + ")\n"
}

// around returns a file's text after its package clause.
func (im *imports) around(module, body string) string {
	return im.block(module) + body + "\n" + strings.Join(im.declarations, "\n")
}
