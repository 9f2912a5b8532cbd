package api

import (
	"go/types"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"
)

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

// standardErrors are those that some functions of the standard library return. Their words change between releases.
var standardErrors = []struct {
	prefix, pkg string
	names       []string
}{
	{"strconv.Parse", "strconv", []string{"ErrSyntax", "ErrRange"}}, {"strconv.Atoi", "strconv", []string{"ErrSyntax", "ErrRange"}},
	{"time.Parse", "time", []string{"ParseError"}}, {"net/url.", "net/url", []string{"Error", "EscapeError"}},
	{"encoding/json.", "encoding/json", []string{"SyntaxError", "UnmarshalTypeError"}},
	{"encoding/base64.", "encoding/base64", []string{"CorruptInputError"}},
	{"encoding/hex.", "encoding/hex", []string{"ErrLength", "InvalidByteError"}},
}

// knownErrors are the sentinels and the types by which a test can tell a function's errors apart.
// The module's own come first, and among those the sentinels.
func (p *planner) knownErrors() (known []callplan.KnownError) {
	const most = 16
	var objects []types.Object
	for _, n := range p.graph.reach(p.function, everything) {
		for _, used := range n.uses {
			objects = append(objects, used)
			for _, standard := range standardErrors {
				for _, name := range standard.names {
					if used.Pkg().Path() == standard.pkg && strings.HasPrefix(key(used), standard.prefix) {
						objects = append(objects, used.Pkg().Scope().Lookup(name))
					}
				}
			}
		}
	}
	for _, object := range objects {
		if e, is := p.asKnownError(object); is && !slices.Contains(known, e) {
			known = append(known, e)
		}
	}
	rank := func(e callplan.KnownError) int {
		return map[bool]int{false: 2}[p.graph.own[e.Package.Path]] + map[bool]int{true: 1}[e.IsType]
	}
	slices.SortStableFunc(known, func(a, b callplan.KnownError) int { return rank(a) - rank(b) })
	return known[:min(len(known), most)]
}

func (p *planner) asKnownError(object types.Object) (e callplan.KnownError, is bool) {
	if object == nil || !p.visible(object) || !p.importable(object.Pkg().Path()) {
		return e, false
	}
	e = callplan.KnownError{Package: packageOf(object.Pkg()), Name: object.Name()}
	switch object := object.(type) {
	case *types.Var:
		return e, types.Implements(object.Type(), errorInterface)
	case *types.TypeName:
		named, _ := object.Type().(*types.Named)
		if named == nil || named.TypeParams().Len() > 0 || types.IsInterface(named) {
			return e, false
		}
		e.IsType, e.IsPointer = true, !types.Implements(named, errorInterface)
		return e, types.Implements(types.NewPointer(named), errorInterface)
	}
	return e, false
}
