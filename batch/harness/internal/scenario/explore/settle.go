package explore

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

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
			plays = append(plays, scenario.Play{Script: script, Disturbed: round%3 != 0, Reuse: round != 1})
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
