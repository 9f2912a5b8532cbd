package api

import (
	"fmt"
	"go/types"
	"regexp"

	"github.com/fleetproof/fleetproof/runs"
)

// outside lists, by key, what the standard library offers that makes a result
// depend on more than the arguments. Running a call twice would miss most of
// these: the date, for one, is the same all day.
var outside = []struct {
	keys         *regexp.Regexp
	reason, what string
}{
	{
		regexp.MustCompile(`^(net\.(Dial|Listen|Lookup|Resolver\.)|net/http\.(Get$|Head$|Post|ListenAndServe|Client\.(Do|Get|Head|Post)|Server\.ListenAndServe)|net/smtp\.|crypto/tls\.(Dial|Listen)|database/sql\.(DB|Tx|Conn)\.)`),
		runs.ReasonNeedsNetwork, "It needs a network or a service",
	},
	{
		regexp.MustCompile(`^(os/exec\.|os/signal\.|log\.Fatal|os\.(Exit|Setenv|Unsetenv|Clearenv|Chdir|Create|Open|Remove|Rename|Mkdir|WriteFile|ReadFile|ReadDir|Stdin))`),
		runs.ReasonSideEffects, "It acts on the machine",
	},
	{
		regexp.MustCompile(`^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$`),
		runs.ReasonUnrepeatable, "It depends on the clock",
	},
	{
		regexp.MustCompile(`^(crypto/rand\.|hash/maphash\.|math/rand(/v2)?\.(Int|Uint|Float|Norm|Exp|Perm|Shuffle|Read|Seed|N$))`),
		runs.ReasonUnrepeatable, "It draws random numbers",
	},
	{
		regexp.MustCompile(`^(os\.(Get|Lookup|Environ|Expand|Hostname|Executable|Args|TempDir|User)|os/user\.|net\.Interface(s|Addrs|By)|runtime\.(GO|Num|Version|Caller|Stack)|runtime/debug\.)`),
		runs.ReasonUnrepeatable, "It depends on the machine",
	},
}

// obstacle says why a table of a function's results would not hold, or would do harm.
func (g *graph) obstacle(function *types.Func) runs.Obstacle {
	reached := g.reach(function, everything)
	for _, rule := range outside {
		for _, n := range reached {
			for _, used := range n.uses {
				if _, isType := used.(*types.TypeName); !isType && rule.keys.MatchString(key(used)) {
					return runs.Obstacle{Reason: rule.reason, Detail: fmt.Sprintf("%s, through %s.", rule.what, key(used))}
				}
			}
		}
	}
	for _, n := range reached {
		if len(n.assigns) > 0 {
			return runs.Obstacle{
				Reason: runs.ReasonSideEffects,
				Detail: fmt.Sprintf("It changes the package variable %s, which other tests would see.", n.assigns[0].Name()),
			}
		}
	}
	return runs.Obstacle{}
}
