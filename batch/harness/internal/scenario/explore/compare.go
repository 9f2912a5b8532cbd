package explore

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// compare plays the drafts and the crashes at the base, and keeps the gravest difference of each route.
func (e *explorer) compare(drafts []*draft) {
	if e.options.Base == nil || e.err != nil {
		return
	}
	e.options.Progress("against the base")
	drafts = append(those(drafts, func(d *draft) bool { return d.route != nil }), e.faultDrafts()...)
	c := &runs.Comparison{Inputs: map[string]int{}}
	e.result.Comparison = c
	const repeats = 2
	var plays []scenario.Play
	for _, d := range drafts {
		plays = append(plays, scenario.Play{Script: d.script}, scenario.Play{Script: d.script, Disturbed: true})
	}
	played, err := e.playOn(e.options.Base, plays)
	if e.result.BaseErr = err; err != nil {
		return
	}
	found := map[string]runs.Difference{}
	for i, d := range drafts {
		seen := played[repeats*i : repeats*(i+1)]
		if failure := seen[0].Start.Failure; failure != "" {
			c.Gaps = []runs.Gap{{Subject: e.app.Symbol, Reason: "the service did not start at the base: " + failure}}
			return
		}
		for _, difference := range e.differences(d, seen, c.Inputs) {
			if was, has := found[difference.Symbol]; !has || gravity(difference) > gravity(was) {
				found[difference.Symbol] = difference
			}
		}
	}
	for _, r := range e.routes {
		if difference, has := found[r.Symbol]; has {
			c.Differences = append(c.Differences, difference)
		}
	}
}

// faultDrafts have the requests that no test pins, since they fail.
func (e *explorer) faultDrafts() (drafts []*draft) {
	const most = 3
	for _, r := range e.inFocus() {
		faults := those(distinct(append([]*tried{r.byNobody, r.byOther, r.plain}, r.tried...)), func(t *tried) bool {
			return t != nil && isFault(t.step(), t.reply) && !lacked(t.reply) && !t.byLuck()
		})
		for _, t := range atMost(most, faults) {
			d := e.newDraft(t.call, t.note)
			for _, p := range d.steps {
				p.unseen = true
			}
			d.add(false, t.call).reply = t.reply
			d.callers = e.scenarioOf(d.scenario().Steps).Callers
			d.script, drafts = e.launch.Script(d.scenario()), append(drafts, d)
		}
	}
	return drafts
}

func gravity(d runs.Difference) int {
	return slices.Index([]string{runs.VerdictOtherResult, noLongerCrashes, runs.VerdictNowCrashes, runs.VerdictOpened}, d.Verdict)
}

const noLongerCrashes = runs.VerdictChanged + ": it no longer crashes"

// differences ends at the first write that differs, since all that follows may only be its echo.
func (e *explorer) differences(d *draft, seen []scenario.Played, compared map[string]int) (found []runs.Difference) {
	s := d.scenario()
	login := d.script.Steps[:logins(d.script, s)]
	if !allSucceed(login, seen[0].Replies) {
		return nil
	}
	for i, p := range d.steps {
		var replies []scenario.Reply
		for _, played := range seen {
			replies = append(replies, atMost(1, played.Replies[min(len(login)+i, len(played.Replies)):])...)
		}
		if len(replies) < len(seen) || replies[0].Status != replies[1].Status || lacked(replies[0]) || replies[0].Late {
			return found
		}
		was, known := replies[0], slices.Contains(e.options.AtBase, p.route.Symbol)
		difference := differenceOf(p, replies)
		if known && p.route == d.route {
			compared[p.route.Symbol]++
			e.noteRan(p.route.Symbol, p.reply.Hits)
		}
		if difference.Verdict != "" && known {
			needed := those(d.steps[:i], func(earlier *planned) bool { return earlier.changed() })
			difference.Reproducer = e.commands(e.scenarioOf((&draft{steps: append(needed, p)}).scenario().Steps))
			found = append(found, difference)
		}
		if difference.Verdict != "" && (p.changed() || (&planned{Step: p.Step, route: p.route, reply: was}).changed()) {
			return found
		}
	}
	return found
}

func (p *planned) changed() bool {
	return !(&call{route: p.route, method: p.Method}).harmless() && (succeeds(p.Method, p.reply) || p.unseen)
}

