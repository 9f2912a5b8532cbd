package explore

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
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
	for _, r := range those(e.routes, func(r *route) bool { return r.plain != nil }) {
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
	for _, r := range those(e.routes, func(r *route) bool { return r.plain != nil }) {
		drafts = append(drafts, e.draftsOf(r, observers[r.plain])...)
	}
	for _, write := range those(writes, func(t *tried) bool { return t != t.route.plain }) {
		d := e.newDraft(write.call, write.note)
		d.addWrite(write.call, append(observers[write], e.loginsAfter(write)...))
		drafts = append(drafts, d)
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

// Things with such ids may come in either order.
var randomID = regexp.MustCompile(`(?s)([0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-.*){2}`)

// observe plays each draft a few times, and gives its steps the checks that always held. A step that cannot be pinned
// goes, and with it the draft unless the step is optional.
func (e *explorer) observe(drafts []*draft) (observed []*draft) {
	const batch = 40
	drafts = those(drafts, func(d *draft) bool { return len(d.steps) > 0 })
	needed := func(d *draft) bool { return d.core || d.unpinned }
	observed = e.observeNow(those(drafts, needed))
	for some := range slices.Chunk(those(drafts, func(d *draft) bool { return !needed(d) }), batch) {
		if !e.past(observingShare) {
			observed = append(observed, e.observeNow(some)...)
		}
	}
	return those(drafts, func(d *draft) bool { return slices.Contains(observed, d) })
}

func (e *explorer) observeNow(drafts []*draft) []*draft {
	const repeats, repeatsWithChance = 3, 12
	for _, d := range drafts {
		steps := d.scenario().Steps
		for _, p := range d.steps {
			p.Step = withoutUnusedKeeps(p.Step, textOf(steps...))
		}
		d.callers = e.scenarioOf(steps).Callers
	}
	seen := e.repeat(drafts, repeats)
	byChance := those(drafts, func(d *draft) bool {
		return slices.ContainsFunc(seen[d][0].Replies, func(reply scenario.Reply) bool {
			return reply.Chance || randomID.MatchString(strings.ReplaceAll(string(reply.Body), madeUpUUID, ""))
		})
	})
	maps.Copy(seen, e.repeat(byChance, repeatsWithChance))
	drafts = those(drafts, func(d *draft) bool {
		holds := d.settle(seen[d])
		d.script = e.launch.Script(d.scenario())
		return holds
	})
	if e.app.InProcess == nil {
		return drafts
	}
	return e.dropFailingChecks(drafts)
}

// dropFailingChecks judges each draft with no mutant on, since such a check would seem to kill every mutant.
func (e *explorer) dropFailingChecks(drafts []*draft) []*draft {
	const rounds = 4
	failing := drafts
	for range rounds {
		var plays []scenario.Play
		for _, d := range failing {
			plays = append(plays, scenario.Play{Script: d.script, Judge: true, Reuse: true})
		}
		var still []*draft
		for i, played := range e.play(plays) {
			if d, verdict := failing[i], played.Verdict; verdict != nil {
				if p := d.at(*verdict); p != nil && !slices.Contains(verdict.Checks, 0) { // the status must stay
					for _, check := range slices.Backward(verdict.Checks) {
						p.Checks = slices.Delete(slices.Clone(p.Checks), check, check+1)
					}
				}
				d.script, still = e.launch.Script(d.scenario()), append(still, d)
			}
		}
		failing = still
	}
	return those(drafts, func(d *draft) bool { return !slices.Contains(failing, d) })
}

func (e *explorer) repeat(drafts []*draft, times int) map[*draft][]scenario.Played {
	var plays []scenario.Play
	var scripts []*scenario.Script
	for _, d := range drafts {
		scripts = append(scripts, e.launch.Script(d.scenario()))
	}
	for round := range times { // the plays that can share a service come together
		for _, script := range scripts {
			plays = append(plays, scenario.Play{Script: script, Disturbed: round%2 == 1, Reuse: round != 1})
		}
	}
	seen := map[*draft][]scenario.Played{}
	for i, played := range e.play(plays) {
		d := drafts[i%len(drafts)]
		if i < len(drafts) {
			d.noteHits(played, logins(plays[i].Script, d.scenario()))
		}
		played.Replies = afterLogins(played, plays[i].Script, d.scenario())
		seen[d] = append(seen[d], played)
	}
	return seen
}

func (d *draft) noteHits(played scenario.Played, logins int) {
	d.atStart, d.inSteps, d.inLogins = map[int]bool{}, map[int]bool{}, map[int]bool{}
	for _, number := range played.Start.Hits {
		d.atStart[number] = true
	}
	for i, reply := range played.Replies {
		for _, number := range reply.Hits {
			d.inSteps[number], d.inLogins[number] = true, d.inLogins[number] || i < logins
		}
	}
}

func (d *draft) settle(seen []scenario.Played) bool {
	var kept []*planned
	for i, p := range d.steps {
		var replies []scenario.Reply
		for _, played := range seen {
			if i < len(played.Replies) && played.Strayed == "" && !played.Start.Outside &&
				pinnable(p.Step, played.Replies[i]) && played.Replies[i].Status == seen[0].Replies[i].Status {
				replies = append(replies, played.Replies[i])
			} else {
				break
			}
		}
		switch holds := len(replies) == len(seen) && (p.needs == nil || slices.Contains(kept, p.needs)); {
		case holds:
			p.Checks, p.reply, kept = checksOf(replies), replies[0], append(kept, p)
		case !p.optional && p.Note == "" && !p.shows: // it is set-up
			return false
		}
	}
	d.steps = kept
	return slices.ContainsFunc(kept, func(p *planned) bool { return d.route == nil || p.route == d.route })
}
