package explore

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A world is one launch of the service, with all that requests have shown under it.
type world struct {
	launch    scenario.Launch
	routes    []*route
	functions []*route // code that is called, and not requested
	accounts  bool     // the users are rows, and need not sign up
	sources   []source
	makers    map[string]*call  // by the name that each keeps
	known     map[string]*tried // by scenario; nil for a call whose set-up failed
}

// discover finds the logins and a plain request for each route. It adds rows to the database only if more routes
// succeed with them.
func (e *explorer) discover(launch scenario.Launch) {
	if e.app.InProcess != nil && len(e.app.InProcess.Models) > 0 {
		e.discoverWithObjects(launch)
		return
	}
	e.explore(launch, nil)
	without := e.world
	if e.reached() == len(e.routes) || !launch.HasDatabase() || e.past(varyingShare) {
		return
	}
	reached := e.reached()
	if launch, sources := e.seedRows(launch, e.signsUp()); len(launch.Rows) > 0 {
		e.explore(launch, sources)
	}
	if e.reached() <= reached {
		e.world = without
	}
}

func (e *explorer) reached() int { return len(those(e.routes, (*route).succeeds)) }

func (e *explorer) explore(launch scenario.Launch, sources []source) {
	e.world = world{launch: launch, sources: sources, makers: map[string]*call{}, known: map[string]*tried{}}
	e.accounts = slices.ContainsFunc(sources, func(s source) bool { return s.account && s.owner == firstUser })
	for _, described := range e.app.Routes {
		e.routes = append(e.routes, e.newRoute(described))
	}
	e.addFunctions()
	e.reach()
	if e.findCallers(); len(e.launch.Callers) > 0 {
		e.reach()
	}
	e.vary(those(e.routes, func(r *route) bool { return !r.succeeds() }), 1)
	e.reach()
}

func (e *explorer) newRoute(described scenario.Route) *route {
	r := newRoute(described)
	e.learn(r, r.Blocks)
	return r
}

// learn gives a route the clues of some code that it runs.
func (e *explorer) learn(r *route, switches []int) {
	for _, number := range switches {
		if clue := e.app.Clues[number]; clue != nil && !slices.Contains(r.clues, clue) {
			r.clues = append(r.clues, clue)
		}
	}
}

// setUp returns the calls that must precede some, in order.
func (w *world) setUp(calls ...*call) (before []*call) {
	visited := map[*call]bool{}
	var visit func(c *call)
	visit = func(c *call) {
		for _, needed := range slices.Concat(w.makersOf(c), c.after) {
			if !visited[needed] {
				visited[needed] = true
				visit(needed)
				if !slices.ContainsFunc(before, needed.same) {
					before = append(before, needed)
				}
			}
		}
	}
	for _, c := range calls {
		visit(c)
	}
	return before
}

func (c *call) same(other *call) bool { return textOf(c.step()) == textOf(other.step()) }

func (w *world) makersOf(c *call) (makers []*call) {
	for _, name := range placeholder.FindAllStringSubmatch(textOf(c.step()), -1) {
		if maker := w.makers[name[1]]; maker != nil {
			makers = append(makers, maker)
		}
	}
	return makers
}

// scenarioOf logs in the users that some steps act as or speak of. Where they sign up the second never comes
// alone, so that ids stay the same.
func (w *world) scenarioOf(steps []scenario.Step) scenario.Scenario {
	s, text := scenario.Scenario{Steps: steps}, textOf(steps...)
	for i, caller := range w.launch.Callers {
		if w.accounts && needs(steps, caller.Name) {
			s.Callers = append(s.Callers, caller.Name)
		} else if !w.accounts && strings.Contains(text, caller.Name) {
			s.Callers = []string{firstUser, secondUser}[:i+1]
		}
	}
	return s
}

// needs reports whether some steps act as a user, or have a value from that user's login.
func needs(steps []scenario.Step, user string) bool {
	return slices.ContainsFunc(steps, func(step scenario.Step) bool { return step.As == user }) || strings.Contains(textOf(steps...), "{{"+user)
}