func differenceOf(p *planned, replies []scenario.Reply) runs.Difference {
	was, is := replies[0], p.reply
	d := runs.Difference{Symbol: p.route.Symbol, Old: describeReply(p.Step, was), New: describeReply(p.Step, is)}
	wasFault, isFaulty := isFault(p.Step, was), isFault(p.Step, is)
	keptOut := refuses(p.Method, was) || p.As == secondUser && statusOf(p.Method, was) == http.StatusNotFound
	switch {
	case p.unseen:
	case keptOut && (succeeds(p.Method, is) || refuses(p.Method, was) && !refuses(p.Method, is) && p.As == "" && !p.route.logsIn()):
		d.Verdict = runs.VerdictOpened
	case isFaulty != wasFault:
		d.Verdict = map[bool]string{true: runs.VerdictNowCrashes, false: noLongerCrashes}[isFaulty]
	case isFaulty:
	case was.Status != is.Status:
		d.Verdict = runs.VerdictOtherResult
	default:
		if d.Old, d.New = otherParts(checksOf(replies), p.Checks); d.New == "" && len(p.Checks) > 1 {
			if _, unsteady := otherFieldNames(was, replies[1]); unsteady == "" {
				d.Old, d.New = otherFieldNames(was, is)
			}
		}
		if d.New != "" {
			d.Verdict = runs.VerdictOtherResult
		}
	}
	return d
}

func describeReply(step scenario.Step, reply scenario.Reply) string {
	if statusOf(step.Method, reply) == 0 {
		return "no response"
	}
	return fmt.Sprint("status ", reply.Status)
}

// otherParts names the first part of a body or the first header that is steady at both commits, and differs.
func otherParts(was, is []scenario.Check) (old, changed string) {
	before, after := partsIn(was), partsIn(is)
	for _, part := range slices.Concat(after, before) {
		find := func(parts [][2]string) string {
			if i := slices.IndexFunc(parts, func(other [2]string) bool { return other[0] == part[0] }); i >= 0 {
				return parts[i][1]
			}
			return ""
		}
		if a, b := find(before), find(after); a != b && a != "" && b != "" && !strings.Contains(a+b, `"*"`) {
			return part[0] + " " + a, part[0] + " " + b
		}
	}
	return "", ""
}

// otherFieldNames names a field that only one of two bodies has. Of a list it looks at the first item.
func otherFieldNames(was, is scenario.Reply) (old, changed string) {
	names := func(reply scenario.Reply) (paths []string) {
		for _, l := range leavesIn(reply.Body) {
			if !laterItem.MatchString(l.path) {
				paths = append(paths, l.path)
			}
		}
		return paths
	}
	before, after := names(was), names(is)
	for _, path := range slices.Concat(before, after) {
		if had, has := slices.Contains(before, path), slices.Contains(after, path); had != has && len(before) > 0 && len(after) > 0 {
			say := map[bool]string{true: "the field " + path, false: "no field " + path}
			return say[had], say[has]
		}
	}
	return "", ""
}

var laterItem = regexp.MustCompile(`(^|\.)[1-9]\d*(\.|$)`)

// partsIn gives each part's name and its value as JSON.
func partsIn(checks []scenario.Check) (parts [][2]string) {
	for _, check := range checks {
		switch check.Kind {
		case scenario.JSON:
			for _, l := range leavesIn([]byte(check.Value)) {
				parts = append(parts, [2]string{l.path, jsonOf(l.value)})
			}
		case scenario.Field, scenario.Fact:
			parts = append(parts, [2]string{check.Key, check.Value})
		case scenario.Header:
			parts = append(parts, [2]string{"the header " + check.Key, jsonOf(check.Value)})
		case scenario.Body:
			parts = append(parts, [2]string{"the body", jsonOf(check.Value)})
		}
	}
	return parts
}

// opened reports whether a route lets in a caller whom the base refused.
func (e *explorer) opened(symbol string) bool {
	return e.result.Comparison != nil && slices.ContainsFunc(e.result.Comparison.Differences, func(d runs.Difference) bool {
		return d.Symbol == symbol && d.Verdict == runs.VerdictOpened
	})
}
