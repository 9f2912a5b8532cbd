package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

const (
	// A mutant faces at most this many drafts. Most of those that die do so in the first.
	mostDrafts, mostSharedDrafts = 12, 4
	// So many of a handler's mutants are tried, to show that each route which shares it checks it.
	mostProofs = 8
	trialBatch = 100
)

// A hunt is trials of which one kill is enough.
type hunt []trial

type trial struct {
	mutant int
	draft  *draft
}

// spareKilled stops the clock while it waits.
func (e *explorer) spareKilled() {
	if e.options.Killed == nil {
		return
	}
	used, killed := time.Since(e.started), slices.Sorted(slices.Values(e.options.Killed()))
	e.started, e.options.Mutants = time.Now().Add(-used), slices.Clone(e.options.Mutants)
	for i, m := range e.options.Mutants {
		_, isKilled := slices.BinarySearch(killed, m.Switch)
		e.options.Mutants[i].Aimed = m.Aimed && !isKilled
	}
}

func (e *explorer) kill(drafts []*draft) {
	pinned := those(drafts, func(d *draft) bool { return !d.unpinned })
	tour := those(drafts, func(d *draft) bool { return d.unpinned && d.route == nil })
	judged := map[trial]bool{}
	var proofs, hunts []hunt
	for _, r := range e.routes {
		proofs = append(proofs, e.proofsOf(r, those(pinned, func(d *draft) bool { return d.route == r }))...)
	}
	for _, m := range those(e.options.Mutants, func(m Mutant) bool { return m.Aimed }) {
		var h hunt
		for _, d := range draftsFor(m, pinned, tour) {
			h = append(h, trial{m.Switch, d})
		}
		hunts = append(hunts, h)
	}
	e.pursue(proofs, pinned, judged)
	e.pursue(those(hunts, func(h hunt) bool {
		return len(h) > 0 && !slices.ContainsFunc(pinned, func(d *draft) bool { return slices.Contains(d.kills, h[0].mutant) })
	}), pinned, judged)
}

// proofsOf looks for one kill in the line that registers a route, and one in its handler.
func (e *explorer) proofsOf(r *route, drafts []*draft) []hunt {
	var registration, handler hunt
	mutants := those(e.options.Mutants, func(m Mutant) bool { return r.handles(m) || r.registeredBy(m) })
	slices.SortStableFunc(mutants, func(a, b Mutant) int { return map[bool]int{true: 1}[b.Aimed] - map[bool]int{true: 1}[a.Aimed] })
	for _, d := range drafts {
		for _, m := range mutants {
			if r.handles(m) && d.inSteps[m.Switch] {
				handler = append(handler, trial{m.Switch, d})
			} else if d.core && !r.handles(m) && (d.atStart[m.Switch] || d.inSteps[m.Switch]) {
				registration = append(registration, trial{m.Switch, d})
			}
		}
	}
	return []hunt{registration, atMost(mostProofs, handler)}
}

// draftsFor orders the drafts that reach a mutant: those of the routes that it belongs to, then one of each route.
func draftsFor(m Mutant, drafts, tour []*draft) []*draft {
	var own, settings, others []*draft
	byRoute, routes := map[*route][]*draft{}, []*route{}
	usual := len(tour) > 0 && (tour[0].atStart[m.Switch] || tour[0].inSteps[m.Switch])
	for _, d := range drafts {
		// A service that has ended cannot say what it ran.
		ends := d.scenario().Ends()
		switch reaches := d.atStart[m.Switch] || d.inSteps[m.Switch]; {
		case d.route == nil && (reaches || ends) && mentions(m, d.settings[0]):
			own = append(own, d)
		case !reaches:
		case d.route == nil && !usual:
			settings = append(settings, d)
		case d.route == nil:
		case d.route.handles(m) || d.route.registeredBy(m):
			own = append(own, d)
		case d.inSteps[m.Switch]:
			routes, byRoute[d.route] = append(routes, d.route), append(byRoute[d.route], d)
		case len(others) == 0 && len(tour) == 0:
			others = append(others, d)
		}
	}
	var lists [][]*draft
	for _, r := range distinct(routes) {
		lists = append(lists, byRoute[r])
	}
	others = append(others, byTurns(lists)...)
	if len(tour) > 0 && (tour[0].atStart[m.Switch] || len(lists) > mostDrafts) {
		others = slices.Concat(tour, atMost(mostSharedDrafts, others))
	}
	return atMost(mostDrafts, slices.Concat(own, others, atMost(mostSharedDrafts, settings)))
}

func mentions(m Mutant, setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	return strings.Contains(bare(m.Text), bare(name))
}