func stepsOf(calls ...*call) (steps []scenario.Step) {
	for _, c := range calls {
		steps = append(steps, c.step())
	}
	return steps
}

// context is the same for calls that start from the same state.
func (w *world) context(c *call) string {
	before := stepsOf(w.setUp(c)...)
	return textOf(before...) + strings.Join(w.scenarioOf(append(before, c.step())).Callers, " ")
}

func (w *world) key(c *call) string { return c.route.Symbol + w.context(c) + textOf(c.step()) }

// probe plays the calls that have not been. It returns the results in the order of the calls, without those whose
// set-up failed. Harmless calls of one route share a process.
func (e *explorer) probe(calls []*call) (results []*tried) {
	var groups [][]*call
	groupOf := map[string]int{}
	for _, c := range calls {
		if _, known := e.known[e.key(c)]; known {
			continue
		}
		e.known[e.key(c)] = nil
		shared := c.route.Symbol + e.context(c)
		if i, has := groupOf[shared]; has && c.harmless() {
			groups[i] = append(groups[i], c)
		} else if groups = append(groups, []*call{c}); c.harmless() {
			groupOf[shared] = len(groups) - 1
		}
	}
	const batch = 50
	for len(groups) > 0 && !e.past(probingShare) {
		now := atMost(batch, groups)
		groups = slices.Concat(groups[len(now):], e.probeGroups(now))
	}
	for _, c := range calls {
		if t := e.known[e.key(c)]; t != nil {
			results = append(results, t)
		}
	}
	return distinct(results)
}

// probeGroups returns the calls that did not get their turn, since an earlier one ended the service.
func (e *explorer) probeGroups(groups [][]*call) (left [][]*call) {
	var scenarios []scenario.Scenario
	for _, group := range groups {
		scenarios = append(scenarios, e.scenarioOf(stepsOf(append(e.setUp(group[0]), group...)...)))
	}
	for i, played := range e.playAll(scenarios) {
		group, steps := groups[i], scenarios[i].Steps
		before := len(steps) - len(group)
		if len(played.Replies) <= before || !allSucceed(steps[:before], played.Replies) {
			continue
		}
		replies := played.Replies[before:]
		for j, reply := range replies {
			reply.Outside = reply.Outside || played.Strayed != ""
			e.record(group[j], reply)
		}
		if len(replies) < len(group) && replies[len(replies)-1].Ended {
			left = append(left, group[len(replies):])
		}
	}
	return left
}

func allSucceed(steps []scenario.Step, replies []scenario.Reply) bool {
	for i, step := range steps {
		if i >= len(replies) || !succeeds(step.Method, replies[i]) {
			return false
		}
	}
	return true
}

func (e *explorer) record(c *call, reply scenario.Reply) {
	r, t := c.route, &tried{call: c, reply: reply}
	handles := func(r *route) bool {
		return slices.ContainsFunc(r.Blocks, func(block int) bool { _, hit := slices.BinarySearch(reply.Hits, block); return hit })
	}
	e.known[e.key(c)], e.result.Tried = t, e.result.Tried+1
	if t.astray = len(r.Blocks) > 0 && !handles(r) && slices.ContainsFunc(e.routes, func(other *route) bool {
		return other.matches(sent(t)) && handles(other)
	}); t.astray {
		r.astray = true
		return
	}
	r.writes = r.writes || c.reads() && reply.Changed
	t.turned = len(r.Blocks) > 0 && !handles(r) && t.status()/100 == 3
	for _, number := range append(slices.Clip(reply.Hits), -t.status()) { // no switch is negative
		t.novel, r.hits[number] = t.novel || !r.hits[number], true
	}
	if reply.Millis >= slowMillis/2 {
		r.slow++
	}
	e.learn(r, reply.Hits)
	r.tried = append(r.tried, t)
}
