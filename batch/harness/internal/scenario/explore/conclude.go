package explore

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// conclude cuts the drafts down to what has killed, and keeps those that then pass every time.
func (e *explorer) conclude(drafts []*draft) {
	confirmations := e.confirmations
	drafts = those(drafts, func(d *draft) bool { return !d.unpinned && (d.core || len(d.kills) > 0) })
	for _, d := range drafts {
		d.prune()
	}
	nameAll(drafts)
	e.dropLogins(drafts)
	var plays []scenario.Play
	for _, d := range drafts {
		script := e.launch.Script(d.scenario())
		for i := range confirmations {
			plays = append(plays, scenario.Play{Script: script, Judge: true, Disturbed: i%2 == 1})
		}
	}
	unsteady := map[*draft]bool{}
	for i, played := range e.play(plays) {
		if played.Verdict != nil {
			unsteady[drafts[i/confirmations]] = true
		}
	}
	drafts = those(drafts, func(d *draft) bool { return !unsteady[d] && len(d.steps) > 0 })
	for _, r := range e.routes {
		own := those(drafts, func(d *draft) bool { return d.route == r })
		e.result.Seen = append(e.result.Seen, e.seen(r, own))
		// A test of how it refuses says nothing of why it never got further.
		stopped := slices.IndexFunc(r.tried, func(t *tried) bool { return !r.succeeds() && e.app.InProcess != nil && lacked(t.reply) })
		if stopped >= 0 {
			r.plain = r.tried[stopped]
		}
		if !e.addTest(r.Symbol, own) || stopped >= 0 {
			e.result.Discarded = append(e.result.Discarded, runs.Discard{Symbol: r.Symbol, Obstacle: e.whyUntested(r)})
		}
	}
	for _, f := range e.functions {
		e.addTest(f.Symbol, those(drafts, func(d *draft) bool { return d.route == f }))
	}
	e.addTest(e.app.Symbol, those(drafts, func(d *draft) bool { return d.route == nil }))
	e.result.Launch = e.launch
	var used []scenario.Step
	for _, d := range drafts {
		used = append(used, d.scenario().Steps...)
	}
	for _, caller := range e.launch.Callers {
		for i, step := range caller.Steps {
			caller.Steps[i] = withoutUnusedKeeps(step, textOf(used...)+caller.Header+caller.Other)
		}
	}
}

// dropLogins leaves out the users that only pruned steps needed, where the rest then passes.
func (e *explorer) dropLogins(drafts []*draft) {
	var plays []scenario.Play
	fewer := map[*draft][]string{}
	drafts = those(drafts, func(d *draft) bool {
		s := d.scenario()
		s.Callers = those(s.Callers, func(user string) bool { return needs(s.Steps, user) })
		if fewer[d] = s.Callers; len(s.Callers) == len(d.callers) || d.loginKills {
			return false
		}
		plays = append(plays, scenario.Play{Script: e.launch.Script(s), Judge: true, Reuse: true})
		return true
	})
	for i, played := range e.play(plays) {
		if played.Verdict == nil {
			drafts[i].callers = fewer[drafts[i]]
		}
	}
}

func (d *draft) prune() {
	all := d.steps
	d.steps = those(all, func(p *planned) bool { return !p.optional || p.wanted != nil })
	about := func(p *planned) bool { return d.route == nil || p.route == d.route }
	if i := slices.IndexFunc(all, about); !slices.ContainsFunc(d.steps, about) && i >= 0 {
		d.steps = append(d.steps, all[i])
	}
	for _, p := range d.steps {
		var checks []scenario.Check
		for i, check := range p.Checks {
			if p.checks(i) {
				checks = append(checks, check)
			}
		}
		p.Checks = checks
	}
	text := textOf(d.scenario().Steps...)
	for _, p := range d.steps {
		p.Step = withoutUnusedKeeps(p.Step, text)
	}
}

func (e *explorer) addTest(symbol string, drafts []*draft) bool {
	if len(drafts) == 0 {
		return false
	}
	test := Test{Symbol: symbol}
	for _, d := range drafts {
		test.Scenarios, test.Kills = append(test.Scenarios, d.scenario()), append(test.Kills, d.kills...)
		test.Refusals += len(those(d.steps, func(p *planned) bool { return statusOf(p.Method, p.reply) >= http.StatusBadRequest }))
	}
	test.Kills = slices.Compact(slices.Sorted(slices.Values(test.Kills)))
	e.result.Tests = append(e.result.Tests, test)
	return true
}

func (e *explorer) whyUntested(r *route) runs.Obstacle {
	obstacle := func(reason, detail string) runs.Obstacle { return runs.Obstacle{Reason: reason, Detail: detail} }
	switch t := r.plain; {
	case e.opened(r.Symbol):
		return obstacle(runs.ReasonNoTest, "It lets in a caller whom the base refused, and no test should expect that.")
	case t == nil && r.astray:
		return obstacle(runs.ReasonNoTest, "Another route answers the requests for it. It may need a setting, a host name or a header.")
	case t == nil && !e.result.Late:
		return obstacle(runs.ReasonNoTest, "It could not be requested, since the service failed while a test was set up.")
	case t == nil:
		return obstacle(runs.ReasonOutOfTime, "The search's time ended before it was requested.")
	case t.reply.Outside:
		return obstacle(runs.ReasonNeedsNetwork, "It reaches for a server, a program or a folder that is not the service's own.")
	case lacked(t.reply):
		said := lackingSetUp.FindString(t.reply.Log + string(t.reply.Body))
		if said == "" || unconfigured.MatchString(said) || strings.Contains(said, "config") {
			return obstacle(runs.ReasonNeedsNetwork, "It needs a setting that the tests do not have, such as the key of another service.")
		}
		return obstacle(runs.ReasonNoTest, fmt.Sprintf("It lacks something in the sandbox: the service wrote %q.", said))
	case t.reply.Late || t.reply.Millis >= slowMillis:
		return obstacle(runs.ReasonUnrepeatable, "It takes too long to answer.")
	case t.byLuck():
		return obstacle(runs.ReasonUnrepeatable, "Random numbers decide its status.")
	case !t.pinnable():
		return obstacle(runs.ReasonNoTest, "Every request ended in a server error, which no test should expect.")
	}
	return obstacle(runs.ReasonUnrepeatable, "Its responses did not repeat.")
}
