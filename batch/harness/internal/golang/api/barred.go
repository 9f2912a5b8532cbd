package api

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

var (
	reachesOut = regexp.MustCompile(`^(os|os/\w+|syscall|plugin|golang\.org/x/sys/\w+)\.([^I]|I[^s])`)
	// Whoever holds a value of these types can do as much.
	powerful = regexp.MustCompile(`\b(os\.(File|Process|Root)|os/exec\.|net\.\w*(Conn|Listen|Dialer|Resolver)|` +
		`net/http\.(Client|Server|Transport|RoundTripper)|database/sql\.DB|reflect\.Value|unsafe\.)`)
)

// barred says why a test that nobody has read must not use a name of the module, as screen.Rules has it.
// Dependencies are not looked into.
func (g *graph) barred(m *source.Module) map[string]string {
	barred := map[string]string{}
	for _, p := range m.Packages {
		for _, object := range p.Info.Defs {
			if object == nil || !object.Exported() {
				continue
			}
			name := "." + object.Name()
			if object.Parent() == p.Types.Scope() {
				name = p.ImportPath + name
			}
			if reason := g.whyBarred(object); reason != "" && (barred[name] == "" || reason < barred[name]) {
				barred[name] = reason
			}
		}
	}
	return barred
}

func (g *graph) whyBarred(object types.Object) string {
	described := object.Type()
	if _, isType := object.(*types.TypeName); isType {
		described = described.Underlying() // an embedded field brings its methods along
	}
	if found := powerful.FindString(described.String()); found != "" {
		return "gives access to " + strings.TrimSuffix(found, ".")
	}
	if !isPackageLevel(object) || g.nodes[key(object)] == nil {
		return ""
	}
	if _, isVariable := object.(*types.Var); isVariable && !isError(object.Type()) {
		return "is a variable that other tests share"
	}
	for _, n := range g.reach(object, everything) {
		for _, used := range n.uses {
			_, isFunction := used.(*types.Func)
			if isFunction && (reachesOut.MatchString(key(used)) || network.keys.MatchString(key(used))) {
				return "reaches " + key(used)
			}
		}
	}
	return ""
}
