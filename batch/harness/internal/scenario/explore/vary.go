package explore

import (
	"slices"
	"strconv"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	varyRounds = 3
	// Code that many routes run, such as middleware, has its inputs varied for only this many.
	mostSharers  = 2
	mostRefusals = 4
)

// varyAll takes the reads first, since they tell which writes change something.
func (e *explorer) varyAll() {
	reads := func(r *route) bool { return r.plain != nil && r.plain.reads() }
	writes := those(e.inFocus(), func(r *route) bool { return r.plain != nil && !r.plain.reads() })
	e.probeAccess()
	if !e.launch.HasDatabase() {
		for _, r := range e.routes {
			r.stateless = r.Method == runs.AnyMethod && reads(r)
		}
	}
	e.vary(those(e.inFocus(), reads), varyRounds)
	if !e.launch.HasDatabase() && e.app.InProcess == nil {
		var plain []*tried
		for _, r := range writes {
			plain = append(plain, r.plain)
		}
		for i, observers := range e.observersOf(plain) {
			writes[i].stateless = len(observers) == 0 && writes[i].plain.as == "" && !writes[i].signsUp()
		}
	}
	e.vary(writes, varyRounds-1)
}

// vary starts from each route's plain request, and goes on from the variants that run new code.
func (e *explorer) vary(routes []*route, rounds int) {
	frontier := map[*route][]*tried{}
	for _, r := range those(routes, func(r *route) bool { return r.plain != nil }) {
		frontier[r] = []*tried{r.plain}
	}
	for round := 0; round < rounds && len(frontier) > 0 && !e.past(varyingShare); round++ {
		var calls []*call
		for _, r := range those(routes, func(r *route) bool { return r.slow < mostSlow }) {
			var lists [][]*call
			for _, t := range frontier[r] {
				lists = append(lists, those(e.variants(t), func(c *call) bool { _, known := e.known[e.key(c)]; return !known }))
			}
			all := byTurns(lists)
			writes := atMost(e.writes, those(all, func(c *call) bool { return !c.harmless() }))
			calls = slices.Concat(calls, atMost(e.harmless, those(all, (*call).harmless)), writes)
		}
		clear(frontier)
		for _, t := range e.probe(calls) {
			if t.novel && t.status() != 0 && !t.refused() && t.reply.Millis < slowMillis/2 {
				frontier[t.route] = append(frontier[t.route], t)
			}
		}
	}
}

// hints are what the code that a request has run takes from it, and compares with.
type hints struct {
	keys    []scenario.Key
	texts   []string
	numbers []int64
	rawBody bool
}

func (e *explorer) hintsFor(t *tried) (h hints) {
	const mostTexts, mostNumbers = 20, 8
	r := t.route
	clues := []*scenario.Clue{r.Clue}
	for _, number := range slices.Concat(r.Blocks, t.reply.Hits) {
		clues = append(clues, e.app.Clues[number])
	}
	for _, clue := range those(distinct(clues), func(clue *scenario.Clue) bool { return clue != nil }) {
		sharers := those(e.routes, func(other *route) bool { return other.succeeds() && slices.Contains(other.clues, clue) })
		// A page that only redirects may lack a key which middleware reads for it.
		if place := slices.Index(sharers, r); place < mostSharers || len(sharers) <= len(e.routes)/4 || t.reply.Page && t.reads() && t.status()/100 == 3 {
			h.keys, h.texts = append(h.keys, clue.Keys...), append(h.texts, clue.Texts...)
			h.numbers, h.rawBody = append(h.numbers, clue.Numbers...), h.rawBody || clue.RawBody
		}
	}
	return hints{distinct(h.keys), atMost(mostTexts, distinct(h.texts)), atMost(mostNumbers, distinct(h.numbers)), h.rawBody}
}

func (h hints) around() (numbers []int64) {
	for _, n := range h.numbers {
		numbers = append(numbers, n, n+1, n-1)
	}
	return distinct(numbers)
}

// values are for a part of a request that is text, the likeliest first.
func (h hints) values(likely ...string) []string {
	var numbers []string
	for _, n := range h.around() {
		numbers = append(numbers, strconv.FormatInt(n, 10))
	}
	return distinct(slices.Concat(likely, byTurns([][]string{anyValues, h.texts, numbers})))
}

// variants each change one thing. The parts take turns, so that each gets its likeliest values within the budget.
func (e *explorer) variants(t *tried) []*call {
	c, h := t.call, e.hintsFor(t)
	if t.route.HandlerFile == "" && t.route.succeeds() { // it is a library's
		return e.otherCallers(c)
	}
	lists := [][]*call{e.otherCallers(c), e.otherMethods(c, h), e.examples(c), e.afterOpposite(c)}
	if t.refused() && !t.route.logsIn() { // nothing else matters before the guard is passed
		for _, key := range those(h.keys, func(key scenario.Key) bool { return keyed{Key: key}.mayLogIn() }) {
			lists = append(lists, atMost(mostRefusals, e.otherKeys(c, key, h)))
		}
		return byTurns(lists)
	}
	if len(c.after) > 0 && len(e.makersOf(c)) == 0 {
		lists = append(lists, []*call{c.vary("with nothing there", func(v *call) { v.after = nil })})
	}
	if c.examplePath != "" {
		return byTurns(lists)
	}
	for i := range c.params {
		lists = append(lists, e.otherParams(c, i, h))
	}
	for _, key := range h.keys {
		lists = append(lists, e.otherKeys(c, key, h))
	}
	for _, f := range fieldsOf(c.shape, "") {
		lists = append(lists, append(e.otherThings(c, f), otherFields(c, f, h)...))
	}
	return byTurns(append(lists, otherBodies(c, h)))
}
