package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// Each round can use what the one before has made, and the clues of the code that it has run.
const reachRounds = 6

// reach gives each route its plain request: the first of its attempts that succeeds, or else the one that gets furthest.
func (e *explorer) reach() {
	for range reachRounds {
		known := len(e.known)
		attempts := map[*route][]*call{}
		for _, r := range e.routes {
			attempts[r] = e.attempts(r)
		}
		// Most routes succeed at once, and need no other attempt.
		for _, most := range []int{1, 4, mostAttempts + mostExamples} {
			var calls []*call
			for _, r := range e.routes {
				if list := atMost(most, attempts[r]); e.firstSuccess(list) == nil && r.slow < mostSlow {
					calls = append(calls, list...)
				}
			}
			e.probe(calls)
		}
		for _, r := range e.routes {
			e.choosePlain(r, e.firstSuccess(attempts[r]))
		}
		e.dropContexts()
		for _, r := range e.routes {
			e.noteSources(r)
		}
		if len(e.known) == known {
			return
		}
	}
}

// dropContexts leaves out the writes before a plain read that answers the same without them.
func (e *explorer) dropContexts() {
	alone := map[*route]*call{}
	var calls []*call
	for _, r := range those(e.routes, func(r *route) bool { return r.succeeds() && r.plain.reads() && len(r.plain.after) > 0 }) {
		alone[r] = r.plain.vary("", func(v *call) { v.after = nil })
		calls = append(calls, alone[r])
	}
	e.probe(calls)
	for r, c := range alone {
		if t := e.known[e.key(c)]; t != nil && gist(t.reply) == gist(r.plain.reply) {
			r.plain = t
		}
	}
}

func (e *explorer) firstSuccess(calls []*call) *tried {
	for _, c := range calls {
		if t, known := e.known[e.key(c)]; !known {
			return nil
		} else if t != nil && t.succeeded() && t.pinnable() {
			return t
		}
	}
	return nil
}

func (e *explorer) choosePlain(r *route, success *tried) {
	if r.plain = success; success != nil || len(r.tried) == 0 {
		return
	}
	rank := func(t *tried) int {
		const ahead = 1 << 20
		switch {
		case !t.pinnable():
			return len(t.reply.Hits)
		case t.succeeded():
			return 3 * ahead
		case t.refused():
			return ahead + len(t.reply.Hits)
		}
		return 2*ahead + len(t.reply.Hits)
	}
	r.plain = slices.MaxFunc(r.tried, func(a, b *tried) int { return rank(a) - rank(b) })
}

const mostAttempts, mostSlow = 24, 3

// attempts are the requests that are likeliest to succeed, in that order.
func (e *explorer) attempts(r *route) (calls []*call) {
	callers := []string{""}
	if len(e.launch.Callers) > 0 {
		callers = append(callers, firstUser)
		if r.refuses("") && !r.logsIn() {
			callers = callers[1:]
		}
		if r.refuses(firstUser) && e.hasCaller(adminUser) {
			callers = append(callers, adminUser)
		}
	}
	for _, method := range r.methods() {
		plain := &call{route: r, method: method, edition: firstThing}
		for _, key := range r.requiredKeys() {
			plain.set(key, r.plainValue(firstThing, key.Name, ""))
		}
		if method == http.MethodPut || method == http.MethodPatch || method == http.MethodPost && r.changesItsParam() {
			plain.edition = changedThing
		}
		var lists [][]*call
		for _, bound := range e.withParams(plain) {
			var list []*call
			for _, filled := range e.withBodies(bound) {
				for _, c := range e.withContexts(filled) {
					for _, caller := range callers {
						list = append(list, c.by(caller))
					}
				}
			}
			lists = append(lists, list)
		}
		calls = append(calls, atMost(mostAttempts/len(r.methods()), byTurnsOf(len(callers), lists))...)
	}
	if e.app.InProcess != nil {
		calls = append(e.withEnough(r), calls...)
	}
	// A route that takes no made-up values may take those of the repository's tests.
	var examples [][]*call
	for _, c := range atMost(len(callers), calls) {
		examples = append(examples, e.withExampleValues(c))
	}
	return slices.Concat(atMost(mostAttempts, calls), atMost(mostExamples, byTurns(examples)))
}

func (r *route) refuses(caller string) bool {
	return slices.ContainsFunc(r.tried, func(t *tried) bool { return t.as == caller && t.refused() && !t.noCSRF })
}

// requiredKeys are those that the router insists on.
func (r *route) requiredKeys() []scenario.Key {
	return those(cmp.Or(r.Clue, &scenario.Clue{}).Keys, func(key scenario.Key) bool {
		return r.input(key.Name) != nil && !r.input(key.Name).Optional && bare(key.Name) != "authorization"
	})
}

