package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A draft is a scenario with every step and check that might kill a mutant. Its optional steps change nothing that a
// later one sees, so any of them can be left out.
type draft struct {
	route             *route // nil for one about a setting, and for the tour
	name              string
	settings, callers []string
	steps             []*planned
	core              bool // it has the route's plain request, and is kept even if it kills nothing
	unpinned          bool // it is only played to be compared with the base

	script           *scenario.Script
	atStart, inSteps map[int]bool // the switches that it reaches
	inLogins         map[int]bool // some of the latter
	kills            []int
	loginKills       bool // one of them shows in a login
}

type planned struct {
	scenario.Step
	route    *route
	optional bool
	needs    *planned
	shows    bool         // its body is checked in any case
	echoes   string       // a setting's value, which is checked wherever the reply has it
	wanted   map[int]bool // the checks that have killed a mutant; nil if the step has not
	reply    scenario.Reply
	unseen   bool // it has no reply, as the set-up of a request that fails
}

const mostSteps = 200

func (d *draft) add(optional bool, calls ...*call) (last *planned) {
	for _, c := range calls {
		last = &planned{Step: c.step(), route: c.route, optional: optional}
		d.steps = append(d.steps, last)
	}
	return last
}

func (e *explorer) newDraft(c *call, name string) *draft {
	d := &draft{route: c.route, name: name}
	for _, before := range e.setUp(c) {
		d.add(false, before).Note = ""
	}
	return d
}

func (d *draft) scenario() scenario.Scenario {
	s := scenario.Scenario{Name: d.name, Settings: d.settings, Callers: d.callers}
	for _, p := range d.steps {
		s.Steps = append(s.Steps, p.Step)
	}
	return s
}

func (t *tried) changes() bool { return !t.harmless() && t.succeeded() || t.reply.Changed }

func (e *explorer) draftAll() (drafts []*draft) {
	var writes []*tried
	for _, r := range those(e.inFocus(), func(r *route) bool { return r.plain != nil }) {
		chosen := those(distinct(append([]*tried{r.plain}, r.tried...)), func(t *tried) bool {
			return t.changes() && t.pinnable() && (t == r.plain || t.as != secondUser && t.note != "" && !t.noCSRF)
		})
		rank := func(t *tried) int { return map[bool]int{false: 1}[t == r.plain || t.novel || t.owner == secondUser] }
		slices.SortStableFunc(chosen, func(a, b *tried) int { return rank(a) - rank(b) })
		writes = append(writes, atMost(e.writeDrafts, chosen)...)
	}
	observers := map[*tried][]*call{}
	observed := those(writes, func(t *tried) bool { return t == t.route.plain || len(e.launch.Objects) == 0 })
	for i, found := range e.observersOf(observed) {
		observers[observed[i]] = found
	}
	for _, r := range those(e.inFocus(), func(r *route) bool { return r.plain != nil }) {
		drafts = append(drafts, e.draftsOf(r, observers[r.plain])...)
	}
	for _, write := range those(writes, func(t *tried) bool { return t != t.route.plain }) {
		d := e.newDraft(write.call, write.note)
		d.addWrite(write.call, append(observers[write], e.loginsAfter(write)...))
		drafts = append(drafts, d)
	}
	if e.options.Focus != nil && !e.options.Focus.All && len(e.inFocus()) < len(e.routes) {
		return drafts
	}
	return slices.Concat(drafts, []*draft{e.tour()}, e.settingDrafts())
}

// draftsOf returns a route's core, and a draft for each other state from which it has harmless requests.
func (e *explorer) draftsOf(r *route, observers []*call) []*draft {
	core := e.newDraft(r.plain.call, "plain")
	core.core = true
	drafts := []*draft{core}
	stateOf := func(c *call) string { return textOf(stepsOf(e.setUp(c)...)...) }
	byState := map[string]*draft{stateOf(r.plain.call): core}
	if r.plain.pinnable() && !r.plain.changes() {
		p := core.add(false, r.plain.call)
		if p.shows = true; p.As == "" && r.plain.refused() && p.Note == "" {
			p.Note = "without a login"
		}
	}
	for _, t := range []*tried{r.byNobody, r.byOther} {
		if t != nil && t.pinnable() && !t.succeeded() {
			core.add(false, t.call)
		} else if t != nil && t.pinnable() {
			allowed := e.newDraft(t.call, t.note)
			allowed.add(false, t.call)
			drafts, allowed.unpinned = append(drafts, allowed), true
		}
	}
	if t := r.withoutCSRF; t != nil && t.pinnable() && !t.reply.Changed {
		core.add(false, t.call)
	}
	sent := map[string]bool{}
	for _, p := range core.steps {
		sent[stateOf(r.plain.call)+textOf(p.Step)] = true
	}
	for _, t := range r.tried {
		state := stateOf(t.call)
		// What the second user may do with the first one's things is for a person to judge.
		if sent[state+textOf(t.step())] || t.changes() || !t.pinnable() || !e.isQuick(t) || t.as == secondUser {
			continue
		}
		if byState[state] == nil {
			byState[state] = e.newDraft(t.call, cmp.Or(t.note, "other requests"))
			drafts = append(drafts, byState[state])
		}
		if sent[state+textOf(t.step())] = true; len(byState[state].steps) < mostSteps {
			byState[state].add(true, t.call).Keeps = nil
		}
	}
	if r.plain.pinnable() && r.plain.changes() {
		for _, read := range those(atMost(1, observers), func(*call) bool { return len(r.plain.keeps) == 0 }) {
			core.add(true, read).Note = "nothing has changed so far"
		}
		core.addWrite(r.plain.call, observers)
		for _, login := range e.loginsAfter(r.plain) {
			core.add(true, login)
		}
	}
	return drafts
}

// addWrite follows a write with the reads that show it, and then does all that a second time.
func (d *draft) addWrite(write *call, observers []*call) {
	d.add(false, write).shows = true
	for i, read := range observers {
		p := d.add(i > 0 || !d.core, read)
		p.shows = !p.optional
	}
	again := d.add(true, write)
	again.Note, again.Keeps = "a second time", nil
	for _, read := range atMost(2, observers) {
		d.add(true, read).needs = again
	}
}

// tour requests every route, to learn in one play which of them a mutant in shared code affects.
func (e *explorer) tour() *draft {
	d := &draft{unpinned: true}
	var calls []*call
	for _, r := range e.routes {
		for _, t := range []*tried{r.byNobody, r.plain} {
			if t != nil && t.pinnable() && e.isQuick(t) {
				calls = append(calls, t.call)
			}
		}
	}
	rank := func(c *call) int {
		return map[bool]int{false: 1}[c.harmless() || c.as == ""] + map[bool]int{false: 1}[c.harmless()] +
			map[bool]int{true: 2}[c.method == http.MethodDelete]
	}
	slices.SortStableFunc(calls, func(a, b *call) int { return rank(a) - rank(b) })
	d.add(true, e.setUp(calls...)...)
	for _, c := range calls {
		d.add(true, c).Keeps = nil // it may be refused as a repetition
	}
	return d
}

// withoutUnusedKeeps leaves a step only the values that some text uses.
func withoutUnusedKeeps(step scenario.Step, text string) scenario.Step {
	step.Keeps = those(step.Keeps, func(keep scenario.Keep) bool { return strings.Contains(text, "{{"+keep.Name+"}}") })
	return step
}