// pursue plays the next trial of every hunt at once, until each has a kill or no trial left.
func (e *explorer) pursue(hunts []hunt, drafts []*draft, judged map[trial]bool) {
	for len(hunts) > 0 && !e.past(killingShare) {
		var plays []scenario.Play
		var now []hunt
		for ; len(hunts) > 0 && len(now) < trialBatch; hunts = hunts[1:] {
			if h := those(hunts[0], func(t trial) bool { return !judged[t] }); len(h) > 0 {
				now, judged[h[0]] = append(now, h), true
				plays = append(plays, scenario.Play{Script: h[0].draft.script, Mutant: h[0].mutant, Judge: true, Reuse: true, Skip: h[0].idleSteps()})
			}
		}
		for i, played := range e.play(plays) {
			t, rest, verdict := now[i][0], now[i][1:], played.Verdict
			switch {
			case verdict == nil:
				hunts = append(hunts, rest)
			case verdict.Stuck: // it would hang the other drafts too
				hunts = append(hunts, those(rest, func(other trial) bool { return other.mutant != t.mutant }))
			case t.draft.unpinned:
				hunts = append(hunts, append(leadsOf(t, *verdict, drafts), rest...))
			case verdict.Step < 0 && e.inHandler(t): // the kill would pass for a check of what the route answers
				hunts = append(hunts, rest)
			default:
				t.draft.credit(t.mutant, *verdict)
			}
		}
	}
}

// idleSteps are the optional reads and refusals in which the mutant cannot show, or only as it does in an earlier one.
func (t trial) idleSteps() (idle []int) {
	const most = 16
	d, first, shown := t.draft, logins(t.draft.script, t.draft.scenario()), map[string]bool{}
	lasting := d.atStart[t.mutant] || d.inLogins[t.mutant]
	for i, p := range d.steps {
		_, reaches := slices.BinarySearch(p.reply.Hits, t.mutant)
		way := fmt.Sprint(p.reply.Hits, p.Checks)
		switch {
		case p.route == nil || p.changed() || p.reply.Changed || len(p.Keeps) > 0:
			lasting = lasting || reaches
		case !p.optional:
		case !reaches && !lasting, shown[way], len(shown) == most && !d.unpinned:
			idle = append(idle, first+i)
		default:
			shown[way] = true
		}
	}
	return idle
}

func (e *explorer) inHandler(t trial) bool {
	return t.draft.route != nil && slices.ContainsFunc(e.options.Mutants, func(m Mutant) bool {
		return m.Switch == t.mutant && t.draft.route.handles(m)
	})
}

// at returns the step that a verdict is about, or nil for the start and the logins.
func (d *draft) at(verdict scenario.Verdict) *planned {
	if i := verdict.Step - logins(d.script, d.scenario()); i >= 0 && i < len(d.steps) {
		return d.steps[i]
	}
	return nil
}

// leadsOf returns the trials that the tour's verdict points to.
func leadsOf(t trial, verdict scenario.Verdict, drafts []*draft) (leads hunt) {
	step := t.draft.at(verdict)
	for _, d := range drafts {
		if d.core && (step == nil && (verdict.Step < 0 || len(d.callers) > 0) || step != nil && step.route == d.route) {
			return hunt{{t.mutant, d}}
		}
	}
	return nil
}

// credit keeps the step that has killed a mutant, and one of the checks that failed.
func (d *draft) credit(mutant int, verdict scenario.Verdict) {
	d.kills = append(d.kills, mutant)
	p := d.at(verdict)
	if p == nil {
		d.loginKills = d.loginKills || verdict.Step >= 0
		return
	}
	for _, needed := range []*planned{p, p.needs} {
		if needed != nil && needed.wanted == nil {
			needed.wanted = map[int]bool{}
		}
	}
	if len(verdict.Checks) > 0 && !slices.ContainsFunc(verdict.Checks, p.checks) {
		p.wanted[verdict.Checks[0]] = true
	}
}

// checks reports whether the printed step has one of its checks.
func (p *planned) checks(i int) bool {
	const shownFields = 3
	kind := p.Checks[i].Kind
	whole := kind == scenario.JSON || kind == scenario.Body && p.Checks[i].Value != "" || kind == scenario.Field && i <= shownFields
	return kind == scenario.Status || p.wanted[i] || p.shows && (whole || p.tells(i)) || p.redirects(i) ||
		p.echoes != "" && strings.Contains(p.Checks[i].Value, jsonOf(p.echoes))
}

func (p *planned) redirects(i int) bool {
	return len(p.reply.Facts) > 0 && p.Checks[i].Kind == scenario.Header && p.Checks[i].Key == "Location"
}

var causedText = regexp.MustCompile(`\b(` + firstThing.word + `|` + changedThing.word + `)-[a-z]`)

// tells reports whether a check is of a page's template, or is the first of its kind about a text that a request has sent.
func (p *planned) tells(i int) bool {
	check := p.Checks[i]
	caused := func(other scenario.Check) bool {
		inRow := other.Kind == scenario.Fact && strings.HasPrefix(other.Key, `["count"`)
		return other.Kind == check.Kind && (inRow || other.Kind == scenario.Text && p.reply.Page) && causedText.MatchString(other.Key+other.Value)
	}
	return check.Key == `["templates"]` || slices.IndexFunc(p.Checks, caused) == i
}
