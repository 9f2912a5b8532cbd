package api

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// An effect is a part of the standard library that acts outside a call,
// or makes its result depend on more than its arguments.
type effect struct {
	keys         *regexp.Regexp
	reason, what string
}

var (
	network = &effect{
		regexp.MustCompile(`^(net\.(Dial|Listen|Lookup|Resolver\.)|` +
			`net/http\.(Get$|Head$|Post|ListenAndServe|Client\.(Do|Get|Head|Post)|Server\.ListenAndServe)|` +
			`net/smtp\.|crypto/tls\.(Dial|Listen)|database/sql\.(DB|Tx|Conn)\.|` +
			`\S+/(redis|grpc|websocket|amqp\S*|ssh|ldap)\.Dial(URL|Context|TLS)?$)`),
		runs.ReasonNeedsNetwork, "It needs a network or a service",
	}
	acting = &effect{
		regexp.MustCompile(`^(os/exec\.|os/signal\.|log\.Fatal|` +
			`os\.(Exit|Setenv|Unsetenv|Clearenv|Chdir|Create|Open|Remove|Rename|Mkdir|` +
			`WriteFile|ReadFile|ReadDir|Stdin))`),
		runs.ReasonSideEffects, "It acts on the machine",
	}
	clock = &effect{
		regexp.MustCompile(`^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$`),
		runs.ReasonUnrepeatable, "It depends on the clock",
	}
	chance = &effect{
		regexp.MustCompile(`^(crypto/rand\.|hash/maphash\.|` +
			`math/rand(/v2)?\.(Int|Uint|Float|Norm|Exp|Perm|Shuffle|Read|Seed|N$))`),
		runs.ReasonUnrepeatable, "It draws random numbers",
	}
	machine = &effect{
		regexp.MustCompile(`^(os\.(Get|Lookup|Environ|Expand|Hostname|Executable|Args|TempDir|User)|` +
			`path/filepath\.Abs|os/user\.|net\.Interface(s|Addrs|By)|runtime\.(GO|Num|Version|Caller|Stack)|runtime/debug\.)`),
		runs.ReasonUnrepeatable, "It depends on the machine",
	}
	// Trying a few dozen dates would miss a result that differs on one day of the year, or for one seed in a hundred.
	calendar = &effect{
		regexp.MustCompile(`^(time\.Time\.(Weekday|Month|Day|YearDay|Hour|Minute|Second|Date|Clock|ISOWeek)|` +
			`math/rand(/v2)?\.New(Source|PCG))$`),
		runs.ReasonUnrepeatable, "It depends on the clock",
	}
	// heavy is no obstacle. A clock could tell slow calls too, but not the same ones on every machine.
	heavy = &effect{
		regexp.MustCompile(`^((text|html)/template\.Template\.(Parse|Execute)|regexp\.(Must)?Compile|` +
			`net/http\.NewServeMux|compress/\w+\.NewWriter|` +
			`crypto/(rsa|pbkdf2)\.|golang\.org/x/crypto/bcrypt)`),
		"slow", "",
	}
	// A search of thousands of calls would take minutes.
	hashing = &effect{
		regexp.MustCompile(`^golang\.org/x/crypto/(bcrypt\.GenerateFromPassword|scrypt\.Key|argon2\.(ID)?Key)$`),
		runs.ReasonUnrepeatable, "It hashes a password, which is slow by design",
	}
	effects = []*effect{network, acting, clock, chance, machine}
)

func (e *effect) through(used types.Object) runs.Obstacle {
	if _, isType := used.(*types.TypeName); isType || !e.keys.MatchString(key(used)) {
		return runs.Obstacle{}
	}
	return runs.Obstacle{Reason: e.reason, Detail: fmt.Sprintf("%s, through %s.", e.what, key(used))}
}

func changes(variable types.Object) runs.Obstacle {
	detail := fmt.Sprintf("It changes the package variable %s, which other tests would see.", variable.Name())
	return runs.Obstacle{Reason: runs.ReasonSideEffects, Detail: detail}
}

// obstacle returns the first of the effects that start or anything that it calls has.
// Changing a package variable counts as acting.
func (g *graph) obstacle(start types.Object, among ...*effect) runs.Obstacle {
	called := g.called(start)
	for _, e := range among {
		for _, n := range called {
			if found := n.effects[e]; found.Reason != "" {
				return found
			}
		}
	}
	for _, n := range called {
		if len(n.assigns) > 0 && slices.Contains(among, acting) && !g.lazy[key(n.object)] {
			return changes(n.assigns[0].variable)
		}
	}
	return runs.Obstacle{}
}

// Guards are what the instrumented build does at the places that have effects. Functions
// are passed around as values, so only running a call shows which of them it reaches.
type Guards struct {
	Before   map[token.Pos]string // a call of a hook, to make before what stands there runs
	StandIns map[token.Pos]string // the name of a hook, for a function of the clock or the environment
}

var standIns = map[string]string{
	"time.Now": "Now", "time.Since": "Since", "time.Until": "Until", "time.Sleep": "Sleep",
	"os.Getenv": "Getenv", "os.LookupEnv": "LookupEnv",
	"time.After": "Timer", "time.Tick": "Timer", "time.NewTimer": "Timer", "time.NewTicker": "Timer",
}

func (g *graph) guards(p *source.Package) Guards {
	guards := Guards{Before: map[token.Pos]string{}, StandIns: map[token.Pos]string{}}
	byObject := map[types.Object]string{}
	for name, used := range p.Info.Uses {
		if !isPackageLevel(used) {
			continue
		}
		if hook := standIns[key(used)]; hook != "" {
			guards.StandIns[name.Pos()] = hook
			continue
		}
		if _, known := byObject[used]; !known {
			byObject[used] = g.guard(p, used)
		}
		if byObject[used] != "" {
			guards.Before[name.Pos()] = byObject[used]
		}
	}
	for name, n := range g.nodes {
		if _, isFunction := n.syntax[0].(*ast.FuncDecl); isFunction && n.pkg == p && !g.lazy[name] {
			for _, assigned := range n.assigns {
				guards.Before[assigned.at] = hookFor(changes(assigned.variable))
			}
		}
	}
	return guards
}

func (g *graph) guard(p *source.Package, used types.Object) string {
	if found := calendar.through(used); found.Reason != "" {
		return fmt.Sprintf("TaintWithClock(%q)", found.Detail)
	}
	for _, e := range effects {
		if found := e.through(used); found.Reason != "" {
			return hookFor(found)
		}
	}
	n := g.nodes[key(used)]
	_, isFunction := used.(*types.Func)
	_, holdsFunction := used.Type().Underlying().(*types.Signature)
	switch {
	case n == nil, n.pkg == p && isFunction: // it has guards of its own
		return ""
	case n.pkg == p && holdsFunction: // as in now = time.Now, which has its stand-in
		return hookFor(g.obstacle(used, network, acting, chance, machine))
	}
	return hookFor(g.obstacle(used, effects...))
}

func hookFor(found runs.Obstacle) string {
	switch found.Reason {
	case "":
		return ""
	case runs.ReasonUnrepeatable:
		return fmt.Sprintf("Taint(%q)", found.Detail)
	}
	return fmt.Sprintf("Bar(%q, %q)", found.Reason, found.Detail)
}