// byTurnsOf is byTurns with n items at a turn.
func byTurnsOf[T any](n int, lists [][]T) []T {
	var chunked [][][]T
	for _, list := range lists {
		chunked = append(chunked, slices.Collect(slices.Chunk(list, n)))
	}
	return slices.Concat(byTurns(chunked)...)
}

// withParams tries a few things for the last param, and the likeliest for the others.
func (e *explorer) withParams(c *call) (calls []*call) {
	const mostThings = 3
	r := c.route
	for _, p := range r.params {
		c.params = append(c.params, r.plainValue(firstThing, p.name, p.pattern))
	}
	bound, things := c, []source(nil)
	for i, p := range r.params {
		if things = e.thingsFor(r, p.name, p.noun, firstUser); len(things) > 0 && i < len(r.params)-1 {
			bound = bound.naming(i, things[0])
		}
	}
	for _, thing := range atMost(mostThings, things) {
		calls = append(calls, bound.naming(len(r.params)-1, thing))
	}
	return distinct(append(calls, bound, c))
}

func (e *explorer) withBodies(c *call) (calls []*call) {
	r := c.route
	filled := func(in string) *call {
		return c.vary("", func(v *call) {
			for _, key := range r.keys(in) {
				v.set(key, r.plainValue(c.edition, key.Name, ""))
			}
		})
	}
	if c.method == scenario.GRPC || !c.reads() {
		for _, shape := range atMost(2, r.shapes()) {
			calls = append(calls, e.withReferences(c.vary("", func(v *call) { v.shape = shape }))...)
		}
		if len(r.keys(scenario.Form)) > 0 {
			calls = append(calls, filled(scenario.Form))
		}
		if r.readsBody() && len(calls) == 0 && c.method != http.MethodDelete {
			calls = append(calls, c.vary("", func(v *call) { v.raw = new("hello") }))
		}
	}
	if r.logsIn() && len(calls) > 0 {
		calls = append(e.withCredentials(calls[0]), calls...)
	} else if r.logsIn() && e.app.InProcess != nil {
		calls = e.withCredentials(c.vary("", func(v *call) { v.login = byBasicHeader }))
	}
	if calls = append(calls, c); len(r.keys(scenario.Query)) > 0 {
		calls = append(calls, filled(scenario.Query))
	}
	if r.astray {
		calls = append(calls, c.vary("", func(v *call) {
			v.set(scenario.Key{In: scenario.Header, Name: "User-Agent"}, "Mozilla/5.0")
			v.set(scenario.Key{In: scenario.Header, Name: "Accept"}, "text/html")
		}))
	}
	return calls
}

// withReferences has a body's ids and tokens name things that exist. It then leaves the ids out, and all that is optional.
func (e *explorer) withReferences(c *call) []*call {
	bound, without := c.vary("", func(*call) {}), c.vary("", func(*call) {})
	for _, f := range fieldsOf(c.shape, "") {
		if f.Optional {
			without.fields[f.path] = ""
		}
		if tokens := e.tokensFor(c.route, f.Name); len(tokens) > 0 {
			bound.fields[f.path], without.fields[f.path] = tokens[0].json(f.Shape), tokens[0].json(f.Shape)
		}
		noun, refers := strings.CutSuffix(singular(f.Name), "id")
		if f.Refers != "" {
			noun = singular(f.Refers)
		} else if !refers {
			continue
		}
		if noun == "" && (c.method == scenario.GRPC || c.method != http.MethodPost) {
			noun = c.route.noun
		}
		without.fields[f.path] = ""
		if things := e.thingsFor(c.route, "id", noun, firstUser); noun == "" {
			bound.fields[f.path] = ""
		} else if len(things) > 0 {
			bound.fields[f.path], bound.after = things[0].json(f.Shape), append(bound.after, things[0].after()...)
		}
	}
	return []*call{bound, without}
}

// withContexts has a list read after two things were added to it, and anything else after a write to the same path.
func (e *explorer) withContexts(c *call) (calls []*call) {
	for _, sibling := range e.routes {
		if sibling == c.route || !sibling.creates() || sibling.template() != c.route.template() ||
			!c.reads() && c.method != http.MethodDelete || len(e.makersOf(c)) > 0 && strings.HasSuffix(sibling.template(), "*") {
			continue
		}
		first := sibling.plain.call
		if !slices.Equal(first.params, c.params) {
			first = first.vary("", func(v *call) { v.params, v.keeps = c.params, nil })
		}
		if second := first.vary("", func(v *call) { v.edition, v.keeps = secondThing, nil }); c.reads() && !second.same(first) {
			calls = append(calls, c.vary("", func(v *call) { v.after = append(v.after, first, second) }))
		}
		calls = append(calls, c.vary("", func(v *call) { v.after = append(v.after, first) }))
		break
	}
	return append(calls, c)
}

func (r *route) creates() bool {
	return r.succeeds() && !r.plain.reads() && r.plain.method != http.MethodDelete && r.Method != runs.AnyMethod && !r.logsIn()
}
