package explore

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

const (
	readsOfARoute = 6
	quickMillis   = 200
)

// isQuick allows for what an application in its tests' process loads at its first requests.
func (e *explorer) isQuick(t *tried) bool {
	return t.reply.Millis < quickMillis || e.app.InProcess != nil
}

// findErratic sends each plain read that draws random numbers many times, since a few could agree by luck.
func (e *explorer) findErratic() {
	const times = 100
	routes := those(e.inFocus(), func(r *route) bool {
		return r.plain != nil && r.plain.reply.Chance && r.plain.harmless() && r.plain.reply.Millis < quickMillis
	})
	var scenarios []scenario.Scenario
	for _, r := range routes {
		scenarios = append(scenarios, e.scenarioOf(stepsOf(append(e.setUp(r.plain.call), slices.Repeat([]*call{r.plain.call}, times)...)...)))
	}
	for i, played := range e.playAll(scenarios) {
		r := routes[i]
		r.erratic = slices.ContainsFunc(played.Replies[min(len(scenarios[i].Steps)-times, len(played.Replies)):], func(reply scenario.Reply) bool {
			return reply.Status != r.plain.reply.Status && reply.Status != http.StatusTooManyRequests
		})
	}
}

// observersOf gives each write the reads that show it, the nearest first, and then some that run new code after it.
func (e *explorer) observersOf(writes []*tried) [][]*call {
	scenarios, reads, early := make([]scenario.Scenario, len(writes)), make([][]*call, len(writes)), make([][]*call, len(writes))
	for i, write := range writes {
		before := e.setUp(write.call)
		reads[i], early[i] = e.readsAfter(write.call, before)
		// What differs between two reads with no write between them shows nothing.
		scenarios[i] = e.scenarioOf(stepsOf(slices.Concat(before, early[i], early[i], []*call{write.call}, reads[i])...))
	}
	observers := make([][]*call, len(writes))
	for i, played := range e.playAll(scenarios) {
		if len(played.Replies) < len(scenarios[i].Steps) {
			continue
		}
		after := played.Replies[len(played.Replies)-len(reads[i]):]
		twice := played.Replies[len(played.Replies)-len(after)-1-2*len(early[i]):]
		var showing, novel []*call
		for j, read := range reads[i] {
			k := slices.Index(early[i], read)
			if k < 0 || gist(twice[k]) == gist(twice[len(early[i])+k]) && gist(twice[k]) != gist(after[j]) {
				showing = append(showing, read)
				if slices.ContainsFunc(after[j].Hits, func(number int) bool { return !read.route.hits[number] }) && e.app.InProcess != nil {
					novel = append(novel, read)
				}
			}
		}
		observers[i] = distinct(slices.Concat(atMost(e.observers, showing), atMost(e.observers+1, novel)))
	}
	return observers
}

// loginsAfter show that a write has changed the first user's password, or has left it as it was.
func (e *explorer) loginsAfter(write *tried) (logins []*call) {
	for _, r := range those(e.routes, func(r *route) bool { return e.accounts && r.logsIn() && r.succeeds() && r.plain.as == "" }) {
		if hasPassword(write.shape) && !write.route.logsIn() && len(logins) == 0 {
			logins = append(logins, r.plain.vary("with the former password", func(v *call) { v.keeps = nil }))
		}
	}
	return logins
}

func gist(reply scenario.Reply) string {
	return fmt.Sprint(those(checksOf([]scenario.Reply{reply}), func(check scenario.Check) bool {
		return check.Kind != scenario.Header && (check.Kind != scenario.Fact || check.Value != "null")
	}))
}

// readsAfter returns the reads that need no more than a write and its set-up, and those of them that can precede it.
func (e *explorer) readsAfter(write *call, before []*call) (reads, early []*call) {
	routes := slices.Clone(e.routes)
	nearness := func(r *route) (n int) {
		a, b := r.template(), write.route.template()
		for n < min(len(a), len(b)) && a[n] == b[n] {
			n++
		}
		return 100*n - len(a)
	}
	slices.SortStableFunc(routes, func(a, b *route) int { return nearness(b) - nearness(a) })
	made := func(maker *call) bool { return slices.ContainsFunc(before, maker.same) }
	isWrite := func(maker *call) bool { return maker.route == write.route && len(write.keeps) > 0 }
	var lists [][]*call
	for _, r := range those(routes, func(r *route) bool { return r.succeeds() && r.HandlerFile != "" }) {
		var list []*call
		for _, t := range e.tellingReads(r) {
			read := t.vary("", func(v *call) { v.after, v.note = nil, "" })
			if !slices.ContainsFunc(e.makersOf(read), func(maker *call) bool { return !made(maker) && !isWrite(maker) }) &&
				!slices.ContainsFunc(list, read.same) {
				list = append(list, read)
			}
		}
		lists = append(lists, atMost(readsOfARoute, list))
	}
	reads = atMost(e.reads, byTurns(lists))
	return reads, those(reads, func(read *call) bool { return !slices.ContainsFunc(e.makersOf(read), isWrite) })
}

// tellingReads are a route's plain read, also as the first user, and those that run other code or name the second user's.
func (e *explorer) tellingReads(r *route) (reads []*tried) {
	for _, t := range append([]*tried{r.plain}, r.tried...) {
		telling := t == r.plain || t.novel || t.owner == secondUser
		if telling && t.reads() && t.harmless() && t.method == r.plain.method && t.succeeded() && t.pinnable() && e.isQuick(t) {
			reads = append(reads, t)
		}
	}
	return reads
}
